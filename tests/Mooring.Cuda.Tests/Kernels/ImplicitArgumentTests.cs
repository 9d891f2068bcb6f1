using System.Numerics;

namespace Mooring.Cuda.Tests;

public sealed class ImplicitArgumentTests : InstanceTest
{
    private const string Source = """
        struct Matrix { float m[4][4]; };
        struct Affine { float m[3][2]; };
        struct Big { double v[12]; };
        struct Quad { long long x, y, z, w; };

        __global__ void ours(double* o, float3 a, uchar4 b, double3 c, double2 d, Quad e) {
            o[0] = a.z; o[1] = b.w; o[2] = c.x + 10 * c.z; o[3] = d.y; o[4] = e.w;
        }
        __global__ void theirs(double* o, Matrix m, float2 a, float3 b, float4 c, float4 q, Affine t, float h) {
            o[0] = m.m[0][1] + 100 * m.m[3][2]; o[1] = a.y; o[2] = b.z; o[3] = c.w; o[4] = q.w; o[5] = t.m[2][1]; o[6] = h;
        }
        __global__ void mixed(double* o, double3 a, Big b, double3 c) { o[0] = a.z; o[1] = b.v[11]; o[2] = c.z; }
        """;

    private static readonly LaunchShape One = new(1, 1);

    [Fact]
    public void OurVectorsAndComplexNeedNoWrapper()
    {
        DeviceBuffer<double> output = Gpu.Allocate<double>(5);
        Kernel ours = Gpu.Compile(Source).GetKernel("ours");
        ours.Launch(One, output, new Float3(0, 0, 1), new UChar4(0, 0, 0, 2), new Double3(3, 0, 4), new Complex(0, 5), new Long4(0, 0, 0, 6));
        Assert.Equal([1, 2, 43, 5, 6], output.ToArray());
        Refusal.Says(() => ours.Launch(One, output, new Int3(0, 0, 1), default(UChar4), default(Double3), Complex.One, default(Long4)), "float3", "int3");
    }

    [Fact]
    public unsafe void ValuesOnTheStackAndOnTheHeapGoTogether()
    {
        DeviceBuffer<double> output = Gpu.Allocate<double>(3);
        Big big = default;
        big.V[11] = 2;
        Gpu.Compile(Source).GetKernel("mixed").Launch(One, output, new Double3(0, 0, 1), KernelArg.Of(big), new Double3(0, 0, 3));
        Assert.Equal([1, 2, 3], output.ToArray());
    }

#if NET
    [Fact]
    public void SystemNumericsNeedsNoWrapperAndAllocatesNothing()
    {
        DeviceBuffer<double> output = Gpu.Allocate<double>(7);
        Kernel theirs = Gpu.Compile(Source).GetKernel("theirs");
        void Launch() => theirs.Launch(
            One, output, new Matrix4x4 { M12 = 1, M43 = 2 }, new Vector2(0, 3), new Vector3(0, 0, 4), new Vector4(0, 0, 0, 5), new Quaternion(0, 0, 0, 6), new Matrix3x2 { M32 = 7 }, (Half)8);
        Launch();
        long before = GC.GetAllocatedBytesForCurrentThread();
        Launch();
        Assert.Equal(0, GC.GetAllocatedBytesForCurrentThread() - before);
        Assert.Equal([201, 3, 4, 5, 6, 7, 8], output.ToArray());
    }

    [Fact]
    public void VectorsConvertToAndFromSystemNumerics()
    {
        (Float2 two, Float3 three, Float4 four) = ((Float2)new Vector2(1, 2), (Float3)new Vector3(1, 2, 3), (Float4)new Vector4(1, 2, 3, 4));
        Assert.Equal((new Float2(1, 2), new Float3(1, 2, 3), new Float4(1, 2, 3, 4)), (two, three, four));
        Assert.Equal<(Vector2, Vector3, Vector4)>((new(1, 2), new(1, 2, 3), new(1, 2, 3, 4)), ((Vector2)two, (Vector3)three, (Vector4)four));
    }
#endif

    private unsafe struct Big
    {
        public fixed double V[12];
    }
}
