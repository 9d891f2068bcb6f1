namespace Mooring.Cuda.Tests;

[EmulatorOnly("makes cuFFT fail")]
public sealed class FftFailureTests : InstanceTest
{
    [Theory]
    [InlineData(17, "librar")]
    [InlineData(18, "nvrtc")]
    [InlineData(19, "nvjitlink")]
    public void AFailureOfWhatCufftDependsOnIsNamed(int status, string cause)
    {
        DeviceBuffer<ComplexF> values = Gpu.Allocate<ComplexF>(4);
        Gpu.Device.Trim();
        using var emulator = new Emulator(Neighbour.Device);
        emulator.Fail("cufftMakePlan", code: status);
        string message = Assert.ThrowsAny<CudaException>(() => Gpu.Fft.Forward(values, values, FftShape.Of1D(4))).Message;
        Assert.Contains(cause, message.ToLowerInvariant());
    }
}
