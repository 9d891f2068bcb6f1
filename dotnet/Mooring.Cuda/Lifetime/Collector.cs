using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Lifetime;

/// <summary>Releases abandoned resources for one call that needs memory. Make it before the call's first try.</summary>
internal struct Collector()
{
    // Any finalizer in the process may be waiting for a lock that the caller holds, or for the caller's thread.
    private const int MostMilliseconds = 3000;

    private static readonly Courier Finalizers = new("Mooring collector");

    private int abandonedBeforeLastTry = ResourceHandle.Abandoned;
    private bool hasCollected;
    private bool hasFreed;
    private int firstAt;

    /// <summary>
    /// Whether a try that ran out of memory should be followed by a collection and another. Other threads may take
    /// what a collection frees, so that goes on while collections free something and time is left.
    /// </summary>
    public readonly bool MayHelp => !hasCollected || (hasFreed && MillisecondsLeft > 0);

    private readonly int MillisecondsLeft => Math.Max(0, MostMilliseconds - (Environment.TickCount - firstAt));

    public void Collect(string device)
    {
        if (!hasCollected)
        {
            Logger.Write($"{device} is out of memory, so abandoned resources are being collected.");
            (hasCollected, firstAt) = (true, Environment.TickCount);
        }

        int allowed = MillisecondsLeft;
        GC.Collect();
        Finalizers.Run(GC.WaitForPendingFinalizers, allowed);
        int abandoned = ResourceHandle.Abandoned;
        (hasFreed, abandonedBeforeLastTry) = (abandoned != abandonedBeforeLastTry, abandoned);
    }
}
