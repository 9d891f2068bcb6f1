using System.Runtime.Serialization;

namespace Mooring.Cuda;

/// <summary>Memory ran out even after a collection, or the instance reached its limit. The instance is still usable.</summary>
[Serializable]
public sealed class CudaOutOfMemoryException : CudaException
{
    /// <inheritdoc cref="CudaException(string)"/>
    public CudaOutOfMemoryException(string message)
        : base(message)
    {
    }

    private CudaOutOfMemoryException(SerializationInfo info, StreamingContext context)
        : base(info, context)
    {
    }
}
