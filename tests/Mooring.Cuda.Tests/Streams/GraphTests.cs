namespace Mooring.Cuda.Tests;

public sealed class GraphTests : InstanceTest
{
    [Fact]
    public void RecordingRunsNothingAndEachReplaySeesTheCurrentConstants()
    {
        var work = new Work(Gpu);
        DeviceBuffer<int> total = Gpu.Allocate<int>(3);
        using CudaGraph graph = Gpu.Record(stream =>
        {
            for (int i = 0; i < 10; i++)
            {
                work.Add(total, total, 1, stream);
            }
        });
        Assert.Equal([0, 0, 0], total.ToArray());

        graph.Launch();
        work.Module.SetConstant("offset", 100);
        graph.Launch(Gpu.CreateStream());
        Assert.Equal([1020, 1020, 1020], total.ToArray());
    }

    [Fact]
    public void AGraphKeepsWhatItUsesAliveAndReplaysCopies()
    {
        var work = new Work(Gpu);
        PinnedBuffer<int> host = Gpu.AllocatePinned<int>(16);
        DeviceBuffer<int> first = Gpu.Allocate<int>(16);
        DeviceBuffer<int> second = Gpu.Allocate<int>(16);
        CudaGraph graph = Gpu.Record(stream =>
        {
            first.CopyFrom(host, stream);
            work.Add(first, first, 2, stream);
            first.CopyTo(second, stream);
            second.CopyTo(host, stream);
        });
        Assert.All<IDisposable>([first, second], resource => resource.Dispose());
        work.Module.Unload();
        Gpu.Device.Trim();
        new Work(Gpu).Module.SetConstant("offset", 500);

        host.CopyFrom(Work.Ramp(16));
        graph.Launch();
        graph.Launch();
        graph.Dispose();
        Assert.Equal(Work.Ramp(16, 4), host.ToArray());
    }

    [Fact]
    [EmulatorOnly("reads the emulator's ledger")]
    public void TheDriversSourceGraphLastsAsLongAsReplaysCanRun()
    {
        using var emulator = new Emulator();
        CudaGraph graph = Gpu.Record(Gpu.Allocate<int>(4).Clear);
        Gpu.Device.Trim();
        Assert.Equal(1, emulator.Ledger()["graph"].Count);

        graph.Dispose();
        Gpu.Device.Trim();
        Assert.False(emulator.Ledger().ContainsKey("graph"));
    }

    [Fact]
    public void WhatCannotBeRecordedIsRefusedByNameAndOtherThreadsGoOn()
    {
        DeviceBuffer<int> buffer = Gpu.Upload(Work.Ramp(4));
        CudaModule module = new Work(Gpu).Module;
        CudaGraph other = Gpu.Record(buffer.Clear);
        CudaStream? escaped = null;
        Gpu.Record(stream =>
        {
            escaped = stream;
            Assert.Contains("download", Assert.Throws<ArgumentException>(() => buffer.ToArray(stream)).Message);
            Assert.Contains("upload", Assert.Throws<ArgumentException>(() => buffer.CopyFrom(new int[4], stream)).Message);
            Assert.Contains("event", Assert.Throws<ArgumentException>(stream.RecordEvent).Message);
            Assert.All<Action>(
                [() => Gpu.Allocate<int>(1, stream), () => module.SetConstant("offset", 1, stream), stream.Synchronize, () => other.Launch(stream)],
                refused => Assert.Contains("record", Assert.Throws<ArgumentException>(refused).Message));
            Task.Run(() => new MainJob(Gpu, 2).Run()).Wait();
        }).Launch();

        Assert.Throws<ObjectDisposedException>(() => buffer.Clear(escaped));
        Assert.Equal(Work.Ramp(4), buffer.ToArray());
    }

    [Fact]
    public void ARecordingThatThrowsLeavesNothingBehind()
    {
        DeviceBuffer<int> buffer = Gpu.Upload(Work.Ramp(4));
        long before = CudaDiagnostics.Snapshot().LiveResources;
        Assert.Throws<FormatException>(() => Gpu.Record(stream =>
        {
            buffer.Clear(stream);
            throw new FormatException();
        }));
        Assert.Equal(before, CudaDiagnostics.Snapshot().LiveResources);
        Assert.Equal(Work.Ramp(4), buffer.ToArray());
    }
}
