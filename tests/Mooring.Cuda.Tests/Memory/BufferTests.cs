namespace Mooring.Cuda.Tests;

public sealed class BufferTests : InstanceTest
{
    [Theory]
    [InlineData(0)]
    [InlineData(1)]
    [InlineData(4097)]
    [InlineData((128 << 10) + 1)]
    [InlineData((512 << 10) + 3)]
    [InlineData((4 << 20) + 5)]
    [InlineData((17 << 20) + 7)]
    public async Task BytesOfEverySizeComeBackAsTheyWent(int size)
    {
        byte[] bytes = new byte[size];
        new Random(size).NextBytes(bytes);
        using DeviceBuffer<byte> buffer = Gpu.Upload(bytes);
        Assert.Equal(size, buffer.Length);
        Assert.Equal(bytes, buffer.ToArray());

        new Random(size + 1).NextBytes(bytes);
        await buffer.CopyFromAsync(bytes);
        Assert.Equal(bytes, await buffer.ToArrayAsync());
    }

    [Theory]
    [InlineData(100)]
    [InlineData(300_000)]
    [InlineData(15_000_000)]
    public async Task AnAsyncUploadTakesTheDataAsItWasAndComesBeforeLaterWork(int count)
    {
        var work = new Work(Gpu);
        using DeviceBuffer<int> buffer = Gpu.Allocate<int>(count), before = Gpu.Allocate<int>(100), after = Gpu.Allocate<int>(100);
        int[] source = Work.Ramp(count);
        work.Sleep(100);
        work.Add(before, buffer.Slice(count - 100), 1);
        Task upload = buffer.CopyFromAsync(source);
        Array.Clear(source, 0, count);
        work.Add(after, buffer.Slice(count - 100), 1);

        await upload;
        Assert.Equal(Enumerable.Repeat(1, 100), before.ToArray());
        Assert.Equal(Work.Ramp(100, count - 99), after.ToArray());
        Assert.Equal(Work.Ramp(count), buffer.ToArray());
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("needs work that is held back for as long as the test likes")]
    public async Task AnAsyncUploadLargerThanItsStagingMemoryDoesNotWaitForAKernel()
    {
        int[] values = Work.Ramp(36 << 20);
        var work = new Work(Gpu);
        using DeviceBuffer<int> buffer = Gpu.AllocateUninitialized<int>(values.Length);
        using var emulator = new Emulator();
        using var patience = new CancellationTokenSource(60_000);
        emulator.HoldCompute();
        work.Sleep(1);
        await buffer.CopyFromAsync(values, patience.Token);
        emulator.Resume();
        Assert.Equal(values, buffer.ToArray());
    }

    [Fact]
    public void ATransferLargerThanItsStagingMemoryArrivesBehindASlowKernel()
    {
        int[] values = Work.Ramp(36 << 20);
        new Work(Gpu).Sleep(50);
        int[] returned = Gpu.Upload(values).ToArray();
        int same = 0;
        while (same < returned.Length && returned[same] == same)
        {
            same++;
        }

        Assert.Equal(values.Length, same);
    }

    [Fact]
    public void ReusedMemoryIsZeroed()
    {
        Gpu.Upload(Work.Ramp(5000, 1)).Dispose();
        Assert.Equal(new int[5000], Gpu.Allocate<int>(5000).ToArray());
    }

    [Fact]
    public void ASliceReadsAndWritesOnlyItsOwnRange()
    {
        DeviceBuffer<int> buffer = Gpu.Upload(Work.Ramp(8));
        DeviceBuffer<int> slice = buffer.Slice(1, 6).Slice(2, 3);
        Assert.Equal([3, 4, 5], slice.ToArray());
        Assert.Equal(buffer.Address + 12, slice.Address);

        slice.CopyFrom([30, 40, 50]);
        new Work(Gpu).Add(slice, slice, 1);
        buffer.Slice(7).Clear();
        slice.Dispose();
        Assert.Equal([0, 1, 2, 31, 41, 51, 6, 0], buffer.ToArray());

        buffer.Dispose();
        Assert.Contains("DeviceBuffer", Assert.Throws<ObjectDisposedException>(() => slice.ToArray()).Message);
    }

    [Fact]
    public void DeviceCopiesWorkWithinAndBetweenInstancesAndContexts()
    {
        using CudaInstance other = CudaInstance.Open(new InstanceOptions { PrivateContext = true });
        DeviceBuffer<int> source = Gpu.Upload(Work.Ramp(1000));
        DeviceBuffer<int> near = Gpu.Allocate<int>(1000);
        DeviceBuffer<int> far = other.Allocate<int>(500);
        near.CopyFrom(source);
        near.Slice(500).CopyTo(far);
        Assert.Equal(Work.Ramp(500, 500), far.ToArray());
        Assert.Contains("overlap", Assert.Throws<ArgumentException>(() => source.Slice(0, 10).CopyTo(source.Slice(5, 10))).Message);
    }

