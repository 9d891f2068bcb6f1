using System.Runtime.Serialization;

namespace Mooring.Cuda;

/// <summary>The driver, a device or a library was not found. The message names it, the places tried and the fix.</summary>
[Serializable]
public sealed class CudaLibraryMissingException : CudaException
{
    /// <inheritdoc cref="CudaException(string)"/>
    public CudaLibraryMissingException(string message)
        : base(message)
    {
    }

    private CudaLibraryMissingException(SerializationInfo info, StreamingContext context)
        : base(info, context)
    {
    }
}
