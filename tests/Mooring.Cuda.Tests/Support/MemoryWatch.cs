namespace Mooring.Cuda.Tests;

/// <summary>
/// Compares what is held before and after many rounds: live ids, and the driver's own count once releases have
/// drained. That is the emulator's ledger, or a GPU's free memory, so a test that uses this is <c>[Exclusive]</c>.
/// </summary>
public sealed class MemoryWatch
{
    private readonly Dictionary<string, long> before = Measure();

    private MemoryWatch()
    {
    }

    /// <summary>Starts watching after a first round, which fills the caches that last as long as the process.</summary>
    public static MemoryWatch After(Action firstRound)
    {
        firstRound();
        return new MemoryWatch();
    }

    public void RequireFlat(string rounds)
    {
        Dictionary<string, long> after = Measure();
        long Growth(string figure) => (after.TryGetValue(figure, out long now) ? now : 0) - (before.TryGetValue(figure, out long then) ? then : 0);
        string[] grown = [.. after.Keys.Where(figure => Growth(figure) > 0).Select(figure => $"{figure} +{Growth(figure)}")];
        TestHost.Report($"{rounds}: {after["live resources"]} live resources, growth: {(grown.Length == 0 ? "none" : string.Join(", ", grown))}");
        Assert.Empty(grown);
    }

    private static Dictionary<string, long> Measure()
    {
        CudaDevice.Default.Trim();
        CudaSnapshot snapshot = CudaDiagnostics.Snapshot();
        var figures = new Dictionary<string, long>
        {
            ["live instances"] = snapshot.LiveInstances,
            ["live resources"] = snapshot.LiveResources,
            ["live bytes"] = snapshot.DeviceBytes,
        };
        if (!TestHost.OnEmulator)
        {
            figures["device bytes"] = -Neighbour.FreeMemory();
            return figures;
        }

        foreach (KeyValuePair<string, (long Count, long Bytes)> kind in new Emulator().Ledger())
        {
            figures[kind.Key] = kind.Value.Count;
        }

        return figures;
    }
}
