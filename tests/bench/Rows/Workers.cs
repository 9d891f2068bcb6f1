using System.Diagnostics;
using Mooring.Cuda;
using static Mooring.Bench.Figure;

namespace Mooring.Bench;

/// <summary>The rows about what a worker process costs while nothing goes wrong.</summary>
internal static class Workers
{
    private const string InProcess = "in-process";

    internal static IEnumerable<Figure> Idle(Rig rig)
    {
        using var tally = new Tally(rig.Worker);
        tally.Run(rig.Count(200));
        Thread.Sleep(rig.Count(100));

        using Process worker = Process.GetProcessById(rig.Worker.WorkerProcessId ?? throw new InvalidOperationException("The worker has no process."));
        TimeSpan Used()
        {
            worker.Refresh();
            return worker.TotalProcessorTime + Environment.CpuUsage.TotalTime;
        }

        // Linux gives another process's time in steps of 10 ms, so a shorter look could not resolve 1%.
        TimeSpan before = Used();
        double elapsed = Rig.Microseconds(() => Thread.Sleep(rig.Count(3000)));
        return [Limit("In a worker: CPU of both processes while idle", "%", 100 * (Used() - before).TotalMicroseconds / elapsed, 1)];
    }

    internal static IEnumerable<Figure> Launch(Rig rig)
    {
        // A burst is well short of the 900 unfinished commands at which a worker's stream holds its caller back.
        // A sustained run is many times that, so that the slowest stage sets its pace.
        int burst = rig.Count(200), run = rig.Count(10_000);
        using Tally worker = new(rig.Worker), local = new(rig.Mooring), driver = new(rig.Driver);
        using var limited = new Tally(rig.OpenWorker(new WorkerOptions { TimeLimit = TimeSpan.FromMinutes(1) }));

        // Each sample begins with a launch that is not timed, in which the GPU switches to that side's context.
        double Rate(Tally tally)
        {
            tally.Run(1);
            return run * 1e3 / Rig.Microseconds(() => tally.Run(run));
        }

        double RoundTrip(Tally tally)
        {
            tally.Run(1);
            long start = Stopwatch.GetTimestamp();
            for (int i = 0; i < burst; i++)
            {
                tally.Run(1);
            }

            return Rig.Since(start) / burst;
        }

        double[] enqueues = rig.Medians(101, () => worker.Enqueue(burst), () => driver.Enqueue(burst));
        double[] rates = rig.Medians(11, () => Rate(worker), () => Rate(local), () => Rate(limited));
        double[] trips = rig.Medians(41, () => RoundTrip(worker), () => RoundTrip(local));
        return
        [
            new("In a worker: enqueue a 4-argument launch", Microseconds, enqueues[0], DriverSide.Label, enqueues[1], Goal.CostAtMost, 0.25),
            Limit("In a worker: managed memory that it allocates", "B", worker.AllocatedBytes(burst), 0),
            new("In a worker: sustained launches", "k/s", rates[0], InProcess, rates[1], Goal.SpeedAtLeast, 0.9),
            new("In a worker: the same with a time limit", "k/s", rates[2], InProcess, rates[1], Goal.None, 0),
            new("In a worker: a launch and its wait", Microseconds, trips[0], InProcess, trips[1], Goal.CostAtMost, 1.2),
        ];
    }

    internal static IEnumerable<Figure> Large(Rig rig)
    {
        float[] source = Transfers.Noise(rig.Count(1 << 28, 1 << 14));
        (double[] up, double[] down) = Transfers.RoundTrips(rig, [rig.Worker, rig.Mooring], 7, source, new float[source.Length]);
        return
        [
            new("In a worker: upload a 1 GiB array", GigabytesPerSecond, up[0], InProcess, up[1], Goal.SpeedAtLeast, 0.95),
            new("In a worker: download to a 1 GiB array", GigabytesPerSecond, down[0], InProcess, down[1], Goal.SpeedAtLeast, 0.95),
        ];
    }

    internal static IEnumerable<Figure> Sgemm(Rig rig)
    {
        double[] times = Products.Times(rig, rig.Worker, rig.Mooring, rig.Count(4096, 32), rig.Count(3), 15);
        return [new("In a worker: SGEMM at 4096", Microseconds, times[0], InProcess, times[1], Goal.SpeedAtLeast, 0.95)];
    }
}
