// A web service that outlives its bad requests. Start it with `dotnet run --project examples/Service`, and then:
//
//   curl localhost:5000/embed --json '{"tokens": [1, 2, 3]}'                            an answer
//   curl localhost:5000/embed --json '{"tokens": [2000000000]}'                         the kernel faults
//   curl localhost:5000/embed --json '{"tokens": [1], "pauseMilliseconds": 5000}'       it runs over the time limit
//   curl localhost:5000/health

using Mooring.Cuda;
using Mooring.Cuda.Hosting;
using Mooring.Examples;

WebApplicationBuilder builder = WebApplication.CreateBuilder(args);
builder.Services.AddMooring(options => options.Device ??= ExampleDevice.Choose());
builder.Services.AddSingleton<Model>().AddSingleton<Retrier>();

WebApplication app = builder.Build();
app.MapHealthChecks("/health");
app.MapPost("/embed", Embed);

// Loads the model before the first request.
app.Services.GetRequiredService<Model>();
app.Run();

static async Task<IResult> Embed(Question question, Model model, Retrier retrier, CancellationToken aborted)
{
    if (question is not { Tokens.Length: > 0 and <= 4096, PauseMilliseconds: >= 0 and <= 10_000 })
    {
        return Results.Problem("Expected 1 to 4096 tokens, and a pause of 0 to 10000 ms.", statusCode: StatusCodes.Status400BadRequest);
    }

    try
    {
        (float[] vector, bool retried) = await retrier.RunAsync(() => model.EmbedAsync(question.Tokens, question.PauseMilliseconds), aborted);
        return Results.Ok(new Answer(vector, retried));
    }
    catch (CudaDeviceFaultedException fault) when (fault.Recovered)
    {
        // The fault's own message names kernels and files. The log has it, and the client has no need of it.
        string detail = fault.TimedOut ? "The request did not finish within the time limit." : "The request made a kernel fault.";
        return Results.Problem(detail, statusCode: StatusCodes.Status422UnprocessableEntity);
    }
    catch (CudaDeviceFaultedException)
    {
        return Results.Problem("The device can do no work.", statusCode: StatusCodes.Status503ServiceUnavailable);
    }
}

internal sealed record Question(int[] Tokens, int PauseMilliseconds = 0);

internal sealed record Answer(float[] Vector, bool Retried);
