namespace Mooring.Cuda.Tests;

public sealed class DriverCodeTests : InstanceTest
{
    private const int NotSupported = 801;

    [Fact]
    [EmulatorOnly("makes the driver fail")]
    public void OnlyAFailureOfTheDriverHasItsCode()
    {
        using CudaInstance limited = CudaInstance.Open(new InstanceOptions { MemoryLimit = 1 });
        Assert.Equal(NotSupported, Assert.Throws<CudaException>(FailInTheDriver).DriverCode);
        Assert.Null(Assert.Throws<CudaOutOfMemoryException>(() => limited.Allocate<int>(1)).DriverCode);
        Assert.Null(Assert.Throws<CudaCompileException>(() => Gpu.Compile("nonsense")).DriverCode);
        Assert.Null(new CudaException("made by the user").DriverCode);
    }

    [Fact]
    [EmulatorOnly("makes the driver fail")]
    public void TheCodeCrossesAPluginsBoundary()
    {
        var sandbox = new Sandbox();
        Assert.Equal(NotSupported, Assert.Throws<CudaException>(() => sandbox.Call(FailInTheDriver)).DriverCode);
    }

    private static void FailInTheDriver()
    {
        using CudaInstance gpu = CudaInstance.Open();
        using var emulator = new Emulator();
        emulator.Fail("cuTexObjectCreate", code: NotSupported);
        gpu.CreateTexture<int>(TextureShape.Of1D(1));
    }
}
