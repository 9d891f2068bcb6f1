using System.Runtime.Serialization;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>
/// A kernel faulted, or a worker ended. If it is <see cref="Recovered"/>, only unfinished work is lost. Without a worker,
/// the driver refuses all further work in this process.
/// </summary>
[Serializable]
public sealed class CudaDeviceFaultedException : CudaException
{
    /// <inheritdoc cref="CudaException(string)"/>
    public CudaDeviceFaultedException(string message)
        : base(message)
    {
    }

    private CudaDeviceFaultedException(SerializationInfo info, StreamingContext context)
        : base(info, context)
    {
        Recovered = info.GetBoolean(nameof(Recovered));
        TimedOut = info.GetBoolean(nameof(TimedOut));
        Kernel = info.GetString(nameof(Kernel));
        File = info.GetString(nameof(File));
        Line = info.GetInt32(nameof(Line)) is not 0 and int line ? line : null;
    }

    /// <summary>Whether a new worker takes over, so that the instance goes on working.</summary>
    public bool Recovered { get; private set; }

    /// <summary>Whether the worker was ended for running past its <see cref="WorkerOptions.TimeLimit"/>.</summary>
    public bool TimedOut { get; private set; }

    /// <summary>The kernel's name, if it was the only one that had not finished in its worker. Otherwise null.</summary>
    public string? Kernel { get; private set; }

    /// <summary>The source file of the fault, or null if it is not known.</summary>
    public string? File { get; private set; }

    /// <summary>The line in <see cref="File"/>, from 1, or null if it is not known.</summary>
    public int? Line { get; private set; }

    // .NET 8 marks this obsolete, but it is how an exception crosses an AppDomain boundary.
#pragma warning disable CS0672, SYSLIB0051
    /// <inheritdoc/>
    public override void GetObjectData(SerializationInfo info, StreamingContext context)
    {
        base.GetObjectData(info, context);
        info.AddValue(nameof(Recovered), Recovered);
        info.AddValue(nameof(TimedOut), TimedOut);
        info.AddValue(nameof(Kernel), Kernel);
        info.AddValue(nameof(File), File);
        info.AddValue(nameof(Line), Line ?? 0);
    }
#pragma warning restore CS0672, SYSLIB0051

    internal static unsafe CudaDeviceFaultedException OfLastFailure(string message)
    {
        static string? Known(byte* text) => *text == 0 ? null : NativeText.Decode(text);

        var fault = new MooringFault { size = (uint)sizeof(MooringFault) };
        return NativeMethods.mooring_last_fault(&fault) != MooringStatus.Ok ? new(message) : new(message)
        {
            Recovered = fault.recovered != 0,
            TimedOut = fault.timed_out != 0,
            Kernel = Known(fault.kernel),
            File = Known(fault.file),
            Line = fault.line == 0 ? null : (int)fault.line,
        };
    }
}
