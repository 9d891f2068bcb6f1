namespace Mooring.Cuda.Algorithms;

/// <summary>
/// Sums, scans, sorts, histograms and random numbers on buffers and slices. Each method takes a stream, or null for the
/// instance's own. One that returns nothing only enqueues its work, and a graph can record it.
/// </summary>
public static partial class DeviceAlgorithms
{
    /// <summary>
    /// Loads all the built-in kernels now. Otherwise each family loads at its first use in an instance, and a load waits for
    /// every kernel that is running on the device. That blocks the caller, also in an async method, and no token ends it.
    /// </summary>
    public static void LoadAlgorithms(this CudaInstance instance)
    {
        foreach (Kernels kernels in Kernels.All)
        {
            kernels.Of(instance ?? throw new ArgumentNullException(nameof(instance)));
        }
    }
}
