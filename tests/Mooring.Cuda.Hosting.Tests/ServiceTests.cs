using System.Net;
using System.Text.Json;

namespace Mooring.Cuda.Hosting.Tests;

/// <summary>examples/Service over HTTP. On a GPU these tests end a worker at most three times in all.</summary>
public sealed class ServiceTests
{
    private const int FarOutside = 2_000_000_000;

    // Far above the time limit, and it would still end by itself.
    private const int TooLong = 8000;

    [Fact]
    public static async Task ItAnswersAndRefusesMalformedRequestsAndShutsDown()
    {
        using var service = new RunningService();

        await AskAsync(service, [0, 999, 5, 5]);
        await RefusedAsync(service.EmbedAsync(null), HttpStatusCode.BadRequest, "tokens");
        await RefusedAsync(service.EmbedAsync([]), HttpStatusCode.BadRequest, "tokens");
        await RefusedAsync(service.EmbedAsync([1], 60_000), HttpStatusCode.BadRequest, "pause");
        BecomesHealthy(service);

        if (OperatingSystem.IsLinux())
        {
            int[] workers = [];
            TestHost.Eventually(() => (workers = Mishaps.ChildrenOf(service.Process.Id)).Length == 2, "there is a worker and a standby");
            Mishaps.Signal(service.Process.Id, "TERM");
            await service.Process.WaitForExitAsync();
            Assert.True(service.Process.ExitCode == 0 && !service.Output.Contains("fail:") && !service.Output.Contains("crit:"), service.Output);
            TestHost.Eventually(() => !workers.Any(Mishaps.Parents().ContainsKey), "the workers end with the service");
        }
    }

    [Fact]
    public static async Task AFaultingRequestFailsAndThoseBesideItGetTheirAnswers()
    {
        // With no limit, only the fault can end a worker.
        using var service = new RunningService("--Mooring:Worker:TimeLimit", "");

        await AmongGoodRequestsAsync(service, () => RefusedAsync(service.EmbedAsync([1, FarOutside]), HttpStatusCode.UnprocessableEntity, "kernel fault"));

        await ServesEveryWeightAsync(service);
        service.AwaitOutput("a kernel faulted");
        service.AwaitOutput("mooring has recovered");
    }

    [Fact]
    public static async Task ARequestOverTheTimeLimitFailsAndIsNotRepeatedIfItWasAlone()
    {
        using var service = new RunningService();

        await RefusedAsync(service.EmbedAsync([1], TooLong), HttpStatusCode.UnprocessableEntity, "time limit");

        await ServesEveryWeightAsync(service);
        service.AwaitOutput("time limit of 2000 ms");
        service.AwaitOutput("The worker of mooring has ended");
        Assert.Equal(1, service.Output.Split("The worker of mooring has ended").Length - 1);
    }

    [Fact]
    [EmulatorOnly("would end more workers")]
    public static async Task ARequestOverTheTimeLimitFailsAndThoseBesideItGetTheirAnswers()
    {
        using var service = new RunningService();

        await AmongGoodRequestsAsync(service, () => RefusedAsync(service.EmbedAsync([1], TooLong), HttpStatusCode.UnprocessableEntity, "time limit"));

        await ServesEveryWeightAsync(service);
    }

    /// <summary>
    /// Makes a bad request while three clients make good ones and a fourth asks for the health. On the emulator it goes on
    /// until a good request has lost its work and been run again, which is nearly always at the first try.
    /// </summary>
    private static async Task AmongGoodRequestsAsync(RunningService service, Func<Task> bad)
    {
        using var stop = new CancellationTokenSource();
        int answered = 0, retried = 0;
        async Task AskOnAsync(int seed)
        {
            for (var random = new Random(seed); !stop.IsCancellationRequested; Interlocked.Increment(ref answered))
            {
                int[] tokens = [.. Enumerable.Range(0, random.Next(1, 20)).Select(_ => random.Next(1000))];
                Interlocked.Add(ref retried, await AskAsync(service, tokens, pause: 40 + (seed * 15)) ? 1 : 0);
            }
        }

        async Task WatchAsync()
        {
            for (; !stop.IsCancellationRequested; await Task.Delay(20))
            {
                Assert.Contains(await service.HealthAsync(), ["Healthy", "Degraded"]);
            }
        }

        var clients = Task.WhenAll(AskOnAsync(0), AskOnAsync(1), AskOnAsync(2), WatchAsync());
        void AwaitAnswers()
        {
            int enough = Volatile.Read(ref answered) + 6;
            TestHost.Eventually(() => Volatile.Read(ref answered) >= enough, "good requests are answered");
        }

        int rounds = 0;
        try
        {
            AwaitAnswers();
            do
            {
                await bad();
                AwaitAnswers();
            }
            while (TestHost.OnEmulator && Volatile.Read(ref retried) == 0 && ++rounds < 20);
        }
        finally
        {
            stop.Cancel();
            await clients;
        }

        TestHost.Report($"{answered} good requests, of which {retried} were run again");
        Assert.True(retried > 0 || !TestHost.OnEmulator, "no good request was ever run again");
    }

    private static async Task ServesEveryWeightAsync(RunningService service)
    {
        await AskAsync(service, [.. Enumerable.Range(0, 1000)]);
        BecomesHealthy(service);
    }

    private static void BecomesHealthy(RunningService service) => TestHost.Eventually(() => service.HealthAsync().Result == "Healthy", "the service is healthy");

    /// <summary>Checks a good request's answer, and tells whether it was run again. The weights are eighths, so the sums are exact.</summary>
    private static async Task<bool> AskAsync(RunningService service, int[] tokens, int pause = 0)
    {
        (HttpStatusCode status, JsonElement body) = await service.EmbedAsync(tokens, pause);

        Assert.True(status == HttpStatusCode.OK, $"a good request got {body}:\n{service.Output}");
        IEnumerable<float> expected = Enumerable.Range(0, 32).Select(column => tokens.Sum(token => ((token * 32) + column) * 37 % 1009) / 8f);
        Assert.Equal(expected.ToArray(), body.GetProperty("vector").Deserialize<float[]>()!);
        return body.GetProperty("retried").GetBoolean();
    }

    private static async Task RefusedAsync(Task<(HttpStatusCode, JsonElement)> request, HttpStatusCode expected, string detail)
    {
        (HttpStatusCode status, JsonElement body) = await request;

        Assert.True(status == expected, $"expected {expected}, got {status}: {body}");
        Assert.Contains(detail, body.GetProperty("detail").GetString());
    }
}
