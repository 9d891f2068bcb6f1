namespace Mooring.Cuda.Tests;

/// <summary>Destroying a cuBLAS handle synchronises the device, which invalidates the captures of all other threads.</summary>
[EmulatorOnly("stalls a capture inside the driver")]
public sealed class CaptureTests : InstanceTest
{
    [Fact]
    public void MooringsOwnReleasesWaitForACapture()
    {
        using CudaInstance other = CudaInstance.Open();
        new MainJob(other, 1).Run();
        Assert.Equal(1, CapturesDuring(() =>
        {
            other.Dispose();
            Gpu.Device.Trim();
        }));
    }

    [Fact]
    [InProcess(InProcessAttribute.Neighbours)]
    public void ACaptureThatANeighbourInvalidatesIsRepeated() =>
        Assert.Equal(2, CapturesDuring(() =>
        {
            using IDisposable primary = Neighbour.UsePrimaryContext();
            Neighbour.Call("cublasDestroy_v2", Neighbour.Get("cublasCreate_v2"));
        }));

    [Fact]
    [InProcess(InProcessAttribute.Neighbours)]
    public unsafe void ALaunchLeavesNoFenceInANeighboursCaptureOfALentStream()
    {
        var work = new Work(Gpu);
        using DeviceBuffer<int> before = Gpu.Allocate<int>(1), during = Gpu.Allocate<int>(1);
        Gpu.Synchronize();
        using CudaLease lease = Gpu.LendStream();
        using IDisposable primary = Neighbour.UsePrimaryContext();
        long stream = (long)lease.Pointer, graph;
        work.Add(before, before, 7);
        Neighbour.Call("cuStreamBeginCapture_v2", stream, NeighbourCapture.ThreadLocal);
        work.Add(during, during, 1);
        Neighbour.Call("cuStreamEndCapture", stream, (long)&graph);
        Neighbour.Call("cuGraphDestroy", graph);
        Assert.Equal([7], before.ToArray(Gpu.CreateStream()));
    }

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    [InProcess(InProcessAttribute.Neighbours)]
    public unsafe void AConstantOutlivesALaunchThatANeighbourCaptures(bool isSetBeforeLending)
    {
        var work = new Work(Gpu);
        using DeviceBuffer<int> values = Gpu.Allocate<int>(1);
        work.Add(values, values, 0);
        work.Module.SetConstant("offset", isSetBeforeLending ? 5 : 1);
        using CudaLease lease = Gpu.LendStream();
        work.Module.SetConstant("offset", 5);
        using IDisposable primary = Neighbour.UsePrimaryContext();
        long stream = (long)lease.Pointer, graph;
        Neighbour.Call("cuStreamBeginCapture_v2", stream, NeighbourCapture.ThreadLocal);
        work.Add(values, values, 100);
        Neighbour.Call("cuStreamEndCapture", stream, (long)&graph);
        Neighbour.Call("cuGraphDestroy", graph);
        work.Add(values, values, 0);
        Assert.Equal([5], values.ToArray());
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("fails a copy")]
    [InProcess(InProcessAttribute.Neighbours)]
    public void SharingAStreamSendsEarlierConstantsOnTheirOwnStreamEvenAfterAFailure()
    {
        (var work, var other, CudaStream busy) = (new Work(Gpu), new Work(Gpu), Gpu.CreateStream());
        using DeviceBuffer<int> values = Gpu.Allocate<int>(1);
        using var foreign = new Foreign();
        using var emulator = new Emulator();
        work.Module.SetConstant("offset", 5);
        other.Sleep(3000, busy);
        CudaEvent end = busy.RecordEvent();
        emulator.Fail("cuMemsetD32", nth: 1, code: 701);
        Assert.Throws<CudaException>(() => Gpu.BorrowStream(foreign.Stream));
        busy.Lend().Dispose();

        long writes = emulator.Calls("cuMemsetD32");
        work.Add(values, values, 0);
        Assert.Equal([5], values.ToArray());
        Assert.Equal(writes, emulator.Calls("cuMemsetD32"));
        Assert.False(end.IsComplete, "the launch waited for the lent stream");
    }

    private long CapturesDuring(Action meanwhile)
    {
        var work = new Work(Gpu);
        DeviceBuffer<int> total = Gpu.Allocate<int>(1);
        using var emulator = new Emulator();
        long before = emulator.Calls("cuStreamBeginCapture");
        emulator.Stall("cuLaunchKernel", 1000, nth: 1);
        Task<CudaGraph> recording = Task.Run(() => Gpu.Record(stream => work.Add(total, total, 5, stream)));
        TestHost.Eventually(() => emulator.Injected.Count > 0, "the capture stalls");
        meanwhile();

        recording.Result.Launch();
        Assert.Equal([5], total.ToArray());
        return emulator.Calls("cuStreamBeginCapture") - before;
    }
}
