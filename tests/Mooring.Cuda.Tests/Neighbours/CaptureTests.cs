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
