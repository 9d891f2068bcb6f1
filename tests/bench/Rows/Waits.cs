using System.Diagnostics;
using Mooring.Cuda;
using static Mooring.Bench.Figure;

namespace Mooring.Bench;

/// <summary>The row about <c>await</c>.</summary>
internal static class Waits
{
    internal static IEnumerable<Figure> Await(Rig rig)
    {
        Kernel linger = rig.Module.GetKernel("linger");
        using DeviceBuffer<int> finished = rig.Gpu.Allocate<int>(1);
        int launches = 0, batch = rig.Count(20);

        async Task<double> Time(int microseconds, bool block, int repeats)
        {
            long start = Stopwatch.GetTimestamp();
            for (int i = 0; i < repeats; i++, launches++)
            {
                linger.Launch(new LaunchShape(1, 1), finished, microseconds * 1000L);
                if (block)
                {
                    rig.Gpu.Synchronize();
                }
                else
                {
                    await rig.Gpu.SynchronizeAsync();
                }
            }

            return Rig.Since(start) / repeats;
        }

        Figure Compare(string work, int microseconds)
        {
            double[] times = rig.Medians(31, () => Time(microseconds, false, batch).Result, () => Time(microseconds, true, batch).Result);
            return new(work, Microseconds, times[0], "blocking", times[1], Goal.ExcessAtMost, 25);
        }

        // A short launch ends within the first, synchronous look. The longer one has to be resumed.
        Figure[] figures =
        [
            Compare("Await a short launch", 0),
            Compare("Await a 200 µs launch", 200),
            new("CPU while awaiting a 300 ms kernel", "%", CpuPercent(() => Time(rig.Count(300_000), false, 1).Wait()), null, 0, Goal.None, 0),
            Limit("CPU while idle afterwards", "%", Idle(rig.Count(500)), 1),
        ];
        Rig.Require(finished.ToArray()[0] == launches, "every kernel finished");
        return figures;
    }

    private static double Idle(int milliseconds)
    {
        // The thread pool's workers spin briefly after their last item.
        Thread.Sleep(milliseconds / 5);
        return CpuPercent(() => Thread.Sleep(milliseconds));
    }

    private static double CpuPercent(Action wait)
    {
        TimeSpan before = Environment.CpuUsage.TotalTime;
        double elapsed = Rig.Microseconds(wait);
        return 100 * (Environment.CpuUsage.TotalTime - before).TotalMicroseconds / elapsed;
    }
}
