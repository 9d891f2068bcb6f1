namespace Mooring.Cuda.Tests;

/// <summary>
/// Compares what is held before and after many rounds, once releases have drained: live ids, the native library's
/// heap, and the emulator's ledger or a GPU's free memory. A test that uses it is <c>[Exclusive]</c>.
/// </summary>
public sealed class MemoryWatch
{
    private const string Heap = "native heap bytes", Gpu = "GPU bytes in use";

    // Tables and queues keep the capacity that they once needed.
    private const int HeapSlack = 16 << 10;

    private readonly bool sharesTheGpu;
    private readonly Dictionary<string, long> before;

    private MemoryWatch(bool sharesTheGpu)
    {
        this.sharesTheGpu = sharesTheGpu;
        before = Measure();
    }

    /// <summary>Starts watching after a first round, which fills the caches that last as long as the process.</summary>
    /// <param name="firstRound">The round.</param>
    /// <param name="sharesTheGpu">Leaves out the GPU's free memory, because other processes are changing it.</param>
    public static MemoryWatch After(Action firstRound, bool sharesTheGpu = false)
    {
        firstRound();
        return new MemoryWatch(sharesTheGpu);
    }

    /// <param name="rounds">What has run, for the report.</param>
    /// <param name="gpuSlack">The bytes that a GPU may have lost to another driver in the process.</param>
    public void RequireFlat(string rounds, long gpuSlack = 0)
    {
        Dictionary<string, long> after = Measure();
        long Growth(string figure) => after[figure] - (before.TryGetValue(figure, out long then) ? then : 0);
        TestHost.Report($"{rounds} changed: {string.Join(", ", after.Keys.Select(figure => $"{figure} {Growth(figure):+0;-0;0}"))}");
        Assert.Empty(after.Keys.Where(figure => Growth(figure) > (figure == Heap ? HeapSlack : figure == Gpu ? gpuSlack : 0)));
    }

    private Dictionary<string, long> Measure()
    {
        CudaDevice.Default.Trim();
        CudaSnapshot snapshot = CudaDiagnostics.Snapshot();
        var figures = new Dictionary<string, long>
        {
            ["live instances"] = snapshot.LiveInstances,
            ["live resources"] = snapshot.LiveResources,
            ["live bytes"] = snapshot.DeviceBytes,
        };
        if (TestHost.OnEmulator)
        {
            figures["ledger entries"] = new Emulator().Ledger().Values.Sum(kind => kind.Count);
        }
        else if (!sharesTheGpu)
        {
            figures[Gpu] = -Neighbour.FreeMemory();
        }

        if (NativeHeap.Bytes is long bytes)
        {
            figures[Heap] = bytes;
        }

        return figures;
    }
}
