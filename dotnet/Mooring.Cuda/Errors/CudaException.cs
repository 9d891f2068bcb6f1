using System.Runtime.Serialization;

namespace Mooring.Cuda;

/// <summary>A failure of the device, the driver or a CUDA library. Subclasses mark those that a caller can act on.</summary>
[Serializable]
public class CudaException : Exception
{
    /// <summary>Creates an exception with a message.</summary>
    /// <param name="message">The cause.</param>
    public CudaException(string message)
        : base(message)
    {
    }

    // .NET 8 marks this constructor obsolete, but it is how an exception crosses an AppDomain boundary.
#pragma warning disable SYSLIB0051
    internal CudaException(SerializationInfo info, StreamingContext context)
        : base(info, context)
    {
    }
#pragma warning restore SYSLIB0051
}
