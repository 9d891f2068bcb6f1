using System.Collections.Concurrent;
using Microsoft.Extensions.Logging;
using Microsoft.Extensions.Logging.Abstractions;

namespace Mooring.Cuda.Hosting.Tests;

/// <summary>Keeps what a host logs in Mooring's category, also after it has been disposed.</summary>
internal sealed class LogRecorder : ILoggerProvider, ILogger
{
    private readonly ConcurrentQueue<Entry> entries = new();

    /// <summary>Runs on the logging thread, after an entry has been kept.</summary>
    public Action<Entry>? OnEntry { get; set; }

    public Entry[] Named(string name) => [.. entries.Where(entry => entry.Event.Name == name)];

    /// <summary>Waits for the first entry of an event.</summary>
    public Entry Await(string name)
    {
        TestHost.Eventually(() => Named(name).Length > 0, $"{name} is logged");
        return Named(name)[0];
    }

    public ILogger CreateLogger(string categoryName) => categoryName == "Mooring.Cuda" ? this : NullLogger.Instance;

    public IDisposable? BeginScope<TState>(TState state)
        where TState : notnull => null;

    public bool IsEnabled(LogLevel logLevel) => true;

    public void Log<TState>(LogLevel logLevel, EventId eventId, TState state, Exception? exception, Func<TState, Exception?, string> formatter)
    {
        var entry = new Entry(logLevel, eventId, formatter(state, exception));
        entries.Enqueue(entry);
        OnEntry?.Invoke(entry);
    }

    public void Dispose()
    {
    }

    public sealed record Entry(LogLevel Level, EventId Event, string Text);
}
