using Microsoft.Extensions.Logging;

namespace Mooring.Cuda.Hosting;

// People filter and alert on the category and the events' ids and names, so those never change.
internal static partial class Log
{
    public const string Category = "Mooring.Cuda";

    [LoggerMessage(1, LogLevel.Information, "{Instance} has opened {Device}.")]
    public static partial void Opened(ILogger logger, string instance, CudaDevice device);

    [LoggerMessage(2, LogLevel.Warning, "{Text}")]
    public static partial void Diagnostic(ILogger logger, string text);

    [LoggerMessage(3, LogLevel.Error, "The worker of {Instance} has ended, and its unfinished work is lost.")]
    public static partial void WorkerEnded(ILogger logger, string instance);

    [LoggerMessage(4, LogLevel.Information, "{Instance} has recovered: its worker is now process {WorkerProcessId}.")]
    public static partial void Recovered(ILogger logger, string instance, int workerProcessId);

    [LoggerMessage(5, LogLevel.Critical, "{Instance} can do no work. {Reason}")]
    public static partial void Unusable(ILogger logger, string instance, string? reason);
}
