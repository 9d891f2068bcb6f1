namespace Mooring.Cuda.Tests;

public sealed class ScratchTests : InstanceTest
{
    [Fact]
    [Exclusive]
    public void AGraphKeepsTheScratchOfItsRecordingUntilItIsDisposed()
    {
        using DeviceBuffer<int> input = Gpu.Upload(Work.Ramp(100)), output = Gpu.Allocate<int>(100);
        TestHost.Collect();
        long before = CudaDiagnostics.Snapshot().DeviceBytes;
        CudaGraph graph = Gpu.Record(stream =>
        {
            using DeviceBuffer<int> scratch = Gpu.AllocateScratch<int>(100, stream);
            input.CopyTo(scratch, stream);
            scratch.CopyTo(output, stream);
        });
        Assert.Equal(before + 400, CudaDiagnostics.Snapshot().DeviceBytes);
        graph.Launch();
        Assert.Equal(Work.Ramp(100), output.ToArray());
        graph.Dispose();
        TestHost.Eventually(() => CudaDiagnostics.Snapshot().DeviceBytes == before, "the scratch memory is released");
    }

    // Otherwise an operation's later steps would read what its lost ones never wrote.
    [Fact]
    [Isolated]
    [EmulatorOnly("repeats faults")]
    public static void OutsideAGraphItIsDamagedLikeAnyBuffer()
    {
        using CudaInstance gpu = Mishaps.Open();
        using DeviceBuffer<int> scratch = gpu.AllocateScratch<int>(8), input = gpu.Allocate<int>(8);
        new Mishaps(gpu).Cause(Mishap.Fault, scratch, input);
        Mishaps.Settle(gpu);
        Assert.True(scratch.IsDamaged);
    }
}
