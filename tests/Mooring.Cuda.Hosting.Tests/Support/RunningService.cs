using System.Collections.Concurrent;
using System.Diagnostics;
using System.Net;
using System.Net.Http.Json;
using System.Text.Json;
using System.Text.RegularExpressions;

namespace Mooring.Cuda.Hosting.Tests;

/// <summary>The example service in a process of its own, on a free loopback port. <c>MOORING_TEST_SERVICE</c> names another build of it.</summary>
internal sealed class RunningService : IDisposable
{
    private readonly ConcurrentQueue<string> lines = new();
    private readonly HttpClient client = new(new SocketsHttpHandler { UseProxy = false });

    public RunningService(params string[] arguments)
    {
        string assembly = Environment.GetEnvironmentVariable("MOORING_TEST_SERVICE") ?? Path.Combine(TestHost.Folder, "Service.dll");
        Process = Process.Start(new ProcessStartInfo(Environment.ProcessPath!, [assembly, "--urls", "http://127.0.0.1:0", .. arguments])
        {
            WorkingDirectory = Path.GetDirectoryName(assembly),
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        })!;
        Process.OutputDataReceived += (_, line) => lines.Enqueue(line.Data ?? "");
        Process.ErrorDataReceived += (_, line) => lines.Enqueue(line.Data ?? "");
        Process.BeginOutputReadLine();
        Process.BeginErrorReadLine();
        try
        {
            Match Address() => Regex.Match(Output, @"Now listening on: (http://127\.0\.0\.1:\d+)");
            TestHost.Eventually(() => Process.HasExited || Address().Success, "the service listens");
            Assert.True(Address().Success, $"the service did not start:\n{Output}");
            client.BaseAddress = new Uri(Address().Groups[1].Value);
        }
        catch
        {
            Dispose();
            throw;
        }
    }

    public Process Process { get; }

    public string Output => string.Join("\n", lines);

    public void AwaitOutput(string part) => TestHost.Eventually(() => Output.Contains(part), $"the service logs \"{part}\"");

    public async Task<(HttpStatusCode Status, JsonElement Body)> EmbedAsync(int[]? tokens, int pauseMilliseconds = 0)
    {
        using HttpResponseMessage response = await client.PostAsJsonAsync("/embed", new { tokens, pauseMilliseconds });
        string body = await response.Content.ReadAsStringAsync();
        Assert.True(body.Length > 0, $"{response.StatusCode} with no body:\n{Output}");
        return (response.StatusCode, JsonSerializer.Deserialize<JsonElement>(body));
    }

    /// <summary>The health endpoint's text. It fails on anything but 200.</summary>
    public Task<string> HealthAsync() => client.GetStringAsync("/health");

    public void Dispose()
    {
        client.Dispose();
        Process.Kill();
        Process.WaitForExit();
        Process.Dispose();
    }
}
