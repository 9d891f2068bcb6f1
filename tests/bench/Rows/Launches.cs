using static Mooring.Bench.Figure;

namespace Mooring.Bench;

/// <summary>The rows about launching kernels.</summary>
internal static class Launches
{
    internal static IEnumerable<Figure> Single(Rig rig)
    {
        // Well short of the driver's queue, which would otherwise set the pace.
        int batch = rig.Count(200);
        using Owned<Tally> tallies = new(rig.Sides.Select(side => new Tally(side)));
        double[] times = rig.Medians(150, tallies.Select(tally => (Func<double>)(() => tally.Enqueue(batch))));
        double bytes = tallies[0].AllocatedBytes(batch);

        const string Work = "Enqueue a 4-argument launch";
        return
        [
            new(Work, Microseconds, times[0], DriverSide.Label, times[1], Goal.CostAtMost, 1.05),
            .. times.Skip(2).Select(peer => new Figure(Work, Microseconds, times[0], Peer.Label, peer, Goal.CostAtMost, 1)),
            Limit("Managed memory that it allocates", "B", bytes, 0),
        ];
    }

    internal static IEnumerable<Figure> Typed(Rig rig)
    {
        int batch = rig.Count(200);
        using KernelsModule module = KernelsModule.Load(rig.Gpu);
        using Owned<Tally> tallies = new([
            new Tally("a generated class", (terms, factor) => new TypedLauncher(module, terms, factor)),
            new Tally(new MooringSide(rig.Gpu, module.Module, _ => module.Module)),
        ]);
        double[] times = rig.Medians(600, tallies.Select(tally => (Func<double>)(() => tally.Enqueue(batch))));
        return
        [
            new("Enqueue that launch from a generated class", Microseconds, times[0], "Kernel.Launch", times[1], Goal.CostAtMost, 1),
            Limit("Managed memory that the typed launch allocates", "B", tallies[0].AllocatedBytes(batch), 0),
        ];
    }

    internal static IEnumerable<Figure> Threads(Rig rig)
    {
        const int Count = 8;
        int batch = rig.Count(500);
        using Owned<Tally> ours = new(Enumerable.Range(0, Count).Select(_ => new Tally(rig.Mooring)));
        using Owned<Tally> theirs = new(Enumerable.Range(0, Count).Select(_ => new Tally(rig.Driver)));

        double Rate(List<Tally> tallies)
        {
            long start = 0;
            using var ready = new Barrier(Count, _ => start = System.Diagnostics.Stopwatch.GetTimestamp());
            Task<double>[] threads = [.. tallies.Select(tally => Task.Factory.StartNew(
                () =>
                {
                    tally.Run(1);
                    ready.SignalAndWait();
                    tally.Run(batch);
                    return Rig.Since(start);
                },
                TaskCreationOptions.LongRunning))];
            return Count * batch * 1e3 / threads.Max(thread => thread.GetAwaiter().GetResult());
        }

        double[] rates = rig.Medians(21, () => Rate(ours), () => Rate(theirs));
        return [new("Launch from 8 threads on 8 streams", "k/s", rates[0], DriverSide.Label, rates[1], Goal.SpeedAtLeast, 0.95)];
    }

    internal static IEnumerable<Figure> Graph(Rig rig)
    {
        int launches = rig.Count(100), batch = rig.Count(20);
        using Owned<Tally> graphs = new([new Tally(rig.Mooring, launches), new Tally(rig.Driver, launches)]);
        using Owned<Tally> peers = new(rig.Sides.Skip(2).Select(side => new Tally(side)));

        double OneByOne(Tally tally)
        {
            tally.Run(1);
            return Rig.Microseconds(() => tally.Run(launches));
        }

        double[] times = rig.Medians(61, [
            .. graphs.Select(tally => (Func<double>)(() => tally.Enqueue(batch))),
            .. peers.Select(tally => (Func<double>)(() => OneByOne(tally))),
        ]);
        const string Work = "Run a 100-launch graph and wait";
        return
        [
            new(Work, Microseconds, times[0], DriverSide.Label, times[1], Goal.CostAtMost, 1.05),
            .. times.Skip(2).Select(peer => new Figure(Work, Microseconds, times[0], $"{Peer.Label} launches", peer, Goal.SpeedAtLeast, 3)),
        ];
    }
}
