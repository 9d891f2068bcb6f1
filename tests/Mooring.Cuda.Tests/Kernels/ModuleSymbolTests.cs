using System.Text;

namespace Mooring.Cuda.Tests;

public sealed class ModuleSymbolTests : InstanceTest
{
    private static readonly LaunchShape One = new(1, 1);

    [Fact]
    [Exclusive]
    [EmulatorOnly("counts the driver's calls")]
    public void TheConstantsOfLibraryHeadersDoNotStopALoadFromBeingReused()
    {
        const string Source = """
            #include <limits>
            __device__ int launches = 10;
            extern "C" __global__ void count() { launches += std::numeric_limits<int>::is_signed; }
            """;
        using var emulator = new Emulator();
        static void Use()
        {
            using var gpu = CudaInstance.Open();
            CudaModule module = gpu.Compile(Source);
            module.GetKernel("count").Launch(One);
            Assert.Equal(11, module.GetConstant<int>("launches"));
        }

        Use();
        long loads = emulator.Calls("cuModuleLoad");
        Use();
        Use();
        Assert.Equal(loads, emulator.Calls("cuModuleLoad"));
    }

    [Fact]
    public void EachOfManyKernelsAndVariablesIsFoundByItsName()
    {
        int count = TestHost.OnEmulator ? 16_000 : 500;
        var ptx = new StringBuilder(".version 8.0\n.target sm_75\n.address_size 64\n");
        foreach (int i in Enumerable.Range(0, count))
        {
            string kernel = $"k{i}";
            ptx.Append($".global .u32 v{i};\n.entry _ZN2fx{kernel.Length}{kernel}Ev() {{ st.global.u32 [v{i}], {i + 1}; ret; }}\n");
        }

        using CudaModule module = Gpu.LoadModule(Encoding.ASCII.GetBytes(ptx.ToString()));
        Assert.Equal(Enumerable.Range(0, count).Select(i => $"fx::k{i}"), module.Kernels.Select(kernel => kernel.Name));
        for (int i = 0; i < count; i += 97)
        {
            module.GetKernel($"k{i}").Launch(One);
            Assert.Equal(i + 1, module.GetConstant<int>($"v{i}"));
        }
    }
}
