namespace Mooring.Cuda.Lifetime;

/// <summary>Releases abandoned resources, when memory has run out.</summary>
internal static class Collector
{
    // Any finalizer in the process may be waiting for a lock that the caller holds, or for the caller's thread.
    private const int MostMilliseconds = 3000;

    private static readonly Courier Finalizers = new("Mooring collector");

    public static void Collect(string device)
    {
        Logger.Write($"{device} is out of memory, so abandoned resources are being collected.");
        GC.Collect();
        Finalizers.Run(GC.WaitForPendingFinalizers, MostMilliseconds);
    }
}
