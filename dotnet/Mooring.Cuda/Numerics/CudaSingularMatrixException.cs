using System.Runtime.Serialization;

namespace Mooring.Cuda;

/// <summary>A matrix cannot be factored: it is singular, not positive definite or not of full rank.</summary>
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
