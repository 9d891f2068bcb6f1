namespace Mooring.Cuda.Tests;

[Isolated]
[EmulatorOnly("repeats faults")]
public sealed class DamageTests
{
    private const string Routes = """
        surface<void, 2> canvas;
        texture<int, 2, cudaReadModeElementType> picture;
        __device__ int* target;
        __global__ void idle() { }
        __global__ void by_surface(surface<void, 2> image) { }
        __global__ void by_object(cudaTextureObject_t image) { }
        __global__ void by_const(const int* values) { }
        __global__ void by_restrict(const int* __restrict__ values) { }
        __global__ void by_const_pointer(int* const values) { }
        __global__ void by_const_reference(const int& value) { }
        __global__ void by_reference(int& value) { }
        __global__ void by_address(void* values) { }
        """;

    [Fact]
    public static void EveryUseOfDamagedMemoryThrowsUntilAllOfItIsOverwrittenOrAccepted()
    {
        using CudaInstance gpu = Mishaps.Open();
        var (mishaps, work) = (new Mishaps(gpu), new Work(gpu));
        DeviceBuffer<int> output = gpu.Allocate<int>(8), input = gpu.Upload(Work.Ramp(8)), other = gpu.Allocate<int>(8);
        PinnedBuffer<int> pinned = gpu.AllocatePinned<int>(8);
        Action[] uses = [() => output.ToArray(), () => work.Add(other, output, 1), () => work.Add(output, input, 1), () => other.CopyFrom(output), () => output.CopyTo(pinned), () => output.ToReadOnly()];
        Action[] mendings = [() => output.Slice(3).CopyFrom(new int[5]), () => output.Slice(2).Clear(), () => output.CopyFrom(pinned), output.AcceptContents];
        foreach (Action mend in mendings)
        {
            gpu.Synchronize();
            mishaps.Cause(Mishap.Fault, output, input);
            Assert.Contains("a kernel faulted", Assert.Throws<CudaDeviceFaultedException>(() => output.ToArray()).Message);
            output.Slice(0, 3).CopyFrom(new int[3]);
            Assert.All(uses, use => Assert.Contains("is damaged", Assert.Throws<CudaDeviceFaultedException>(use).Message));

            mend();

            Assert.False(output.IsDamaged);
            Assert.Equal(new int[8], output.ToArray());
        }
    }

    [Fact]
    public static void ARepeatedLaunchThatWritesWhatTheLastOneReadStillDamagesIt()
    {
        using CudaInstance gpu = Mishaps.Open();
        var mishaps = new Mishaps(gpu);
        DeviceBuffer<int> first = gpu.Allocate<int>(8), second = gpu.Allocate<int>(8);
        gpu.Synchronize();
        mishaps.Sleep(6000);
        mishaps.Module.GetKernel("add").Launch(new LaunchShape(1, 1), first, second, 1, 1);
        mishaps.Module.GetKernel("add").Launch(new LaunchShape(1, 1), second, first, 1, 1);

        Mishaps.Kill(gpu);

        Assert.Equal((true, true), (first.IsDamaged, second.IsDamaged));
    }

    [Fact]
    public static void LostWorkDamagesWhatItCouldWriteByEachRouteAndNothingElse()
    {
        using CudaInstance gpu = Mishaps.Open();
        CudaModule module = gpu.Compile(Routes);
        var (one, cases) = (new LaunchShape(1, 1), new List<(string Name, bool Writes, Func<bool> IsDamaged, Action Enqueue)>());
        void Buffer(string name, bool writes, Action<DeviceBuffer<int>> use) => Add(name, writes, gpu.Allocate<int>(4), memory => use((DeviceBuffer<int>)memory));
        void Image(string name, bool writes, Action<Texture<int>> use) => Add(name, writes, gpu.CreateTexture<int>(TextureShape.Of2D(2, 2), new() { AllowSurface = true }), memory => use((Texture<int>)memory));
        void Add<T>(string name, bool writes, DeviceMemory<T> memory, Action<DeviceMemory<T>> use)
            where T : unmanaged => cases.Add((name, writes, () => memory.IsDamaged, () => use(memory)));

        foreach ((string kernel, bool writes) in new[] { ("by_const", false), ("by_restrict", false), ("by_const_reference", false), ("by_const_pointer", true), ("by_reference", true), ("by_address", true) })
        {
            Buffer(kernel, writes, buffer => module.GetKernel(kernel).Launch(one, buffer));
        }

        DeviceBuffer<int> source = gpu.Allocate<int>(4);
        DeviceBuffer<float> factor = gpu.Allocate<float>(1);
        Buffer("hidden", true, buffer => module.GetKernel("idle").Launch(one, KernelArg.Uses(buffer)));
        Buffer("bound buffer", true, buffer => module.BindBuffer("target", buffer));
        Buffer("copied to", true, buffer => buffer.CopyFrom(source));
        Buffer("uploaded to", true, buffer => buffer.CopyFrom(new int[4]));
        Buffer("graph", true, buffer => gpu.Record(stream => buffer.Clear(stream)).Launch());
        Image("surface parameter", true, image => module.GetKernel("by_surface").Launch(one, image));
        Image("texture parameter", false, image => module.GetKernel("by_object").Launch(one, image));
        Image("bound surface", true, image => module.BindTexture("canvas", image));
        Image("bound texture", false, image => module.BindTexture("picture", image));
        Add("product", true, gpu.Allocate<float>(1), product => gpu.Blas.Gemm(factor.AsMatrix(1, 1), factor.AsMatrix(1, 1), ((DeviceBuffer<float>)product).AsMatrix(1, 1)));
        Add("copied from", false, source, _ => { });
        Add("factor", false, factor, _ => { });
        var mishaps = new Mishaps(gpu);
        gpu.Synchronize();

        mishaps.Sleep(60_000);
        cases.ForEach(route => route.Enqueue());
        module.GetKernel("idle").Launch(one);
        Mishaps.Kill(gpu);

        Assert.Equal(cases.Where(route => route.Writes).Select(route => route.Name), cases.Where(route => route.IsDamaged()).Select(route => route.Name));
    }

