using System.Runtime.Serialization;

namespace Mooring.Cuda;

/// <summary>A kernel faulted, and the driver refuses all further work in this process. Restart the process.</summary>
[Serializable]
public sealed class CudaDeviceFaultedException : CudaException
{
    /// <inheritdoc cref="CudaException(string)"/>
    public CudaDeviceFaultedException(string message)
        : base(message)
    {
    }

    private CudaDeviceFaultedException(SerializationInfo info, StreamingContext context)
        : base(info, context)
    {
    }
}
