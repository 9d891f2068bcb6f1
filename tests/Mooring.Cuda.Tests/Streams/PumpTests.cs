namespace Mooring.Cuda.Tests;

[EmulatorOnly("holds work back")]
public sealed class PumpTests : InstanceTest
{
    private const int Pending = 10_000;

    [Fact]
    public async Task AnAwaitEndsFromTheMiddleOfThousandsThatDoNot()
    {
        using CudaInstance other = CudaInstance.Open(CudaDevice.Emulated(1));
        using Emulator held = new(), released = new(1);
        Task[] before = Park(Gpu, held, Pending / 10), middle = Park(other, released, 300), after = Park(Gpu, held, Pending / 10);
        released.Resume();
        await Task.WhenAll(middle);
        Assert.False(before.Concat(after).Any(wait => wait.IsCompleted));
        held.Resume();
        await Task.WhenAll(before.Concat(after));
    }

#if NET
    [Fact]
    [Isolated]
    public async Task WhatAnAwaitCostsDoesNotGrowWithThoseThatArePending()
    {
        const int Rounds = 100;
        using var held = new Emulator();
        Task[] parked = Park(Gpu, held, Pending);
        long before = GC.GetTotalAllocatedBytes(precise: true);
        for (int round = 0; round < Rounds; round++)
        {
            // No operation has this id, so it counts as released.
            await Lifetime.Pump.Watch(0).Task;
        }

        // A round that listed every waiter would take eight bytes for each.
        Assert.InRange((GC.GetTotalAllocatedBytes(precise: true) - before) / Rounds, 0, Pending);
        held.Resume();
        await Task.WhenAll(parked);
    }
#endif

    private static Task[] Park(CudaInstance gpu, Emulator emulator, int count)
    {
        DeviceBuffer<int> buffer = gpu.Allocate<int>(1);
        emulator.HoldCompute();
        buffer.Clear();
        CudaEvent end = gpu.RecordEvent();
        return [.. Enumerable.Range(0, count).Select(_ => end.SynchronizeAsync())];
    }
}
