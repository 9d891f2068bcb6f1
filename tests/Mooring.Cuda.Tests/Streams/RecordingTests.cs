namespace Mooring.Cuda.Tests;

public sealed class RecordingTests : InstanceTest
{
    private const string Warning = "not in the graph";

    [Fact]
    public void AnAsyncCallbackIsRefusedBeforeItRuns()
    {
        bool ran = false;
        Action<CudaStream> asynchronous = async _ =>
        {
            ran = true;
            await Task.Yield();
        };
        Refusal.Says(() => Gpu.Record(asynchronous), "record", "async");
        Refusal.Says(() => Gpu.Record(asynchronous + (_ => ran = true)), "record", "async");
        Assert.False(ran);
    }

    [Fact]
    public void ALaunchThatForgetsTheStreamRunsAtOnceWithOneWarning()
    {
        using var log = new LogWatch();
        var work = new Work(Gpu);
        DeviceBuffer<int> total = Gpu.Allocate<int>(1);
        CudaGraph graph = Gpu.Record(stream =>
        {
            work.Add(total, total, 1);
            work.Add(total, total, 100, stream);
            work.Add(total, total, 1);
        });
        Assert.Contains("Kernel add and 1 more ran at once", log.Single(Warning));
        Assert.Equal([2], total.ToArray());
        graph.Launch();
        Assert.Equal([102], total.ToArray());
    }

    [Fact]
    public void EveryKindOfWorkThatAGraphCouldHoldIsWarnedOf()
    {
        (DeviceBuffer<float> a, DeviceBuffer<float> b) = (Gpu.Allocate<float>(4), Gpu.Allocate<float>(4));
        DeviceBuffer<ComplexF> signal = Gpu.Allocate<ComplexF>(4);
        PinnedBuffer<float> pinned = Gpu.AllocatePinned<float>(4);
        (string Name, Action Run)[] kinds =
        [
            ("Clear", () => a.Clear()),
            ("between buffers", () => a.CopyTo(b)),
            ("pinned", () => a.CopyTo(pinned)),
            ("BLAS", () => Gpu.Blas.Gemm(a.AsMatrix(2, 2), a.AsMatrix(2, 2), b.AsMatrix(2, 2))),
            ("FFT", () => Gpu.Fft.Forward(signal, signal, FftShape.Of1D(4))),
        ];
        Assert.All(kinds, kind =>
        {
            using var log = new LogWatch();
            Gpu.Record(_ => kind.Run());
            Assert.Contains(kind.Name, log.Single(Warning));
        });
    }

    [Fact]
    public void OtherStreamsThreadsAndInstancesAndWhatCannotBeRecordedGiveNoWarning()
    {
        using var log = new LogWatch();
        using CudaInstance other = CudaInstance.Open();
        var work = new Work(Gpu);
        DeviceBuffer<int> total = Gpu.Allocate<int>(1);
        Gpu.Record(stream =>
        {
            work.Add(total, Gpu.Upload([1]), 1, stream);
            work.Module.SetConstant("offset", 1);
            work.Sleep(0, Gpu.CreateStream());
            other.Allocate<int>(1).Clear();
            var thread = new Thread(() => work.Sleep(0));
            thread.Start();
            thread.Join();
        }).Launch();
        work.Add(total, total, 1);
        Assert.Equal([5], total.ToArray());
        Assert.Empty(log.With(Warning));
    }
}
