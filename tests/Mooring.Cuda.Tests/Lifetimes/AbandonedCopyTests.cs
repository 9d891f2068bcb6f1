namespace Mooring.Cuda.Tests;

/// <summary>After a wait is given up, nothing may write to the memory that the copy was meant for.</summary>
public sealed class AbandonedCopyTests : InstanceTest
{
    private const int Guard = 0x5AFE5AFE;

    [Fact]
    public void ACancelledCopyNeverWritesToItsDestination() => Prove("cancelled", TestHost.Count(200, 8000), (source, destination) =>
    {
        using var cancellation = new CancellationTokenSource();
        Task copy = source.CopyToAsync(destination, cancellation.Token);
        cancellation.Cancel();
        return Task.WaitAny(copy) == 0 && copy.IsCanceled;
    });

    [Fact]
    public void AnInterruptedCopyNeverWritesToItsDestination() =>
        Prove("interrupted", TestHost.Count(30, 2000), (source, destination) => Disturb<ThreadInterruptedException>(source, destination, thread => thread.Interrupt()));

#if !NET
    [Fact]
    public void AnAbortedCopyNeverWritesToItsDestination() =>
        Prove("aborted", TestHost.Count(30, 500), (source, destination) => Disturb<ThreadAbortException>(source, destination, thread => thread.Abort()));
#endif

    [Fact]
    public async Task CancellingEndsTheWaitAndNotTheWork()
    {
        var work = new Work(Gpu);
        DeviceBuffer<int> values = Gpu.Upload(Work.Ramp(100));
        work.Sleep(200);
        work.Add(values, values, 5);
        using var cancellation = new CancellationTokenSource();
        Task wait = Gpu.SynchronizeAsync(cancellation.Token);
        cancellation.Cancel();

        Assert.Equal(cancellation.Token, (await Assert.ThrowsAnyAsync<OperationCanceledException>(() => wait)).CancellationToken);
        Assert.Equal(Work.Ramp(100, 5), values.ToArray());
    }

    private static bool Disturb<TException>(DeviceBuffer<int> source, int[] destination, Action<Thread> disturb)
        where TException : Exception
    {
        bool abandoned = false;
        bool started = false;
        var thread = new Thread(() =>
        {
            try
            {
                Volatile.Write(ref started, true);
                source.CopyTo(destination);
            }
            catch (TException)
            {
                abandoned = true;
            }
        });
        thread.Start();
        SpinWait.SpinUntil(() => Volatile.Read(ref started));
        Thread.Sleep(1);
        disturb(thread);
        thread.Join();
        return abandoned;
    }

    // A copy counts only if the kernel ahead of it was still running once it had been abandoned.
    private void Prove(string how, int wanted, Func<DeviceBuffer<int>, int[], bool> abandonCopy)
    {
        int[] lengths = [1, 1000, 70_000, 1_200_000];
        var work = new Work(Gpu);
        DeviceBuffer<int>[] sources = [.. lengths.Select(length => Gpu.Upload(Work.Ramp(length)))];
        int proven = 0;
        for (int batch = 0; proven < wanted; batch++)
        {
            Assert.True(batch < 100 + (wanted / 10), $"only {proven} copies were {how} in flight");
            work.Sleep(250);
            using CudaEvent kernelEnded = Gpu.RecordEvent();
            var destinations = new List<int[]>();
            for (int i = 0; proven < wanted && !kernelEnded.IsComplete; i++)
            {
                DeviceBuffer<int> source = sources[i < sources.Length ? i : i % 2];
                int[] destination = new int[source.Length];
                bool abandoned = abandonCopy(source, destination);
                proven += abandoned && !kernelEnded.IsComplete ? 1 : 0;
                for (int at = 0; at < destination.Length; at++)
                {
                    destination[at] = Guard;
                }

                destinations.Add(destination);
            }

            // Later copies reuse the staging memory of the abandoned ones.
            Assert.All(sources, source => Assert.Equal(Work.Ramp((int)source.Length), source.ToArray()));
            Assert.All(destinations, destination => Assert.True(Array.TrueForAll(destination, value => value == Guard), "the guard pattern changed"));
        }

        TestHost.Report($"{proven} copies {how} in flight, and no guard pattern changed");
    }
}
