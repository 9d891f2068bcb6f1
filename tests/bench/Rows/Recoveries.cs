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
            string work = $"Fault to next result, 10 GiB, {variant}";
            double first = Rig.Median(recoveries.Select(recovery => recovery.FirstResult));
            return
            [
                Limit(work, Milliseconds, first, bound),
                new(work, Milliseconds, first, Afresh, afresh, Goal.None, 0),
                new($"Fault to all 10 GiB read, {variant}", Milliseconds, Rig.Median(recoveries.Select(recovery => recovery.AllRead)), null, 0, Goal.None, 0),
                new($"Faulty launch to its exception, {variant}", Milliseconds, Rig.Median(recoveries.Select(recovery => recovery.Report)), null, 0, Goal.None, 0),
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

        long launched = Stopwatch.GetTimestamp(), reported = 0;
        try
        {
            stray.Launch(new LaunchShape(1, 1), output);
            gpu.Synchronize();
        }
        catch (CudaDeviceFaultedException fault) when (fault.Recovered)
        {
            reported = Stopwatch.GetTimestamp();
        }

        Rig.Require(reported != 0, "a stray write faults");
        hoard.SumLast();
        double firstResult = Rig.Since(reported) / 1e3;
        hoard.SumAll();
        double allRead = Rig.Since(reported) / 1e3;
        Rig.Require(gpu.WorkerProcessId != process, "another process has taken over");
        return new(Stopwatch.GetElapsedTime(launched, reported).TotalMilliseconds, firstResult, allRead);
    }

    /// <summary>Milliseconds from the launch to the fault's report, and from the report to each of the other two.</summary>
    private sealed record Recovery(double Report, double FirstResult, double AllRead);
}
