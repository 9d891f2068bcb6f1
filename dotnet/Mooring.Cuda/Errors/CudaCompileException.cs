using System.Runtime.Serialization;

namespace Mooring.Cuda;

/// <summary>Source code did not compile. The message gives the file and line of each error.</summary>
[Serializable]
public sealed class CudaCompileException : CudaException
{
    private readonly CompileDiagnostic[] diagnostics;

    /// <inheritdoc cref="CudaException(string)"/>
    public CudaCompileException(string message)
        : this(message, [])
    {
    }

    internal CudaCompileException(string message, CompileDiagnostic[] diagnostics)
        : base(message) => this.diagnostics = diagnostics;

    private CudaCompileException(SerializationInfo info, StreamingContext context)
        : base(info, context) => diagnostics = (CompileDiagnostic[])info.GetValue(nameof(Diagnostics), typeof(CompileDiagnostic[]))!;

    /// <summary>The errors and warnings, in the compiler's order.</summary>
    public IReadOnlyList<CompileDiagnostic> Diagnostics => diagnostics;

    // .NET 8 marks this method obsolete, but it is how an exception crosses an AppDomain boundary.
#pragma warning disable CS0672, SYSLIB0051
    /// <inheritdoc/>
    public override void GetObjectData(SerializationInfo info, StreamingContext context)
    {
        base.GetObjectData(info, context);
        info.AddValue(nameof(Diagnostics), diagnostics);
    }
#pragma warning restore CS0672, SYSLIB0051
}
