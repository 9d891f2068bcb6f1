using System.Text;

namespace Mooring.Cuda.Tests;

/// <summary>Writes to a variable that <c>BindBuffer</c> has set. A pointer that is left dangling would fault the device.</summary>
[Isolated]
public sealed class BoundPointerTests : InstanceTest
{
    private const string Source = "__device__ const int* p; __global__ void read(int* output) { *output = p ? *p : -1; }";

    // Only bare PTX leaves a pointer's type open, so that it can be written as smaller numbers.
    private const string Ptx = """
        .version 7.0
        .target sm_52
        .address_size 64
        .visible .global .align 8 .b8 p[8];
        .visible .entry read(.param .u64 output)
        {
            .reg .b32 %r;
            .reg .b64 %rd<2>;
            ld.param.u64 %rd0, [output];
            ld.global.u64 %rd1, [p];
            ld.u32 %r, [%rd1];
            st.u32 [%rd0], %r;
            ret;
        }
        """;

    [Theory]
    [InlineData(0)]
    [InlineData(1)]
    public void AnEmptyWriteLeavesTheBufferBound(int start)
    {
        CudaModule module = Bind(Gpu.Compile(Source));
        module.SetConstant("p", start, Array.Empty<ulong>());
        RequireBound(module);
    }

    [Theory]
    [InlineData(0, 4)]
    [InlineData(4, 4)]
    [InlineData(1, 7)]
    public void AWriteToAPartOfThePointerIsRefused(int start, int bytes)
    {
        CudaModule module = Bind(Gpu.LoadModule(Encoding.ASCII.GetBytes(Ptx)));
        Refusal.Says(() => module.SetConstant("p", start, new byte[bytes]), "Variable p");
        RequireBound(module);
    }

    [Fact]
    public void AWriteToTheWholePointerReplacesTheBuffer()
    {
        CudaModule module = Bind(Gpu.Compile(Source));
        module.SetConstant("p", 0ul);
        Assert.Equal([-1, -1], new[] { Read(module), Read(module.Clone()) });
    }

    // Afterwards only the module holds the buffer.
    private CudaModule Bind(CudaModule module)
    {
        using DeviceBuffer<int> buffer = Gpu.Upload(Work.Ramp(100, 42));
        module.BindBuffer("p", buffer);
        return module;
    }

    private void RequireBound(CudaModule module)
    {
        // This would take the buffer's memory if the module had let go of it.
        using DeviceBuffer<int> successor = Gpu.Upload(Work.Ramp(100, 7));
        Assert.Equal(42, Read(module));
        Gpu.Device.Trim();
        Assert.Equal([42, 42], new[] { Read(module), Read(module.Clone()) });
    }

    private int Read(CudaModule module)
    {
        using DeviceBuffer<int> output = Gpu.Allocate<int>(1);
        module.GetKernel("read").Launch(new LaunchShape(1, 1), output);
        return output.ToArray()[0];
    }
}
