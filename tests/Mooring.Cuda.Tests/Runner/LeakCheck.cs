using System.Diagnostics;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Tests;

/// <summary>
/// What must hold after each test and scenario: no more ids are live than before, the emulated driver holds nothing new,
/// and it has seen no misuse. The ids alone would prove little, because closing an instance removes them whether or
/// not their memory is freed.
/// </summary>
internal sealed class LeakCheck(long instances, long resources, Dictionary<(int Device, string Kind), long> objects)
{
    private const int Devices = 4;

    // Mooring keeps a device's primary context and one private context until the process ends.
    private const int KeptContexts = 2;

    /// <summary>For a process that has done nothing yet. It does not load the native library.</summary>
    public static LeakCheck FromNothing => new(0, 0, []);

    /// <summary>How long other threads get to let go of what they hold. Only a leak waits this long.</summary>
    public TimeSpan Patience { get; set; } = TimeSpan.FromSeconds(20);

    /// <summary>Counts from what is held now, so that one test's leak does not fail those after it.</summary>
    public static LeakCheck FromNow()
    {
        CudaSnapshot now = CudaDiagnostics.Snapshot();
        return new(now.LiveInstances, now.LiveResources, Objects());
    }

    /// <summary>Fails if anything is left, other than what the attributes of the test or scenario announce.</summary>
    public void Require(TestCase ended)
    {
        if (ended.Has<UncheckedExitAttribute>() || SystemLoader.FindLoaded(LibrarySearch.FileName) == IntPtr.Zero)
        {
            return;
        }

        var clock = Stopwatch.StartNew();
        string[] leaks = Leaks(ended);

        // What a test abandons is no leak if a collection releases it. Most tests need none, and it is the slow part.
        for (int round = 0; leaks.Length > 0 && (round == 0 || clock.Elapsed < Patience); round++)
        {
            Thread.Sleep(Math.Min(round * 20, 500));
            TestHost.Collect();
            leaks = Leaks(ended);
        }

        string[] findings = [.. leaks.Select(leak => $"leaked {leak}"), .. Misuses(ended)];
        Assert.True(findings.Length == 0, string.Join("\n", findings));
    }

    private static IEnumerable<string> Misuses(TestCase ended) =>
        from device in Enumerable.Range(0, Devices)
        from misuse in new Emulator(device).TakeMisuses()
        where !ended.Attributes<MisusesAttribute>().Any(announced => misuse.Contains(announced.Text))
        select $"misused emulator {device}: {misuse}";

    private static Dictionary<(int Device, string Kind), long> Objects() =>
        Enumerable.Range(0, Devices)
            .SelectMany(device => new Emulator(device).Ledger().Select(kind => (Key: (device, kind.Key), Count: kind.Value.Count - (kind.Key == "context" ? KeptContexts : 0))))
            .Where(entry => entry.Count > 0)
            .ToDictionary(entry => entry.Key, entry => entry.Count);

    private string[] Leaks(TestCase ended)
    {
        Dictionary<(int Device, string Kind), long> Held() => ended.Has<FaultsTheDeviceAttribute>() ? [] : Objects();
        foreach (int device in Held().Keys.Select(key => key.Device).Distinct())
        {
            CudaDevice.Emulated(device).Trim();
        }

        string[] announced = [.. ended.Attributes<LeavesAttribute>().Select(leaves => leaves.Kind)];
        CudaSnapshot now = CudaDiagnostics.Snapshot();
        (long Count, string What)[] growth =
        [
            (now.LiveInstances - instances, "instances"),
            (now.LiveResources - resources, "resources"),
            .. Held()
                .Where(entry => !announced.Contains(entry.Key.Kind))
                .Select(entry => (entry.Value - (objects.TryGetValue(entry.Key, out long before) ? before : 0), $"{entry.Key.Kind} on emulator {entry.Key.Device}")),
        ];
        return [.. growth.Where(figure => figure.Count > 0).Select(figure => $"{figure.What}: {figure.Count}")];
    }
}
