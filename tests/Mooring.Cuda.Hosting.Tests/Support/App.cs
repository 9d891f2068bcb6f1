using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.Diagnostics.HealthChecks;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

namespace Mooring.Cuda.Hosting.Tests;

/// <summary>A started host with no web server, as a worker service has.</summary>
internal sealed class App : IDisposable
{
    public const string WithWorker = """{ "Worker": { "Enabled": true } }""";

    private readonly IHost host;

    /// <param name="settings">The JSON of the section <c>Mooring</c>.</param>
    /// <param name="add">What to call in place of <c>AddMooring()</c>.</param>
    public App(string settings = "{}", Action<IServiceCollection>? add = null)
    {
        HostApplicationBuilder builder = Host.CreateEmptyApplicationBuilder(null);
        builder.Configuration.AddJsonStream(new MemoryStream(System.Text.Encoding.UTF8.GetBytes($$"""{ "Mooring": {{settings}} }""")));
        builder.Logging.AddProvider(Log);
        builder.ConfigureContainer(new DefaultServiceProviderFactory(new() { ValidateOnBuild = true, ValidateScopes = true }));
        (add ?? (services => services.AddMooring()))(builder.Services);
        host = builder.Build();
        try
        {
            host.Start();
        }
        catch
        {
            host.Dispose();
            throw;
        }
    }

    public LogRecorder Log { get; } = new();

    public IServiceProvider Services => host.Services;

    public CudaInstance Gpu => Services.GetRequiredService<CudaInstance>();

    public HealthReport Report() => Services.GetRequiredService<HealthCheckService>().CheckHealthAsync().GetAwaiter().GetResult();

    /// <summary>Waits for a state. Any one check may be degraded on a machine that is busy enough.</summary>
    public void Reaches(HealthStatus status, string description, string check = "mooring") => TestHost.Eventually(
        () => Report().Entries[check] is var entry && entry.Status == status && entry.Description!.Contains(description), $"{check} is {status}: {description}");

    public void Dispose()
    {
        host.StopAsync().GetAwaiter().GetResult();
        host.Dispose();
    }
}
