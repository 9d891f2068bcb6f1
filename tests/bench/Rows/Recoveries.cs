using System.Diagnostics;
using Mooring.Cuda;
using static Mooring.Bench.Figure;

namespace Mooring.Bench;

/// <summary>The row about going on after a kernel has faulted in a worker.</summary>
internal static class Recoveries
{
    private const string Afresh = "a new worker and upload";

    internal static IEnumerable<Figure> AfterFaults(Rig rig)
    {
        // 1,000 × 2048 × 1311 × 4 bytes is just over 10 GiB.
        var contents = new Hoard.Contents(rig.Count(1000, 6), rig.Count(2048, 32), rig.Count(1311, 9));
        string source = Rig.Embedded("recovery.cu"), name = $"{Guid.NewGuid()}";
        CudaInstance Open(bool standby) => CudaInstance.Open(rig.Gpu.Device, new InstanceOptions { Worker = new WorkerOptions { Name = name, Standby = standby } });

        // The baseline finds the module in the cache. Its worker has a new name, and so a new process.
        rig.Gpu.Compile(source).Dispose();
        long start = Stopwatch.GetTimestamp();
        using CudaInstance gpu = Open(standby: false);
        CudaModule module = gpu.Compile(source);
        var hoard = new Hoard(gpu, module, contents);
        hoard.SumLast();
        double afresh = Rig.Since(start) / 1e3;
        hoard.SumAll();

        Recovery[] Faults(double pause) => [.. Enumerable.Range(0, rig.Count(3, 1)).Select(_ => Fault(gpu, module, hoard, TimeSpan.FromMilliseconds(pause)))];
        Recovery[] without = Faults(rig.Count(500));

        // A worker has the settings of the last instance to open. Nothing tells when its standby is ready, but starting
        // one is only a part of a recovery without it.
        using CudaInstance withStandby = Open(standby: true);
        Recovery[] with = Faults(rig.Count(1000) + without.Max(recovery => recovery.FirstResult));
        hoard.CompareAll();

        IEnumerable<Figure> Figures(string variant, Recovery[] recoveries, double bound)
        {
            double Median(Func<Recovery, double> time) => Rig.Median(recoveries.Select(time));
            Figure Plain(string work, Func<Recovery, double> time) => new($"{work}, {variant}", Milliseconds, Median(time), null, 0, Goal.None, 0);

            string work = $"Fault to next result, 10 GiB, {variant}";
            double first = Median(recovery => recovery.FirstResult);
            return
            [
                Limit(work, Milliseconds, first, bound),
                new(work, Milliseconds, first, Afresh, afresh, Goal.None, 0),
                Plain("Fault to all 10 GiB read", recovery => recovery.AllRead),
                Plain("Fault to the wait's exception", recovery => recovery.Thrown),
                Plain("Launch to the fault's report", recovery => recovery.Report),
            ];
        }

        return [.. Figures("with a standby", with, 150), .. Figures("no standby", without, 1000)];
    }

    private static Recovery Fault(CudaInstance gpu, CudaModule module, Hoard hoard, TimeSpan pause)
    {
        Kernel stray = module.GetKernel("stray");
        DeviceBuffer<uint> output = gpu.Allocate<uint>(1);
        gpu.Synchronize();
        int? process = gpu.WorkerProcessId;
        Thread.Sleep(pause);

        // A wait may throw long after the report, even once the next worker is up. The process's id goes at once.
        using var watching = new ManualResetEventSlim();
        Task<long> noticed = Task.Factory.StartNew(
            () =>
            {
                watching.Set();
                while (gpu.WorkerProcessId == process)
                {
                    Thread.Yield();
                }

                return Stopwatch.GetTimestamp();
            },
            TaskCreationOptions.LongRunning);
        watching.Wait();

        long launched = Stopwatch.GetTimestamp(), thrown = 0;
        try
        {
            stray.Launch(new LaunchShape(1, 1), output);
            gpu.Synchronize();
        }
        catch (CudaDeviceFaultedException fault) when (fault.Recovered)
        {
            thrown = Stopwatch.GetTimestamp();
        }

        Rig.Require(thrown != 0, "a stray write faults");
        hoard.SumLast();
        long firstResult = Stopwatch.GetTimestamp();
        hoard.SumAll();
        long allRead = Stopwatch.GetTimestamp();

        Rig.Require(noticed.Wait(TimeSpan.FromSeconds(5)), "another process has taken over");
        long reported = Math.Min(noticed.Result, thrown);
        double After(long moment) => Stopwatch.GetElapsedTime(reported, moment).TotalMilliseconds;
        return new(-After(launched), After(thrown), After(firstResult), After(allRead));
    }

    /// <summary>Milliseconds from the launch to the fault's report, and from the report to each of the others.</summary>
    private sealed record Recovery(double Report, double Thrown, double FirstResult, double AllRead);
}
