namespace Mooring.Cuda.Tests;

/// <summary>The host and the device take turns with a pinned buffer, and neither can keep the other out.</summary>
public sealed unsafe class PinnedTurnTests : InstanceTest
{
    private const int Threads = 4, Attempts = 5;

    // A fair wait takes a turn or two of each thread. The rest is for a waiter that the system leaves unscheduled.
    private const int MostTurns = 2000;

    private readonly PinnedBuffer<int> pinned;
    private readonly DeviceBuffer<int> device;
    private int turns;

    public PinnedTurnTests() => (pinned, device) = (Gpu.AllocatePinned<int>(4), Gpu.Upload(Work.Ramp(4)));

    [Fact]
    public void ThreadsThatRepeatAnAccessDoNotStarveATransfer()
    {
        // Each stays until another has come in, so that left to themselves they never leave the buffer free.
        void Access() => pinned.AccessPointer((_, _) =>
        {
            int own = Interlocked.Increment(ref turns);
            Thread.Sleep(5);
            for (int naps = 0; naps < 50 && Volatile.Read(ref turns) == own; naps++)
            {
                Thread.Sleep(1);
            }
        });

        RequireFair(Access, () => device.CopyTo(pinned));
        Assert.Equal(Work.Ramp(4), pinned.ToArray());
    }

    [Fact]
    public void ThreadsThatRepeatATransferDoNotStarveAnAccess()
    {
        var work = new Work(Gpu);
        void Transfer()
        {
            work.Sleep(2);
            device.CopyTo(pinned);
            Interlocked.Increment(ref turns);
            using CudaEvent end = Gpu.RecordEvent();
            end.Synchronize();
        }

        RequireFair(Transfer, () => Assert.Equal(Work.Ramp(4), pinned.ToArray()));
    }

    [Fact]
    public void AnAccessInsideAnAccessDoesNotWaitForATransferThatWaitsForIt()
    {
        Task? transfer = null;
        OwnThread.Run(
            () => pinned.AccessPointer((_, _) =>
            {
                transfer = OwnThread.Start(() => device.CopyTo(pinned));
                Assert.False(transfer.Wait(200), "the transfer waits for the access");
                Assert.Equal(new int[4], pinned.ToArray());
            }),
            "the inner access ends");
        OwnThread.Join(transfer!, "the transfer ends");
        Assert.Equal(Work.Ramp(4), pinned.ToArray());
    }

    private void RequireFair(Action repeated, Action waiter)
    {
        bool done = false;
        Task[] threads = [.. Enumerable.Range(0, Threads).Select(_ => OwnThread.Start(() =>
        {
            while (!Volatile.Read(ref done) && Volatile.Read(ref turns) < MostTurns)
            {
                repeated();
            }
        }))];
        try
        {
            for (int attempt = 0; attempt < Attempts; attempt++)
            {
                int next = Math.Min(Volatile.Read(ref turns) + (2 * Threads), MostTurns);
                TestHost.Eventually(() => Volatile.Read(ref turns) >= next, "the threads take turns");
                waiter();
            }

            Assert.InRange(Volatile.Read(ref turns), 0, MostTurns - 1);
        }
        finally
        {
            Volatile.Write(ref done, true);
            OwnThread.Join(Task.WhenAll(threads), "the threads end");
        }
    }
}
