using Microsoft.Extensions.Diagnostics.HealthChecks;
using Microsoft.Extensions.Logging;

namespace Mooring.Cuda.Hosting.Tests;

public sealed class HealthTests
{
    [Theory]
    [InlineData("{}")]
    [InlineData(App.WithWorker)]
    [Isolated]
    [EmulatorOnly("leaves a kernel running")]
    public static void TheCheckAnswersWhileAKernelRuns(string settings)
    {
        using var app = new App(settings);
        Kernel forever = app.Gpu.Compile("__global__ void forever(volatile int* flag) { while (!*flag) __nanosleep(1000000); }").GetKernel("forever");
        forever.Launch(new LaunchShape(1, 1), app.Gpu.Allocate<int>(1));
        CudaEvent after = app.Gpu.RecordEvent();

        app.Reaches(HealthStatus.Healthy, CudaDevice.Default.Name);

        Assert.False(after.IsComplete);
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("faults")]
    public static void AFaultWithoutAWorkerIsUnhealthyForGoodAndLoggedOnce()
    {
        using var app = new App();

        Mishaps.Fault(app.Gpu);

        Assert.Equal((LogLevel.Critical, 5), app.Log.Await("Unusable") is var entry ? (entry.Level, entry.Event.Id) : default);
        Assert.Contains("stray", app.Log.Await("Diagnostic").Text);
        app.Reaches(HealthStatus.Unhealthy, "Restart the process");
        app.Reaches(HealthStatus.Unhealthy, "Restart the process");
        Assert.Single(app.Log.Named("Unusable"));
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("kills a worker")]
    public static void ItIsDegradedForAsLongAsTheWorkerIsBeingReplaced()
    {
        Skip.Unless(OperatingSystem.IsLinux(), "stops a process with a signal");
        using var app = new App("""{ "Worker": { "Standby": true } }""");
        DeviceBuffer<int> kept = app.Gpu.Upload(new[] { 1, 2, 3 }).ToReadOnly();
        int worker = app.Gpu.WorkerProcessId!.Value;
        int[] others = [];
        TestHost.Eventually(() => (others = [.. Mishaps.ChildrenOf(Environment.ProcessId).Except([worker])]).Length == 1, "the standby has started");

        Mishaps.Signal(others[0], "STOP");
        try
        {
            Mishaps.Kill(worker);
            app.Reaches(HealthStatus.Degraded, "being replaced");
            Assert.Empty(app.Log.Named("Recovered"));
        }
        finally
        {
            Mishaps.Signal(others[0], "CONT");
        }

        app.Reaches(HealthStatus.Healthy, CudaDevice.Default.Name);
        Assert.Equal([1, 2, 3], kept.ToArray());
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("kills workers")]
    public static void ItIsUnhealthyWhileNoWorkerCanStartAndHealthyOnceOneHas()
    {
        Skip.Unless(OperatingSystem.IsLinux(), "finds its workers in /proc");
        using var app = new App(App.WithWorker);

        TestHost.Eventually(
            () =>
            {
                Array.ForEach(Mishaps.ChildrenOf(Environment.ProcessId), Mishaps.Kill);
                return app.Report().Status == HealthStatus.Unhealthy;
            },
            "Mooring finds that its workers do not last");

        Assert.Contains("No worker can start", app.Log.Await("Unusable").Text);
        app.Reaches(HealthStatus.Healthy, CudaDevice.Default.Name);
        Assert.Equal([1, 2, 3], app.Gpu.Upload(new[] { 1, 2, 3 }).ToArray());
    }

    [Fact]
    [EmulatorOnly("kills a worker")]
    public static void ALookThatIsHeldUpGivesDegradedAndOneThatThrowsDoesNotStopTheHost()
    {
        using var app = new App(App.WithWorker);
        var release = new TaskCompletionSource();
        app.Log.OnEntry = entry =>
        {
            if (entry.Event.Name == "Recovered" && !release.Task.IsCompleted)
            {
                release.Task.Wait();
                throw new IOException("The log's disk is full.");
            }
        };

        Mishaps.Kill(app.Gpu.WorkerProcessId!.Value);
        app.Log.Await("Recovered");
        HealthReportEntry held = app.Report().Entries["mooring"];
        release.SetResult();

        Assert.Equal((HealthStatus.Degraded, "The device's state could not be read in time."), (held.Status, held.Description));
        Mishaps.Kill(app.Gpu.WorkerProcessId!.Value);
        TestHost.Eventually(() => app.Log.Named("Recovered").Length == 2, "the next recovery is logged with no health check");
    }
}
