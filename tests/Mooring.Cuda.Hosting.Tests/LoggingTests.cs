using Microsoft.Extensions.Logging;

namespace Mooring.Cuda.Hosting.Tests;

public sealed class LoggingTests
{
    [Fact]
    [EmulatorOnly("faults")]
    public static void AFaultThatNobodyWaitsForIsLoggedWithItsCauseAndItsRecovery()
    {
        using var app = new App(App.WithWorker);

        Mishaps.Fault(app.Gpu);

        LogRecorder.Entry[] entries = [.. new[] { "Opened", "Diagnostic", "WorkerEnded", "Recovered" }.Select(app.Log.Await)];
        Assert.Equal(
            [(1, LogLevel.Information), (2, LogLevel.Warning), (3, LogLevel.Error), (4, LogLevel.Information)],
            entries.Select(entry => (entry.Event.Id, entry.Level)).ToArray());
        Assert.Contains(CudaDevice.Default.Name, entries[0].Text);
        Assert.Contains("Unfinished launches: stray.", entries[1].Text);
        Assert.Contains($"process {app.Gpu.WorkerProcessId}.", entries[3].Text);
        app.Report();
        Assert.All(entries, entry => Assert.Single(app.Log.Named(entry.Event.Name!)));
    }

    [Fact]
    public static void AHostHearsEachMessageOnceUntilItIsDisposed()
    {
        using var staying = new App(add: services => services.AddMooring().AddKeyedMooring("second"));
        LogRecorder first = LeakIn<int>(), second = LeakIn<float>();

        Assert.Contains("DeviceBuffer<Int32>", Assert.Single(first.Named("Diagnostic")).Text);
        Assert.Contains("DeviceBuffer<Single>", Assert.Single(second.Named("Diagnostic")).Text);
        Assert.Equal(2, staying.Log.Named("Diagnostic").Length);
    }

    /// <summary>Runs a host that leaves a buffer undisposed, which its instance reports as it closes.</summary>
    private static LogRecorder LeakIn<T>()
        where T : unmanaged
    {
        var app = new App("""{ "ReportLeaks": true }""");
        DeviceBuffer<T> leaked = app.Gpu.Allocate<T>(1);
        app.Dispose();
        GC.KeepAlive(leaked);
        return app.Log;
    }
}
