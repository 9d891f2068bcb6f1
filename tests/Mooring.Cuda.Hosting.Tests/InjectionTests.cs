using Microsoft.Extensions.Diagnostics.HealthChecks;

namespace Mooring.Cuda.Hosting.Tests;

public sealed class InjectionTests
{
    [Fact]
    public static void OneInstanceIsOpenFromTheStartUntilTheHostIsDisposed()
    {
        long before = CudaDiagnostics.Snapshot().LiveInstances;
        CudaInstance gpu;
        using (var app = new App(add: services => services.AddMooring().AddMooring()))
        {
            Assert.Equal(before + 1, CudaDiagnostics.Snapshot().LiveInstances);
            gpu = Assert.Single(app.Services.GetServices<CudaInstance>());
            Assert.Equal("mooring", Assert.Single(app.Report().Entries.Keys));
            Assert.Equal([3, 1, 4], gpu.Upload(new[] { 3, 1, 4 }).ToArray());
        }

        Assert.Throws<ObjectDisposedException>(gpu.Synchronize);
    }

    [Fact]
    public static void EachScopeHasAStreamThatEndsWithIt()
    {
        using var app = new App();
        using IServiceScope first = app.Services.CreateScope(), second = app.Services.CreateScope();
        CudaStream ended = first.ServiceProvider.GetRequiredService<CudaStream>(), going = second.ServiceProvider.GetRequiredService<CudaStream>();
        Assert.Same(ended, first.ServiceProvider.GetRequiredService<CudaStream>());

        first.Dispose();

        Assert.Throws<ObjectDisposedException>(ended.Synchronize);
        Assert.Equal([2, 7], app.Gpu.Upload(new[] { 2, 7 }, going).ToArray(going));
    }

    [Fact]
    public static void AContainerWithNoHostOrConfigurationGivesAnInstance()
    {
        using ServiceProvider services = new ServiceCollection().AddMooring(options => options.Device = CudaDevice.Emulator).BuildServiceProvider();

        Assert.Same(CudaDevice.Emulator, services.GetRequiredService<CudaInstance>().Device);
    }

    [Fact]
    [EmulatorOnly("faults")]
    public static void AKeyedInstanceHasItsOwnOptionsStreamsWorkerAndHealth()
    {
        using var app = new App(
            """{ "MemoryLimit": 1048576, "Worker": {}, "Instances": { "Risky": { "Worker": {} } } }""", services => services.AddKeyedMooring("risky").AddMooring());
        using IServiceScope scope = app.Services.CreateScope();
        CudaInstance risky = app.Services.GetRequiredKeyedService<CudaInstance>("risky");
        int? worker = app.Gpu.WorkerProcessId;
        Assert.Same(risky, scope.ServiceProvider.GetRequiredKeyedService<CudaStream>("risky").Instance);
        Assert.Same(app.Gpu, scope.ServiceProvider.GetRequiredService<CudaStream>().Instance);
        Assert.Equal(2 << 20, risky.Allocate<byte>(2 << 20).Length);

        Mishaps.Fault(risky);

        Assert.Contains("mooring:risky has recovered", app.Log.Await("Recovered").Text);
        Assert.Equal(worker!.Value, app.Gpu.WorkerProcessId);
        risky.Dispose();
        app.Reaches(HealthStatus.Unhealthy, "disposed", "mooring:risky");
        app.Reaches(HealthStatus.Healthy, CudaDevice.Default.Name);
    }

    [Theory]
    [InlineData("")]
    [InlineData("a:b")]
    public static void AKeyThatNamesNoSectionIsRefused(string key) =>
        Assert.Equal("key", Assert.Throws<ArgumentException>(() => new ServiceCollection().AddKeyedMooring(key)).ParamName);
}
