namespace Mooring.Cuda.Tests;

public sealed class ArgumentTests : InstanceTest
{
    private const string Source = """
        struct Mixed { char tag; double value; short count; };
        enum Mode { Slow, Fast };
        extern "C" __global__ void numbers(double* out, float f, double d, size_t n, unsigned char c, int i) {
            out[0] = f; out[1] = d; out[2] = n; out[3] = c; out[4] = i;
        }
        extern "C" __global__ void layout(bool a, bool b, double* out, char c, Mixed m, float3 v, float4 w, Mode mode) {
            double all[] = {a * 1.0, b * 1.0, c * 1.0, m.tag * 1.0, m.value, m.count * 1.0, v.x, v.z, w.x, w.w, mode * 1.0};
            for (int i = 0; i < 11; i++) out[i] = all[i];
        }
        extern "C" __global__ void pointers(double* out, const Mixed* m, const float4* v, const unsigned char* bytes, const void* any) {
            out[0] = m[1].value; out[1] = v[1].y; out[2] = bytes[1]; out[3] = any == nullptr;
        }
        """;

    private static readonly LaunchShape One = new(1, 1);
    private readonly CudaModule module;
    private readonly DeviceBuffer<double> output;

    public ArgumentTests() => (module, output) = (Gpu.Compile(Source), Gpu.Allocate<double>(11));

    private enum Mode { Slow, Fast }

    [Fact]
    public void IntegersConvertWhenTheirValueIsKeptAndFloatsWiden()
    {
        module.GetKernel("numbers").Launch(One, output, 16_777_216, 0.1f, 7, 255L, (short)-3);
        Assert.Equal([16_777_216, 0.1f, 7, 255, -3], output.Slice(0, 5).ToArray());
        module.GetKernel("numbers").Launch(One, output, (Float16)1.5f, -(1L << 53), uint.MaxValue, (ushort)0, 5UL);
        Assert.Equal([1.5, -(1L << 53), uint.MaxValue, 0, 5], output.Slice(0, 5).ToArray());
    }

    [Fact]
    public void AWrongArgumentIsRefusedWithItsPositionAndTypeAndNothingRuns()
    {
        Kernel numbers = module.GetKernel("numbers");
        void Refused(int position, KernelArg wrong, params string[] phrases)
        {
            KernelArg[] arguments = [output, 1f, 1.0, 1, 1, 1];
            arguments[position - 1] = wrong;
            Refusal.Says(() => numbers.Launch(One, arguments), [$"Argument {position} of numbers", .. phrases]);
        }

        Refused(1, 0, "(double*)", "expected a buffer, got int");
        Refused(1, output.Address, "(double*)", "expected a buffer");
        Refused(1, Gpu.Allocate<float>(22), "a buffer of double", "a buffer of float");
        Refused(2, 1.0, "(float)", "got double");
        Refused(2, 16_777_217, "(float)", "16777217");
        Refused(3, long.MaxValue, "(double)", "cannot hold exactly");
        Refused(4, -1, "unsigned long long", "-1");
        Refused(4, output, "unsigned long long", "buffer");
        Refused(4, KernelArg.Null, "null");
        Refused(5, 256, "(unsigned char)", "256");
        Refused(6, 2f, "(int)", "got float");
        Refused(6, true, "(int)", "got bool");
        Refusal.Says(() => numbers.Launch(One, output, 1f), "numbers(double*, float, double, ", "takes 6 arguments, but got 2");
        Refusal.Says(() => numbers.Launch(One, output, 1f, 1.0, 1, 1, 1, 1), "takes 6 arguments, but got 7");
        Assert.Equal(new double[11], output.ToArray());
    }

    [Fact]
    public void ABufferThatIsDisposedClosedOrAnotherInstancesIsRefused()
    {
        void Launch(DeviceBuffer<double> buffer) => module.GetKernel("numbers").Launch(One, buffer, 1f, 1.0, 1, 1, 1);
        using var other = CudaInstance.Open();
        DeviceBuffer<double> foreign = other.Allocate<double>(5);
        Refusal.Says(() => Launch(foreign), "Argument 1 of numbers", "another instance");
        other.Dispose();
        Refusal.Says<ObjectDisposedException>(() => Launch(foreign), "Argument 1 of numbers");
        output.Dispose();
        Refusal.Says<ObjectDisposedException>(() => Launch(output), "Argument 1 of numbers");
    }

    [Fact]
    public void BoolsStructsVectorsAndEnumsArriveFieldByFieldOrAreRefusedWithBothSizes()
    {
        KernelArg mixed = KernelArg.Of(new Mixed(-5, 6.25, 7)), three = KernelArg.Of(new Float3(8, 0, 9)), four = KernelArg.Of(new Float4(10, 0, 0, 11));
        void Launch(KernelArg m, KernelArg v, KernelArg w) => module.GetKernel("layout").Launch(One, false, true, output, -4, m, v, w, KernelArg.Of(Mode.Fast));
        Launch(mixed, three, four);
        Assert.Equal([0, 1, -4, -5, 6.25, 7, 8, 9, 10, 11, 1], output.ToArray());

        Refusal.Says(() => Launch(KernelArg.Of(new PackedMixed(1, 2, 3)), three, four), "Argument 5", "Mixed", "24 bytes", "11 bytes");
        Refusal.Says(() => Launch(mixed, four, four), "Argument 6", "float3", "12 bytes", "float4", "16 bytes");
        Refusal.Says(() => Launch(mixed, three, three), "Argument 7", "16 bytes", "12 bytes");
    }

    [Fact]
    public void APointerTakesOnlyBuffersWithItsElementsStrideAndAlignment()
    {
        DeviceBuffer<Mixed> structs = Gpu.Upload<Mixed>([default, new(1, 2.5, 3)]);
        DeviceBuffer<float> floats = Gpu.Upload<float>([0, 1, 2, 3, 4, 5, 6, 7, 8]);
        DeviceBuffer<byte> bytes = Gpu.Upload<byte>([9, 8, 7]);
        void Launch(KernelArg m, KernelArg v, KernelArg b) => module.GetKernel("pointers").Launch(One, output, m, v, b, KernelArg.Null);
        Launch(structs, floats, bytes.Slice(1));
        Assert.Equal([2.5, 5, 7, 1], output.Slice(0, 4).ToArray());

        Refusal.Says(() => Launch(Gpu.Allocate<PackedMixed>(8), floats, bytes), "Argument 2", "24 bytes", "11 bytes");
        Refusal.Says(() => Launch(structs, Gpu.Allocate<Float3>(8), bytes), "Argument 3", "16 bytes", "12 bytes");
        Refusal.Says(() => Launch(structs, floats.Slice(1), bytes), "Argument 3", "aligned to 16");
        Refusal.Says(() => Launch(structs, floats, floats), "Argument 4", "unsigned char", "a buffer of float");
    }

    [Fact]
    public void ParametersPastFourKibibytesArrive()
    {
        Kernel kernel = Gpu.Compile("struct Big { int v[1250]; }; __global__ void big(Big b, double* out) { *out = b.v[1249]; }").GetKernel("big");
        unsafe
        {
            Big big = default;
            big.Values[1249] = 42;
            kernel.Launch(One, KernelArg.Of(big), output);
        }

        Assert.Equal(42, output.ToArray()[0]);
    }

    private unsafe struct Big
    {
        public fixed int Values[1250];
    }
}
