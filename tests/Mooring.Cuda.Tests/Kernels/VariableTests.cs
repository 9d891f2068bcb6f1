namespace Mooring.Cuda.Tests;

public sealed class VariableTests : InstanceTest
{
    private const string Source = """
        struct Mixed { char tag; double value; short count; };
        enum Wide : long long { None };
        __constant__ float taps[4] = {1, 2, 3, 4};
        static __constant__ double scale;
        static __constant__ int neverRead[2];
        __constant__ Mixed table[11];
        __constant__ float4 colours[3];
        __constant__ Wide wide;
        namespace fx { namespace { __constant__ size_t bias; } __device__ unsigned launches = 100; }
        __device__ const float* extra;

        extern "C" __global__ void apply(float* out) {
            static unsigned calls;
            out[threadIdx.x] = taps[threadIdx.x] * scale + fx::bias + (extra ? extra[threadIdx.x] : 0);
            if (threadIdx.x == 0) fx::launches += ++calls;
        }
        """;

    private readonly CudaModule module;

    public VariableTests() => module = Gpu.Compile(Source);

    [Fact]
    public void StaticAndNamespacedVariablesAreSetWhollyOrInPartAndReadBack()
    {
        module.SetConstant("scale", 0.5f);
        module.SetConstant("bias", 10);
        module.SetConstant("taps", 1, new[] { 20, 30 });
        Assert.Equal([10.5f, 20, 25, 12], Apply(module));
        Assert.Equal([1f, 20, 30, 4], module.GetConstantArray<float>("taps"));
        Assert.Equal(0.5, module.GetConstant<double>("scale"));
        Assert.Equal(101u, module.GetConstant<uint>("fx::launches"));
    }

    [Fact]
    public void VariablesThatNoKernelReadsCanStillBeSet()
    {
        module.SetConstant("neverRead", new[] { 5, 6 });
        module.SetConstant("table", 10, new Mixed[] { new(1, 2.5, 3) });
        module.SetConstant("wide", -1);
        Assert.Equal([5, 6], module.GetConstantArray<int>("neverRead"));
        Assert.Equal(new Mixed(1, 2.5, 3), module.GetConstantArray<Mixed>("table")[10]);
        Assert.Equal(-1L, module.GetConstant<long>("wide"));
    }

    [Fact]
    public void AWrongSizeTypeOrNameIsRefusedAndChangesNothing()
    {
        Refusal.Says(() => module.SetConstant("taps", new float[5]), "taps", "16 bytes", "20 bytes");
        Refusal.Says(() => module.SetConstant("taps", 3, new float[2]), "16 bytes", "8 bytes at byte 12");
        Refusal.Says(() => module.SetConstant("taps", long.MaxValue, new float[1]), "16 bytes");
        Refusal.Says(() => module.SetConstant("taps", new double[2]), "expected float, got double");
        Refusal.Says(() => module.SetConstant("taps", new[] { 7, 16_777_217 }), "16777217");
        Refusal.Says(() => module.SetConstant("table", new PackedMixed[2]), "24 bytes", "11 bytes");
        Refusal.Says(() => module.SetConstant("colours", new Float3[4]), "16 bytes", "12 bytes");
        Refusal.Says(() => module.SetConstant("wide", 1.0), "wide", "double");
        Refusal.Says(() => module.SetConstant("tap", 1f), "no variable named 'tap'", "taps");
        Refusal.Says(() => module.GetConstantArray<int>("taps"), "float", "int");
        Refusal.Says(() => module.GetConstant<float>("taps"), "16 bytes", "4 bytes");
        Assert.Equal([1f, 2, 3, 4], module.GetConstantArray<float>("taps"));
    }

    [Fact]
    public void ABoundBufferLivesAsLongAsTheModule()
    {
        using (DeviceBuffer<float> extra = Gpu.Upload<float>([5, 6, 7, 8]))
        {
            Refusal.Says(() => module.BindBuffer("extra", extra.Slice(1)), "slice");
            Refusal.Says(() => module.BindBuffer("extra", Gpu.Allocate<int>(4)), "float", "int");
            module.BindBuffer("extra", extra);
        }

        Gpu.Device.Trim();
        Gpu.Upload(new float[4]);
        Assert.Equal([5f, 6, 7, 8], Apply(module));
    }

    [Fact]
    public void ANewLoadStartsFromTheSourcesValuesWhateverTheLastOneDid()
    {
        for (int round = 0; round < 3; round++)
        {
            using var gpu = CudaInstance.Open();
            CudaModule fresh = gpu.Compile(Source);
            Assert.Equal(new float[4], Apply(fresh));
            Assert.Equal([1f, 2, 3, 4], fresh.GetConstantArray<float>("taps"));
            Assert.Equal(101u, fresh.GetConstant<uint>("launches"));
            fresh.SetConstant("scale", 3);
            fresh.SetConstant("bias", 4);
            fresh.SetConstant("taps", new float[4]);
            fresh.BindBuffer("extra", gpu.Upload<float>([1, 1, 1, 1]));
            Assert.Equal([5f, 5, 5, 5], Apply(fresh));
            gpu.Dispose();
            Gpu.Synchronize();
        }
    }

    [Fact]
    public void ACloneStartsWithTheSameValuesAndThenKeepsItsOwn()
    {
        module.SetConstant("scale", 2);
        using CudaModule clone = module.Clone();
        clone.SetConstant("bias", 1);
        module.SetConstant("scale", 10);
        Assert.Equal([3f, 5, 7, 9], Apply(clone));
        Assert.Equal([10f, 20, 30, 40], Apply(module));
    }

    private static float[] Apply(CudaModule module)
    {
        using DeviceBuffer<float> output = module.Instance.Allocate<float>(4);
        module.GetKernel("apply").Launch(new LaunchShape(1, 4), output);
        return output.ToArray();
    }
}
