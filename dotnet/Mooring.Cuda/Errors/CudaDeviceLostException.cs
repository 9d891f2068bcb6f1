using System.Runtime.Serialization;

namespace Mooring.Cuda;

/// <summary>Another library destroyed the context, and this resource's contents with it. Create the resource again.</summary>
[Serializable]
public sealed class CudaDeviceLostException : CudaException
{
    /// <inheritdoc cref="CudaException(string)"/>
    public CudaDeviceLostException(string message)
        : base(message)
    {
    }

    private CudaDeviceLostException(SerializationInfo info, StreamingContext context)
        : base(info, context)
    {
    }
}
