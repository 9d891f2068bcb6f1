namespace Mooring.Cuda;

/// <summary>How serious a <see cref="CompileDiagnostic"/> is.</summary>
public enum CompileSeverity
{
    /// <summary>Information that an option asked for.</summary>
    Remark,

    /// <summary>The code compiles, but may not do what was meant.</summary>
    Warning,

    /// <summary>The code does not compile.</summary>
    Error,
}
