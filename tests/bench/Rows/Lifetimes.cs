using Mooring.Cuda;
using static Mooring.Bench.Figure;

namespace Mooring.Bench;

/// <summary>The rows about making and releasing resources.</summary>
internal static class Lifetimes
{
    internal static IEnumerable<Figure> Cycle(Rig rig)
    {
        double[] times = rig.Medians(21, () => CycleTime(rig.Mooring, rig.Count(30)), () => CycleTime(rig.Driver, rig.Count(30)));
        const string Work = "Open, load, set, allocate, launch, read, close";
        return
        [
            new(Work, Microseconds, times[0], $"{DriverSide.Label} with its context kept", times[1], Goal.CostAtMost, 1.5),
            .. rig.Sides.Skip(2).Select(peer => new Figure(Work, Microseconds, times[0], peer.Name, rig.Medians(3, () => CycleTime(peer, 1))[0], Goal.SpeedAtLeast, 1000)),
        ];
    }

    internal static IEnumerable<Figure> Allocation(Rig rig)
    {
        int length = rig.Count(4 << 20, 1024);
        double[] times = rig.Medians(41, rig.Sides.Select(side => (Func<double>)(() => AllocationTime(side, length, rig.Count(side is IFullSide ? 500 : 20)))));

        // Memory that has been through the pool so often must still belong to one buffer at a time.
        float[] first = Transfers.Noise(length), second = Transfers.Noise(length);
        using DeviceBuffer<float> one = rig.Gpu.Upload(first), other = rig.Gpu.Upload(second);
        Rig.Require(one.ToArray().SequenceEqual(first) && other.ToArray().SequenceEqual(second), "reused memory holds its values");

        const string Work = "Allocate and free 16 MiB";
        return
        [
            new(Work, Microseconds, times[0], $"{DriverSide.Label} stream-ordered", times[1], Goal.CostAtMost, 2),
            .. times.Skip(2).Select(peer => new Figure(Work, Microseconds, times[0], Peer.Label, peer, Goal.SpeedAtLeast, 30)),
        ];
    }

    internal static IEnumerable<Figure> Crowd(Rig rig)
    {
        int batch = rig.Count(100);
        using var tally = new Tally(rig.Mooring);
        using IMemory memory = rig.Mooring.Allocate(1024);
        float[] source = Transfers.Noise(1024), target = new float[1024];
        (string Name, Func<double> Time)[] calls =
        [
            ("launch", () => tally.Enqueue(batch)),
            ("allocate and free", () => AllocationTime(rig.Mooring, 1024, batch * 5)),
            ("upload", () => Rig.Microseconds(() => memory.Upload(source, batch)) / batch),
            ("download", () => Rig.Microseconds(() => memory.Download(target, batch)) / batch),
            ("open to close", () => CycleTime(rig.Mooring, rig.Count(10))),
        ];

        double[] Among(int resources)
        {
            using Owned<DeviceBuffer<float>> crowd = new(Enumerable.Range(0, resources).Select(_ => rig.Gpu.AllocateUninitialized<float>(64)));
            Rig.Require(CudaDiagnostics.Snapshot().LiveResources >= resources, "the crowd is live");
            GC.Collect();
            Rig.Settle();
            return rig.Medians(31, calls.Select(call => call.Time));
        }

        // A crowd takes seconds to make, so the sides can't take turns. Measuring before and after cancels a drift.
        double[] before = Among(100), many = Among(rig.Count(100_000, 200)), after = Among(100);
        Rig.Require(target.SequenceEqual(source), "the copies arrived");
        return calls.Select((call, i) =>
            new Figure($"With 100,000 live resources: {call.Name}", Microseconds, many[i], "with 100", (before[i] + after[i]) / 2, Goal.CostAtMost, 1.2));
    }

    internal static IEnumerable<Figure> Dispose(Rig rig)
    {
        using var neighbour = new Tally(rig.Mooring);
        (double Dispose, double Launch)[] rounds = [.. Enumerable.Range(0, rig.Count(6)).Select(_ => DisposeBehindKernel(rig, neighbour)).Skip(1)];
        return
        [
            Limit("Dispose behind a 200 ms kernel, slowest kind", Microseconds, Rig.Median(rounds.Select(round => round.Dispose)), 50),
            Limit("Another thread's slowest launch meanwhile", Microseconds, Rig.Median(rounds.Select(round => round.Launch)), 1000),
        ];
    }

    /// <summary>Disposes one of each kind of resource, and then their instance, while a kernel runs.</summary>
    private static (double Dispose, double Launch) DisposeBehindKernel(Rig rig, Tally neighbour)
    {
        int milliseconds = rig.Count(200, 20);
        using CudaInstance gpu = CudaInstance.Open(rig.Gpu.Device);
        CudaModule module = gpu.Compile(Rig.Source);
        CudaStream stream = gpu.CreateStream();
        DeviceBuffer<int> finished = gpu.Upload(new int[1]);
        DeviceBuffer<int> unused = gpu.Allocate<int>(rig.Count(4 << 20));
        PinnedBuffer<int> pinned = gpu.AllocatePinned<int>(1024);
        gpu.Synchronize();
        neighbour.Run(1);

        long start = System.Diagnostics.Stopwatch.GetTimestamp();
        module.GetKernel("linger").Launch(stream, new LaunchShape(1, 1), finished, milliseconds * 1_000_000L);
        Task<double> slowestLaunch = Task.Factory.StartNew(
            () =>
            {
                double slowest = 0;
                while (Rig.Since(start) < milliseconds * 900)
                {
                    slowest = Math.Max(slowest, Rig.Microseconds(() => neighbour.Run(1)));
                }

                return slowest;
            },
            TaskCreationOptions.LongRunning);

        Thread.Sleep(milliseconds / 20);
        double slowestDispose = new IDisposable[] { unused, pinned, finished, module, stream, gpu }.Max(resource => Rig.Microseconds(resource.Dispose));
        double launch = slowestLaunch.GetAwaiter().GetResult();
        Rig.Settle();
        Rig.Require(Rig.Since(start) >= milliseconds * 950, "nothing that the kernel used was freed before it ended");
        return (slowestDispose, launch);
    }

    private static double CycleTime(ISide side, int repeats)
    {
        int offset = Random.Shared.Next(1 << 30);
        int[] result = new int[256];
        double time = Rig.Microseconds(() => side.Cycle(offset, result, repeats));
        Rig.Require(result.SequenceEqual(Enumerable.Range(offset, result.Length)), $"{side.Name}'s kernel saw its offset");
        return time / repeats;
    }

    private static double AllocationTime(ISide side, int length, int repeats) => Rig.Microseconds(() => side.AllocateAndFree(length, repeats)) / repeats;
}