    [Fact]
    public static void WhatEndedWellBeforeAFaultOnItsStreamIsNotDamagedThoughNothingWaitedForIt()
    {
        using CudaInstance gpu = Mishaps.Open();
        var mishaps = new Mishaps(gpu);
        DeviceBuffer<int> finished = gpu.Allocate<int>(1), output = gpu.Allocate<int>(1);
        gpu.Synchronize();
        mishaps.Module.GetKernel("poke").Launch(new LaunchShape(1, 1), finished);
        Thread.Sleep(1500);

        mishaps.Cause(Mishap.Fault, output, finished);
        Mishaps.Settle(gpu);

        Assert.Equal([7], finished.ToArray());
    }

    [Fact]
    public static void AnUploadThatIsCutShortBetweenItsPiecesDamagesItsDestination() => Child.Run(CutAnUploadShort, Mishaps.WithCommands);

    [Fact]
    public static void ATextureTooWideToOutliveItsWorkerIsDamagedUnlessItIsRestorable()
    {
        using CudaInstance gpu = Mishaps.Open();
        int[] texels = Work.Ramp(40_000);
        Texture<int> plain = gpu.CreateTexture(texels, TextureShape.Of2D(texels.Length, 1));
        Texture<int> restorable = gpu.CreateTexture(texels, TextureShape.Of2D(texels.Length, 1), new() { Restorable = true });
        gpu.Synchronize();

        Mishaps.Kill(gpu);

        Assert.Equal((true, false), (plain.IsDamaged, restorable.IsDamaged));
        Assert.Equal(texels, restorable.ToArray());
        plain.CopyFrom(texels);
        Assert.Equal(texels, plain.ToArray());
    }

    [Fact]
    public static void AKeptBufferThatIsDamagedIsMadeAgain()
    {
        using CudaInstance gpu = Mishaps.Open("keeper");
        int made = 0;
        DeviceBuffer<int> Kept(string name) => gpu.GetOrKeep(name, "1", () => gpu.Upload(Work.Ramp(8, ++made)));
        (DeviceBuffer<int> written, DeviceBuffer<int> read) = (Kept("written"), Kept("read"));
        gpu.Synchronize();

        new Mishaps(gpu).Cause(Mishap.Fault, written, read);
        Mishaps.Settle(gpu);

        Assert.Equal([.. Work.Ramp(8, 3), .. Work.Ramp(8, 2)], Kept("written").ToArray().Concat(Kept("read").ToArray()));
        Assert.All(["written", "read"], name => gpu.Device.Forget(name));
    }

    // The upload waits for staging memory, so none of its work is unfinished on the device.
    private static void CutAnUploadShort()
    {
        using CudaInstance gpu = CudaInstance.Open();
        using var emulator = new Emulator();
        DeviceBuffer<int> values = gpu.AllocateUninitialized<int>(16 << 20);
        emulator.Stall("cuMemHostRegister", 60_000);
        Task upload = OwnThread.Start(() => values.CopyFrom(new int[values.Length]));
        emulator.UntilWaiting();

        Mishaps.Kill(gpu);

        Assert.Throws<CudaDeviceFaultedException>(() => OwnThread.Join(upload, "the upload ends"));
        Assert.True(values.IsDamaged);
    }
}
