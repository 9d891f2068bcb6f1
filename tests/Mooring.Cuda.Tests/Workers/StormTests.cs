using System.Diagnostics;

namespace Mooring.Cuda.Tests;

/// <summary>Faults, time-outs and kills at random moments, while sixteen threads work in the same worker.</summary>
public sealed class StormTests
{
    private const int Threads = 16;

    // Each stream remembers its last 64 losses, and lists of free ids keep the length that they once needed.
    private const int HeapSlack = 1 << 20;

    [Fact(Timeout = 3600 * 1000)]
    [Isolated]
    [Exclusive]
    [EmulatorOnly("repeats faults")]
    public static void NoValueIsWrongNoLossIsUnreportedAndNothingGrows()
    {
        int seed = TestHost.Soak ? Environment.TickCount & 0xffffff : 1, mishaps = TestHost.Count(quick: 60, soak: 1000);
        TestHost.Report($"seed {seed}");
        using CudaInstance gpu = Mishaps.Open(limit: TimeSpan.FromMilliseconds(150), standby: seed % 2 == 1);
        Storm(gpu, mishaps / 4, seed);
        Dictionary<string, long> before = Held(gpu);

        Storm(gpu, mishaps, seed + 1);

        string[] Grown(Dictionary<string, long> now) => [.. now.Keys.Where(key => now[key] > before[key] + (key == "heap bytes" ? HeapSlack : key == "handles" ? 40 : 0))];
        Dictionary<string, long> after = Held(gpu);
        for (var clock = Stopwatch.StartNew(); Grown(after).Length > 0 && clock.Elapsed.TotalSeconds < 20;)
        {
            after = Held(gpu);
        }

        string figures = string.Join(", ", after.Keys.Select(key => $"{key} {before[key]} to {after[key]}"));
        TestHost.Report(figures);
        Assert.True(Grown(after).Length == 0, $"{string.Join(" and ", Grown(after))} grew: {figures}");
    }

    private static Dictionary<string, long> Held(CudaInstance gpu)
    {
        Sailor.Insist(gpu.Synchronize);
        TestHost.Collect();
        gpu.Device.Trim();

        // A standby's start, and the last process's end, go on in the background.
        Thread.Sleep(1000);
        Dictionary<string, long> held = Handles.All();
        held["device bytes"] = CudaDiagnostics.Snapshot().DeviceBytes;
        held["heap bytes"] = NativeHeap.Bytes ?? 0;
        return held;
    }

    private static void Storm(CudaInstance gpu, int count, int seed)
    {
        using var calm = new CancellationTokenSource();
        Sailor[] crew = [.. Enumerable.Range(0, Threads).Select(index => new Sailor(gpu, (seed * Threads) + index))];
        Task[] working = [.. crew.Select(sailor => OwnThread.Start(() => sailor.Work(calm.Token)))];
        var (random, mishaps) = (new Random(seed), Sailor.Insist(() => new Mishaps(gpu)));
        for (int done = 0; done < count && !working.Any(task => task.IsCompleted); done++)
        {
            // Mostly the crew gets to work again. Otherwise the mishap meets the recovery from the last.
            long target = crew.Sum(sailor => sailor.Steps) + (random.Next(4) == 0 ? 0 : random.Next(400));
            TestHost.Eventually(() => crew.Sum(sailor => sailor.Steps) >= target || working.Any(task => task.IsCompleted), "the threads go on");
            OwnThread.Run(() => Strike(gpu, mishaps, (Mishap)(done % 3)), "the mishap is over");
        }

        calm.Cancel();
        Array.ForEach(working, task => OwnThread.Join(task, "the threads end"));
        mishaps.Module.Unload();
        TestHost.Report($"{count} mishaps, {crew.Sum(sailor => sailor.Steps)} steps, {crew.Sum(sailor => sailor.Comparisons)} comparisons, {crew.Sum(sailor => sailor.Damages)} damaged buffers");
        Assert.True(crew.Sum(sailor => sailor.Comparisons) > count && crew.Sum(sailor => sailor.Damages) > 0, "the storm reaches the threads, and the model is consulted");
    }

    private static void Strike(CudaInstance gpu, Mishaps mishaps, Mishap mishap)
    {
        if (mishap == Mishap.Kill)
        {
            Mishaps.Kill(gpu);
            return;
        }

        using CudaStream stream = Sailor.Insist(gpu.CreateStream);
        Sailor.Insist(() =>
        {
            using DeviceBuffer<int> scratch = gpu.Allocate<int>(1, stream);
            mishaps.Cause(mishap, scratch, scratch, stream);
        });
        Assert.Throws<CudaDeviceFaultedException>(stream.Synchronize);
    }
}
