namespace Mooring.Cuda.Tests;

/// <summary>Keeps the thread pool from adding threads beyond one for each core, until this is disposed. For an isolated test.</summary>
public sealed class SmallThreadPool : IDisposable
{
    private readonly TaskCompletionSource<bool> end = new();
    private readonly int workers, mostWorkers, mostPorts;
    private int blocked;

    public SmallThreadPool()
    {
        ThreadPool.GetMaxThreads(out mostWorkers, out mostPorts);
        ThreadPool.GetMinThreads(out int fewest, out _);
        workers = Math.Max(fewest, Environment.ProcessorCount);
        Assert.True(ThreadPool.SetMaxThreads(workers, mostPorts), "the pool takes a limit");
    }

    /// <summary>Blocks every one of the threads.</summary>
    public void Starve()
    {
        for (int i = 0; i < workers; i++)
        {
            ThreadPool.QueueUserWorkItem(_ =>
            {
                Interlocked.Increment(ref blocked);
                end.Task.Wait();
            });
        }

        TestHost.Eventually(() => Volatile.Read(ref blocked) == workers, "the pool's threads are all blocked");
    }

    public void Dispose()
    {
        end.SetResult(true);
        ThreadPool.SetMaxThreads(mostWorkers, mostPorts);
    }
}
