using System.Collections.Concurrent;

namespace Mooring.Cuda.Tests;

/// <summary>Listens to <see cref="CudaDiagnostics.Log"/> until it is disposed.</summary>
internal sealed class LogWatch : IDisposable
{
    private readonly ConcurrentQueue<string> messages = new();
    private readonly Action<string> handlers;

    public LogWatch(Action<string>? also = null) => CudaDiagnostics.Log += handlers = messages.Enqueue + also;

    public string[] With(string phrase) => [.. messages.Where(message => message.Contains(phrase))];

    public string Single(string phrase) => Assert.Single(With(phrase));

    public void Dispose() => CudaDiagnostics.Log -= handlers;
}
