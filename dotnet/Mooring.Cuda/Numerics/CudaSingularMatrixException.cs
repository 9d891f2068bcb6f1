using System.Runtime.Serialization;

namespace Mooring.Cuda;

/// <summary>A linear system has no single solution: its factorisation met a pivot of exactly zero.</summary>
[Serializable]
public sealed class CudaSingularMatrixException : CudaException
{
    /// <inheritdoc cref="CudaException(string)"/>
    public CudaSingularMatrixException(string message)
        : base(message)
    {
    }

    private CudaSingularMatrixException(SerializationInfo info, StreamingContext context)
        : base(info, context)
    {
    }
}
