using Microsoft.Extensions.Logging;

namespace Mooring.Cuda.Hosting;

// Passes CudaDiagnostics.Log to one host's loggers. The event is static, so it would keep a disposed host alive.
internal sealed class LogForwarder : IDisposable
{
    private readonly ILogger logger;

    public LogForwarder(ILoggerFactory loggers)
    {
        logger = loggers.CreateLogger(Log.Category);
        CudaDiagnostics.Log += Forward;
    }

    public void Dispose() => CudaDiagnostics.Log -= Forward;

    private void Forward(string text) => Log.Diagnostic(logger, text);
}
