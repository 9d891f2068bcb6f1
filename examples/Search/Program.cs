// Serves concurrent top-10 searches over half-precision embeddings, cancels some, and checks the answers.

using System.Diagnostics;
using Mooring.Cuda;
using Mooring.Examples;

if (args is not ([] or ["--small"]))
{
    Console.Error.WriteLine("usage: Search [--small]");
    return 2;
}

try
{
    CudaDevice device = ExampleDevice.Choose();
    var (count, dimensions, requests) = args is [] && !device.IsEmulator ? (1_000_000, 768, 1000) : (2000, 128, 24);
    Console.WriteLine($"Searching {count} vectors of {dimensions} on {device.Name}.");
    var corpus = new Corpus(count, dimensions);
    int[] targets = [.. Enumerable.Range(0, requests).Select(request => (int)((count - 1L) * request / (requests - 1)))];
    Float16[][] queries = [.. targets.Select(corpus.QueryNear)];

    var clock = Stopwatch.StartNew();
    using var index = new SearchIndex(device, corpus.Values, dimensions);
    await Task.WhenAll(queries.Take(4).Select(query => index.SearchAsync(query, CancellationToken.None)));
    Console.WriteLine($"The upload and the first requests took {clock.ElapsedMilliseconds} ms.");

    // Eight clients send requests one after another, and give up on every fifth as soon as it is sent.
    var answers = new Match[]?[requests];
    clock.Restart();
    await Parallel.ForAsync(0, requests, new ParallelOptions { MaxDegreeOfParallelism = 8 }, async (request, _) =>
    {
        using var patience = new CancellationTokenSource();
        Task<Match[]> search = index.SearchAsync(queries[request], patience.Token);
        if (request % 5 == 1)
        {
            await patience.CancelAsync();
        }

        try
        {
            answers[request] = await search;
        }
        catch (OperationCanceledException) when (patience.IsCancellationRequested)
        {
        }
    });
    int[] served = [.. Enumerable.Range(0, requests).Where(request => answers[request] is not null)];
    Console.WriteLine($"{served.Length} requests were answered and {requests - served.Length} cancelled in {clock.ElapsedMilliseconds} ms.");

    int[] sample = [.. served.Where((_, at) => at % (served.Length / 16) == 0)];
    int found = served.Count(request => answers[request]![0].Index == targets[request]);
    int exact = corpus.Check([.. sample.Select(request => queries[request])], [.. sample.Select(request => answers[request]!)]).Count(right => right);
    Console.WriteLine($"{found} of {served.Length} put the query's own vector first, and {exact} of {sample.Length} agree with a full scan on the CPU.");
    return found == served.Length && exact == sample.Length ? 0 : 1;
}
catch (CudaException error)
{
    Console.Error.WriteLine(error.Message);
    return 2;
}
