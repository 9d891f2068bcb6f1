using System.Runtime.Serialization;

namespace Mooring.Cuda;

/// <summary>Source code did not compile. The message gives the file and line of each error.</summary>
[Serializable]
public sealed class CudaCompileException : CudaException
{
    /// <inheritdoc cref="CudaException(string)"/>
    public CudaCompileException(string message)
        : base(message)
    {
    }

    private CudaCompileException(SerializationInfo info, StreamingContext context)
        : base(info, context)
    {
    }
}
