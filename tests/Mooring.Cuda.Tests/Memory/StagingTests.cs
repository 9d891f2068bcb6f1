namespace Mooring.Cuda.Tests;

/// <summary>Asynchronous downloads that nobody has finished yet must not keep blocking copies from their staging memory.</summary>
[Isolated]
public sealed class StagingTests : InstanceTest
{
    private const int Count = (3 << 20) / sizeof(int);
    private readonly int[] expected = Work.Ramp(Count);

    [Fact]
    public void ManyTasksThatMixBlockingAndAsynchronousDownloadsAllEnd()
    {
        DeviceBuffer<int> buffer = Gpu.Upload(expected);
        var work = new Work(Gpu);

        // A pool that may grow would hide a deadlock, by adding threads until it is gone.
        using var pool = new SmallThreadPool();

        // The delay keeps the first downloads from ending within their calls.
        work.Sleep(200);
        Task[] tasks = [.. Enumerable.Range(0, 32 * Math.Min(Environment.ProcessorCount, 16)).Select(_ => Task.Run(async () =>
        {
            int[] host = new int[Count];
            Task download = buffer.CopyToAsync(host);
            buffer.CopyTo(host);
            await download;
            Assert.True(expected.SequenceEqual(host), "the values arrive");
        }))];
        OwnThread.Join(Task.WhenAll(tasks), "the tasks end");
    }

    [Fact]
    public void BlockingCopiesEndWhileTheThreadPoolIsStarved()
    {
        DeviceBuffer<int> buffer = Gpu.Upload(expected), other = Gpu.Allocate<int>(Count);
        var work = new Work(Gpu);
        int[][] hosts = [.. Enumerable.Range(0, 64).Select(_ => new int[Count])];
        var downloads = new List<Task>();
        using (var pool = new SmallThreadPool())
        {
            pool.Starve();
            OwnThread.Run(
                () =>
                {
                    foreach (int[] host in hosts)
                    {
                        work.Sleep(10);
                        downloads.Add(buffer.CopyToAsync(host));
                        other.CopyFrom(expected);
                        Assert.True(expected.SequenceEqual(other.ToArray()), "the blocking copies' values arrive");
                    }
                },
                "the blocking copies end");
        }

        OwnThread.Join(Task.WhenAll(downloads), "the downloads end once the pool runs");
        Assert.All(hosts, host => Assert.True(expected.SequenceEqual(host), "the downloads' values arrive"));
    }
}
