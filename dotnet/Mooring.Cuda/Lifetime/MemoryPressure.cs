using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Lifetime;

/// <summary>
/// Tells the collector about the memory that native code counts, whichever object holds it: a buffer, or a kernel whose
/// module has it bound. Each report costs microseconds and may start a collection, so only growth past the last report
/// is passed on, and a loop that allocates and frees reports once.
/// </summary>
internal static unsafe class MemoryPressure
{
    private const long Step = 64 << 20;
    private const int MillisecondsBetweenDecreases = 1000;

    private static ulong* held;
    private static long reported;
    private static int reportedAt;
    private static int hasReported;

    /// <summary>What the collector has been told.</summary>
    public static long Reported => Volatile.Read(ref reported);

    /// <summary>Comes before an allocation, to see what has been freed since the last, and after it.</summary>
    public static void Update()
    {
        if (held == null)
        {
            ulong* counter;
            Status.Check(NativeMethods.mooring_memory_counter(&counter));
            held = counter;
        }

        long steps = ((long)Volatile.Read(ref *held) + (Step / 2)) / Step * Step;
        long last = Reported;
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