    [Fact]
    public unsafe void PointersAndLengthsCopyLikeArrays()
    {
        int* values = stackalloc int[] { 1, 2, 3, 0, 0, 0 };
        DeviceBuffer<int> buffer = Gpu.Allocate<int>(3);
        buffer.CopyFrom(values, 3);
        buffer.CopyTo(values + 3, 3);
        Assert.Equal((1, 2, 3), (values[3], values[4], values[5]));
        Assert.Throws<ArgumentNullException>(() => buffer.CopyTo(null, 3));
    }

#if NET
    [Fact]
    public async Task SpansAndMemoriesCopyLikeArrays()
    {
        int[] host = Work.Ramp(8);
        DeviceBuffer<int> buffer = Gpu.Upload<int>(host.AsSpan(1, 2));
        buffer.CopyTo(host.AsSpan(6));
        await buffer.CopyFromAsync(host.AsMemory(3, 2));
        await buffer.CopyToAsync(host.AsMemory(0, 2));
        Assert.Equal([3, 4, 2, 3, 4, 5, 1, 2], host);
    }
#endif

    [Fact]
    public void BadSizesAreRefusedAndChangeNothing()
    {
        DeviceBuffer<int> buffer = Gpu.Upload(Work.Ramp(4));
        Assert.Contains("expected 4 elements, got 5", Assert.Throws<ArgumentException>(() => buffer.CopyFrom(new int[5])).Message);
        Assert.Equal("destination", Assert.Throws<ArgumentException>(() => buffer.CopyTo(new int[3])).ParamName);
        Assert.Equal("source", Assert.Throws<ArgumentNullException>(() => buffer.CopyFrom((int[])null!)).ParamName);
        Assert.Equal("length", Assert.Throws<ArgumentOutOfRangeException>(() => buffer.Slice(2, 3)).ParamName);
        Assert.Equal("start", Assert.Throws<ArgumentOutOfRangeException>(() => buffer.Slice(-1, 1)).ParamName);
        Assert.Throws<ArgumentOutOfRangeException>(() => Gpu.Allocate<int>(-1));
        Assert.Contains("overflows", Assert.Throws<ArgumentException>(() => Gpu.Allocate<double>(long.MaxValue)).Message);
        Assert.Equal(Work.Ramp(4), buffer.ToArray());
    }

    [Fact]
    public void AnUploadTakesTheDataAsItWasAtTheCall()
    {
        int[] values = Work.Ramp(300_000);
        new Work(Gpu).Sleep(100);
        DeviceBuffer<int> buffer = Gpu.Upload(values);
        Array.Clear(values, 0, values.Length);
        Assert.Equal(Work.Ramp(300_000), buffer.ToArray());
    }

    [Fact]
    public async Task ACompactingCollectionDuringATransferMovesNothingThatMatters()
    {
        new Work(Gpu).Sleep(150);
        Task<int[]>[] downloads = [.. Enumerable.Range(0, 10).Select(i => Gpu.Upload(Work.Ramp(2000, i)).ToArrayAsync())];
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        GC.WaitForPendingFinalizers();
        for (int i = 0; i < downloads.Length; i++)
        {
            Assert.Equal(Work.Ramp(2000, i), await downloads[i]);
        }
    }

    [Theory]
    [InlineData(100)]
    [InlineData(2 << 20)]
    public async Task AnAsyncDownloadSeesNothingThatWasEnqueuedAfterIt(int length)
    {
        DeviceBuffer<int> buffer = Gpu.Upload(Work.Ramp(length));
        new Work(Gpu).Sleep(100);
        Task<int[]> download = buffer.ToArrayAsync();
        buffer.Clear(Gpu.CreateStream());
        buffer.Dispose();
        Assert.Equal(Work.Ramp(length), await download);
    }

    [Fact]
    [EmulatorOnly("needs a device with little memory")]
    public async Task ALargeAsyncDownloadWithNoRoomForACopyStillSeesNothingLater()
    {
        const int Length = 3 << 20;
        Gpu.Device.Trim();
        DeviceBuffer<int> buffer = Gpu.Upload(Work.Ramp(Length));
        new Work(Gpu).Sleep(100);
        using var emulator = new Emulator();
        emulator.CapMemory(1);
        Task<int[]> download = buffer.ToArrayAsync();
        Assert.True(download.IsCompleted);
        buffer.Clear();
        Assert.Equal(Work.Ramp(Length), await download);
    }

    [Fact]
    [GpuOnly("needs 5 GiB of device memory")]
    public void TheLastElementPastFourGibibytesIsRight()
    {
        const long Length = (5L << 30) / sizeof(int);
        using DeviceBuffer<int> buffer = Gpu.Allocate<int>(Length);
        buffer.Slice(Length - 1).CopyFrom([41]);
        new Work(Gpu).Add(buffer.Slice(Length - 2), buffer.Slice(Length - 2), 1);
        Assert.Equal([0, 1, 42], buffer.Slice(Length - 3).ToArray());
        Assert.Equal([0], buffer.Slice(Length - 1 - (1L << 30), 1).ToArray());
    }
}
