namespace Mooring.Cuda.Tests;

/// <summary>The compiler puts a const variable's value into the code, so a kernel would miss a write to it.</summary>
public sealed class FoldedVariableTests : InstanceTest
{
    private const string Source = """
        __constant__ const int number = 1;
        __constant__ const int row[2] = {2, 3};
        __device__ constexpr int early = 4;
        __device__ const int* const anchored = nullptr;
        __constant__ const volatile int fresh = 5;
        __device__ const int* cursor;

        extern "C" __global__ void read(int* out) {
            out[0] = number;
            out[1] = row[1];
            out[2] = early;
            out[3] = anchored ? *anchored : 0;
            out[4] = fresh;
            out[5] = cursor ? *cursor : 0;
        }
        """;

    private readonly CudaModule module;

    public FoldedVariableTests() => module = Gpu.Compile(Source);

    [Fact]
    public void AConstVariableIsReadButNotSetOrBound()
    {
        using DeviceBuffer<int> buffer = Gpu.Upload<int>([9]);
        Refusal.Says(() => module.SetConstant("number", 9), "number", "const");
        Refusal.Says(() => module.SetConstant("row", new[] { 9, 9 }), "row", "const");
        Refusal.Says(() => module.SetConstant("row", 1, new[] { 9 }), "row", "const");
        Refusal.Says(() => module.SetConstant("early", 9), "early", "const");
        Refusal.Says(() => module.BindBuffer("anchored", buffer), "anchored", "const");
        Assert.Equal(1, module.GetConstant<int>("number"));
        Assert.Equal([2, 3], module.GetConstantArray<int>("row"));
        Assert.Equal([1, 3, 4, 0, 5, 0], Read());
    }

    [Fact]
    public void AVolatileConstAndAPointerToConstAreSet()
    {
        using DeviceBuffer<int> buffer = Gpu.Upload<int>([7]);
        module.SetConstant("fresh", 6);
        module.BindBuffer("cursor", buffer);
        Assert.Equal([1, 3, 4, 0, 6, 7], Read());
    }

    [Fact]
    public void AConstTableThatKernelsIndexAtRunTimeIsSet()
    {
        CudaModule other = Gpu.Compile("""
            __constant__ const int table[3] = {1, 2, 3};
            extern "C" __global__ void look(int* out) { out[threadIdx.x] = table[threadIdx.x]; }
            """);
        using DeviceBuffer<int> output = Gpu.Allocate<int>(3);
        other.SetConstant("table", new[] { 7, 8, 9 });
        other.GetKernel("look").Launch(new LaunchShape(1, 3), output);
        Assert.Equal([7, 8, 9], output.ToArray());
    }

    private int[] Read()
    {
        using DeviceBuffer<int> output = Gpu.Allocate<int>(6);
        module.GetKernel("read").Launch(new LaunchShape(1, 1), output);
        return output.ToArray();
    }
}
