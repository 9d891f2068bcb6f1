namespace Mooring.Cuda.Tests;

public sealed class ExhaustionTests
{
    private const int Block = 1 << 20;

    [Fact]
    [EmulatorOnly("needs a device with little memory")]
    public void TenTimesTheDevicesMemoryCanBeAllocatedAndNeverDisposed()
    {
        using CudaInstance gpu = CudaInstance.Open();
        using var emulator = new Emulator();
        gpu.Device.Trim();
        emulator.CapMemory(16 * Block);
        AllocateAndAbandon(gpu, 160);

        var held = new List<DeviceBuffer<byte>>();
        Assert.Throws<CudaOutOfMemoryException>(() => held.AddRange(Enumerable.Range(0, 17).Select(_ => gpu.Allocate<byte>(Block))));
        held.ForEach(buffer => buffer.Dispose());
        AllocateAndAbandon(gpu, 1);
    }

    [Fact]
    public void AMemoryLimitCollectsAbandonedBuffersAndRefusesTheRest()
    {
        using CudaInstance gpu = CudaInstance.Open(new InstanceOptions { MemoryLimit = 8 * Block });
        AllocateAndAbandon(gpu, 30);
        Assert.Contains($"{8 * Block}", Assert.Throws<CudaOutOfMemoryException>(() => gpu.Allocate<byte>((8 * Block) + 1)).Message);
        AllocateAndAbandon(gpu, 1);
    }

    [Fact]
    public void ThreadsThatRefillWhatACollectionFreedDoNotMakeEachOtherRunOut()
    {
        using CudaInstance gpu = CudaInstance.Open(new InstanceOptions { MemoryLimit = 8 * Block });
        int made = 0;
        void Abandon()
        {
            for (int i = 0; i < 400; i++)
            {
                Interlocked.Add(ref made, (int)gpu.AllocateUninitialized<byte>(Block).Length / Block);
            }
        }

        Task.WaitAll([.. Enumerable.Range(0, 2).Select(_ => Task.Factory.StartNew(Abandon, CancellationToken.None, TaskCreationOptions.LongRunning, TaskScheduler.Default))]);
        Assert.Equal(800, made);
    }

    [Fact]
    public void AskingForMoreThanTheDeviceHasLeavesTheInstanceUsable()
    {
        using CudaInstance gpu = CudaInstance.Open();
        Assert.Throws<CudaOutOfMemoryException>(() => gpu.Allocate<byte>(gpu.Device.TotalMemory * 2));
        AllocateAndAbandon(gpu, 1);
    }

    // A snapshot adds up the pools of every device that the process has used, and Trim empties only its own.
    [Fact]
    [Isolated]
    public void TrimGivesPooledMemoryBack()
    {
        const int Elsewhere = 4096;
        using CudaInstance gpu = CudaInstance.Open(), other = CudaInstance.Open(CudaDevice.Emulated((Neighbour.Device + 1) % 4));
        other.AllocateUninitialized<byte>(Elsewhere).Dispose();
        gpu.AllocateUninitialized<byte>(Block).Dispose();
        Assert.Equal(Block + Elsewhere, CudaDiagnostics.Snapshot().PooledBytes);

        gpu.Device.Trim();
        Assert.Equal(Elsewhere, CudaDiagnostics.Snapshot().PooledBytes);
        Assert.False(TestHost.OnEmulator && new Emulator(Neighbour.Device).Ledger().ContainsKey("memory"), "the driver still holds memory");
    }

    private static void AllocateAndAbandon(CudaInstance gpu, int blocks)
    {
        for (int i = 0; i < blocks; i++)
        {
            DeviceBuffer<int> last = gpu.Allocate<int>(Block / sizeof(int)).Slice((Block / sizeof(int)) - 1);
            last.CopyFrom([i]);
            Assert.Equal([i], last.ToArray());
        }
    }
}
