using System.Reflection;
using System.Runtime.InteropServices;

namespace Mooring.Cuda.Tests;

public sealed class VectorTests : InstanceTest
{
    [Fact]
    public void EveryVectorHasTheSizeThatTheCompilerGivesIt()
    {
        Type[] vectors = [.. typeof(Float4).Assembly.GetExportedTypes().Where(type => type.GetField("X", BindingFlags.Public | BindingFlags.Instance) is not null && !type.Name.StartsWith("Half", StringComparison.Ordinal))];
        string sizes = string.Join(", ", vectors.Select(type => $"sizeof({type.Name.ToLowerInvariant().Replace("long", "longlong")})"));
        CudaModule module = Gpu.Compile($"__global__ void sizes(int* output) {{ const int all[] = {{{sizes}}}; output[threadIdx.x] = all[threadIdx.x]; }}");
        DeviceBuffer<int> output = Gpu.Allocate<int>(vectors.Length);
        module.GetKernel("sizes").Launch(new LaunchShape(1, vectors.Length), output);
        Assert.Equal(30, vectors.Length);
        Assert.Equal(output.ToArray(), vectors.Select(Marshal.SizeOf).ToArray());
    }

    [Fact]
    public void VectorsInAStructAreAlignedAsInCuda()
    {
        CudaModule module = Gpu.Compile("""
            struct Mixed { char a; short2 b; char c; uchar2 d; char e; float3 f; char g; float2 h; };
            __global__ void unpack(float* output, Mixed m, float3 three, float4 four) {
                const float all[] = {(float)m.b.y, (float)m.d.x, m.f.z, (float)m.g, m.h.y, three.z, four.x, four.w};
                for (int i = 0; i < 8; i++) output[i] = all[i];
            }
            """);
        var mixed = new Mixed { A = 1, B = new(2, 3), C = 4, D = new(5, 6), E = 7, F = new(8, 9, 10), G = 11, H = new(12, 13) };
        DeviceBuffer<float> output = Gpu.Allocate<float>(8);
        module.GetKernel("unpack").Launch(new LaunchShape(1, 1), output, KernelArg.Of(mixed), KernelArg.Of(new Float3(14, 15, 16)), KernelArg.Of(new Float4(17, 18, 19, 20)));
        Assert.Equal<float>([3, 5, 10, 11, 13, 16, 17, 20], output.ToArray());
    }

    [Fact]
    public void VectorsCompareAndPrintByLane()
    {
        Assert.True(new Int3(1, 2, 3) == new Int3(1, 2, 3) && new Int3(1, 2, 3) != new Int3(1, 2, 4));
        Assert.True(new Float2(float.NaN, 0).Equals(new Float2(float.NaN, 0)) && new Float2(float.NaN, 0) != new Float2(float.NaN, 0));
        Assert.Equal("(0.5, -2)", new Half2((Float16)0.5f, (Float16)(-2f)).ToString());
    }

    private struct Mixed
    {
        public sbyte A;
        public Short2 B;
        public sbyte C;
        public UChar2 D;
        public sbyte E;
        public Float3 F;
        public sbyte G;
        public Float2 H;
    }
}
