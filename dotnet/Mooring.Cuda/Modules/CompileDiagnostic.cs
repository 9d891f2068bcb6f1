using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>One message from the compiler.</summary>
[Serializable]
public sealed unsafe class CompileDiagnostic
{
    private CompileDiagnostic(MooringDiagnostic native) =>
        (Severity, File, Line, Message) = ((CompileSeverity)native.severity, NativeText.Decode(native.file), (int)native.line, NativeText.Decode(native.message));

    internal delegate MooringStatus Reader(uint index, MooringDiagnostic* diagnostic);

    /// <summary>How serious it is.</summary>
    public CompileSeverity Severity { get; }

    /// <summary>The file, relative to the source's folder or to its include directory. It is empty for a message with no place.</summary>
    public string File { get; }

    /// <summary>The line, counted from 1. It is 0 for a message with no place.</summary>
    public int Line { get; }

    /// <summary>What is wrong.</summary>
    public string Message { get; }

    /// <inheritdoc/>
    public override string ToString() => $"{(Line > 0 ? $"{File}({Line}): " : "")}{Severity}: {Message}";

    // Those of this thread's last failure.
    internal static CompileDiagnostic[] OfLastFailure()
    {
        uint count;
        Status.Check(NativeMethods.mooring_last_diagnostic_count(&count));
        return Read(count, NativeMethods.mooring_last_diagnostic);
    }

    internal static CompileDiagnostic[] Read(uint count, Reader read)
    {
        var all = new CompileDiagnostic[count];
        for (uint index = 0; index < count; index++)
        {
            MooringDiagnostic native;
            Status.Check(read(index, &native));
            all[index] = new CompileDiagnostic(native);
        }

        return all;
    }
}
