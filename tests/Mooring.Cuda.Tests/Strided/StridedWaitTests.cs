namespace Mooring.Cuda.Tests;

/// <summary>What <c>CopyAsync</c> waits for. Each obstacle stays until the call has ended, or for far longer than it takes.</summary>
public sealed class StridedWaitTests : InstanceTest
{
    private static readonly StridedLayout Upright = StridedLayout.Of2D<int>(2, 2);
    private static readonly StridedLayout BottomUp = StridedLayout.Of2D<int>(2, 2, -8);
    private static readonly TimeSpan Patience = TimeSpan.FromSeconds(10);

    [Fact]
    [EmulatorOnly("holds the device's kernels")]
    public void ATokenEndsTheWaitForMooringsKernels()
    {
        using var emulator = new Emulator();
        (var work, DeviceBuffer<int> source, DeviceBuffer<int> target) = (new Work(Gpu), Gpu.Upload([1, 2, 3, 4]), Gpu.Allocate<int>(4));
        Gpu.Synchronize();
        Gpu.Device.Trim();
        emulator.HoldCompute();
        work.Sleep(1);
        IsCancelledBefore(emulator.Resume, Upright.Over(source), BottomUp.Over(target));
        Assert.Equal(new int[4], target.ToArray());
    }

    [Fact]
    [EmulatorOnly("holds the device's copies")]
    public void ATokenEndsTheWaitForAPinnedBuffersTransfer()
    {
        using var emulator = new Emulator();
        (DeviceBuffer<int> buffer, PinnedBuffer<int> source, PinnedBuffer<int> target) = (Gpu.Upload([1, 2, 3, 4]), Gpu.AllocatePinned<int>(4), Gpu.AllocatePinned<int>(4));
        Gpu.Synchronize();
        emulator.HoldCopies();
        buffer.CopyTo(source);
        IsCancelledBefore(emulator.Resume, Upright.Over(source), Upright.Over(target));
        Assert.Equal(new int[4], target.ToArray());
    }

    [Fact]
    public unsafe void ATokenEndsTheWaitForAnotherThreadsAccess()
    {
        (DeviceBuffer<int> source, PinnedBuffer<int> target) = (Gpu.Upload([1, 2, 3, 4]), Gpu.AllocatePinned<int>(4));
        Task? copy = null;
        target.AccessPointer((_, _) => copy = Begin(Upright.Over(source), Upright.Over(target)));
        Assert.True(copy is { IsCanceled: true });
        Assert.Equal(new int[4], target.ToArray());
    }

    [Fact]
    [EmulatorOnly("holds the device's kernels")]
    public void ACopyBetweenPinnedBuffersWaitsForNoKernel()
    {
        using var emulator = new Emulator();
        (var work, PinnedBuffer<int> source, PinnedBuffer<int> target) = (new Work(Gpu), Gpu.AllocatePinned<int>(4), Gpu.AllocatePinned<int>(4));
        source.CopyFrom([1, 2, 3, 4]);
        emulator.HoldCompute();
        work.Sleep(1);
        TaskStatus status = Gpu.CopyAsync(Upright.Over(source), BottomUp.Over(target)).Status;
        emulator.Resume();
        Assert.Equal(TaskStatus.RanToCompletion, status);
        Assert.Equal([3, 4, 1, 2], target.ToArray());
    }

    private void IsCancelledBefore(Action resume, StridedView source, StridedView destination)
    {
        Task? copy = Begin(source, destination);
        resume();
        Assert.True(copy is { IsCanceled: true });
    }

    // Makes the call on another thread, and cancels it soon after. Gives null if it still blocks.
    private Task? Begin(StridedView source, StridedView destination)
    {
        using var cancellation = new CancellationTokenSource();
        CancellationToken token = cancellation.Token;
        Task<Task> call = Task.Factory.StartNew(() => Gpu.CopyAsync(source, destination, token), CancellationToken.None, TaskCreationOptions.LongRunning, TaskScheduler.Default);
        Thread.Sleep(100);
        cancellation.Cancel();
        return call.Wait(Patience) ? call.Result : null;
    }
}
