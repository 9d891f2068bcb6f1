using System.Runtime.InteropServices;
using static Mooring.Bench.Figure;

namespace Mooring.Bench;

/// <summary>The rows about copies between host and device.</summary>
internal static class Transfers
{
    private const int Block = 1 << 20;

    internal static IEnumerable<Figure> Large(Rig rig)
    {
        float[] source = Noise(rig.Count(1 << 28, 1 << 14)), target = new float[source.Length];
        using IPinnedPair bus = rig.Driver.CreatePinnedPair(source.Length);
        bus.WriteHost(source);
        double[] pinned = Rates(rig, 5, source.Length, bus.Upload, bus.Download);
        (double[] up, double[] down) = RoundTrips(rig, rig.Sides, 5, source, target);

        IEnumerable<Figure> Figures(string work, double[] rates, double pinnedRate, double ofPinned, double ofPeer) =>
        [
            new(work, GigabytesPerSecond, rates[0], $"{DriverSide.Label} pinned", pinnedRate, Goal.SpeedAtLeast, ofPinned),
            new(work, GigabytesPerSecond, rates[0], $"{DriverSide.Label} pageable", rates[1], Goal.SpeedAtLeast, 0.9),
            .. rates.Skip(2).Select(peer => new Figure(work, GigabytesPerSecond, rates[0], Peer.Label, peer, Goal.SpeedAtLeast, ofPeer)),
        ];

        return [.. Figures("Upload a 1 GiB array", up, pinned[0], 0.92, 5), .. Figures("Download to a 1 GiB array", down, pinned[1], 0.65, 3)];
    }

    internal static IEnumerable<Figure> Sizes(Rig rig)
    {
        List<Figure> uploads = [], downloads = [];
        for (int kib = 4; kib <= rig.Count(256 << 10, 16); kib *= 4)
        {
            float[] source = Noise(kib * 256);
            (double[] up, double[] down) = RoundTrips(rig, [rig.Mooring, rig.Driver], kib <= 16 << 10 ? 15 : 5, source, new float[source.Length]);
            string size = kib < 1024 ? $"{kib} KiB" : $"{kib >> 10} MiB";
            uploads.Add(new($"Upload {size}", GigabytesPerSecond, up[0], $"{DriverSide.Label} pageable", up[1], Goal.SpeedAtLeast, 0.9));
            downloads.Add(new($"Download {size}", GigabytesPerSecond, down[0], $"{DriverSide.Label} pageable", down[1], Goal.SpeedAtLeast, 0.9));
        }

        return [.. uploads, .. downloads];
    }

    internal static IEnumerable<Figure> Pinned(Rig rig)
    {
        float[] source = Noise(rig.Count(1 << 26, 1 << 14)), target = new float[source.Length];
        using Owned<IPinnedPair> pairs = new([rig.Mooring.CreatePinnedPair(source.Length), rig.Driver.CreatePinnedPair(source.Length)]);
        pairs.ForEach(pair => pair.WriteHost(source));
        double[] up = Rates(rig, 15, source.Length, pairs[0].Upload, pairs[1].Upload);
        pairs.ForEach(pair => pair.WriteHost(target));
        double[] down = Rates(rig, 15, source.Length, pairs[0].Download, pairs[1].Download);
        foreach (IPinnedPair pair in pairs)
        {
            pair.ReadHost(target);
            RequireSameThenClear(source, target);
        }

        return
        [
            new("Upload a 256 MiB PinnedBuffer", GigabytesPerSecond, up[0], $"{DriverSide.Label} pinned", up[1], Goal.SpeedAtLeast, 0.97),
            new("Download to a 256 MiB PinnedBuffer", GigabytesPerSecond, down[0], $"{DriverSide.Label} pinned", down[1], Goal.SpeedAtLeast, 0.97),
        ];
    }

    /// <summary>Fresh random values in [-1, 1).</summary>
    internal static float[] Noise(int length)
    {
        float[] values = GC.AllocateUninitializedArray<float>(length);
        EachBlock(length, block =>
        {
            var random = new Random();
            foreach (ref float value in values.AsSpan(block))
            {
                value = (2 * random.NextSingle()) - 1;
            }
        });
        return values;
    }

    /// <summary>Each side's rate to the device and back, for arrays whose pages are already mapped.</summary>
    internal static (double[] Up, double[] Down) RoundTrips(Rig rig, ISide[] sides, int rounds, float[] source, float[] target)
    {
        int repeats = rig.Count(Math.Clamp((2 << 20) / source.Length, 1, 100));
        long length = (long)source.Length * repeats;
        using Owned<IMemory> memories = new(sides.Select(side => side.Allocate(source.Length)));
        double[] up = Rates(rig, rounds, length, [.. memories.Select(memory => (Action)(() => memory.Upload(source, repeats)))]);
        foreach (IMemory memory in memories)
        {
            memory.Download(target, 1);
            RequireSameThenClear(source, target);
        }

        return (up, Rates(rig, rounds, length, [.. memories.Select(memory => (Action)(() => memory.Download(target, repeats)))]));
    }

    private static double[] Rates(Rig rig, int rounds, long floats, params Action[] copies) =>
        rig.Medians(rounds, copies.Select(copy => (Func<double>)(() => floats * sizeof(float) / Rig.Microseconds(copy) / 1e3)));

    private static void RequireSameThenClear(float[] source, float[] target) => EachBlock(source.Length, block =>
    {
        Rig.Require(MemoryMarshal.AsBytes(source.AsSpan(block)).SequenceEqual(MemoryMarshal.AsBytes(target.AsSpan(block))), $"elements {block} came back");
        target.AsSpan(block).Clear();
    });

    private static void EachBlock(int length, Action<Range> work) =>
        Parallel.For(0, ((length - 1) / Block) + 1, index => work((index * Block)..Math.Min((index + 1) * Block, length)));
}
