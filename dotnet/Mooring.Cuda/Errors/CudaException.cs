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

    /// <summary>The driver's <c>CUresult</c>, such as 700 for an illegal address. It is null if no driver call caused the failure.</summary>
    public int? DriverCode { get; internal set; }

    // .NET 8 marks these two obsolete, but they are how an exception crosses an AppDomain boundary.
#pragma warning disable CS0672, SYSLIB0051
    internal CudaException(SerializationInfo info, StreamingContext context)
        : base(info, context) => DriverCode = info.GetInt32(nameof(DriverCode)) is not 0 and int code ? code : null;

    /// <inheritdoc/>
    public override void GetObjectData(SerializationInfo info, StreamingContext context)
    {
        base.GetObjectData(info, context);
        info.AddValue(nameof(DriverCode), DriverCode ?? 0);
    }
#pragma warning restore CS0672, SYSLIB0051
}
