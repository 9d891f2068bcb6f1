using Mooring.Cuda;

namespace Mooring.Examples;

internal static class ExampleDevice
{
    /// <summary>The device that <c>MOORING_DEVICE</c> names, else the first GPU, else the emulator.</summary>
    public static CudaDevice Choose() =>
        string.IsNullOrEmpty(Environment.GetEnvironmentVariable("MOORING_DEVICE")) && CudaDevice.All.Count == 0 ? CudaDevice.Emulator : CudaDevice.Default;
}
