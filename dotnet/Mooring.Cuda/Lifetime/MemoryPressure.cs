using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Lifetime;

/// <summary>
/// Tells the collector about the native memory behind handles. Each report costs microseconds and may start a
/// collection, so only growth past the last report is passed on, and a loop that allocates and frees reports once.
/// </summary>
internal static class MemoryPressure
{
    private const long Step = 64 << 20;
    private const int MillisecondsBetweenDecreases = 1000;

    private static long held;
    private static long reported;
    private static int reportedAt;
    private static int hasReported;

    /// <summary>Counts <paramref name="bytes"/> until the handle is released.</summary>
    public static void Weigh(ResourceHandle handle, long bytes)
    {
        handle.Bytes = bytes;
        handle.Released += Unweigh;
        Change(bytes);
    }

    private static void Unweigh(ResourceHandle handle) => Change(-handle.Bytes);

    private static void Change(long bytes)
    {
        long steps = (Interlocked.Add(ref held, bytes) + (Step / 2)) / Step * Step;
        long last = Volatile.Read(ref reported);
        if (steps > last || (steps < last && (uint)(Environment.TickCount - reportedAt) > MillisecondsBetweenDecreases))
        {
            Report(steps);
        }
    }

    private static void Report(long bytes)
    {
        if (Interlocked.Exchange(ref hasReported, 1) == 0)
        {
            Owner.Library.Add(() => Report(0));
        }

        bytes = Owner.Library.HasUnloaded ? 0 : bytes;
        reportedAt = Environment.TickCount;
        long change = bytes - Interlocked.Exchange(ref reported, bytes);
        if (change > 0)
        {
            GC.AddMemoryPressure(change);
        }
        else if (change < 0)
        {
            GC.RemoveMemoryPressure(-change);
        }
    }
}
