namespace Mooring.Cuda.Tests;

/// <summary>Whatever needs device memory gets the pool's when it runs short.</summary>
[EmulatorOnly("makes the driver run out of memory")]
[Exclusive]
public sealed class ReclaimTests : InstanceTest
{
    private const int Pooled = 32 << 20;
    private readonly Emulator emulator = new(Neighbour.Device);

    public static IEnumerable<object[]> Rows =>
        [["cuGraphInstantiate"], ["cuModuleLoad"], ["cuStreamCreate"], ["cublasCreate"], ["cufftCreate"], ["cufftMakePlan"], [ArrayCreation]];

    private static string ArrayCreation => TestHost.InWorkers ? "cuExternalMemoryGetMappedMipmappedArray" : "cuArray3DCreate";

    public override void Dispose()
    {
        emulator.Dispose();
        base.Dispose();
    }

    [Fact]
    public void AGraphIsInstantiatedAfterATrim() => RequireTrimAndRetry("cuGraphInstantiate");

    [Fact]
    public void AModuleIsLoadedAfterATrim() => RequireTrimAndRetry("cuModuleLoad");

    [Fact]
    public void AStreamIsCreatedAfterATrim() => RequireTrimAndRetry("cuStreamCreate");

    [Fact]
    public void ABlasHandleIsCreatedAfterATrim() => RequireTrimAndRetry("cublasCreate");

    [Theory]
    [InlineData("cufftCreate")]
    [InlineData("cufftMakePlan")]
    public void AnFftPlanIsMadeAfterATrim(string function) => RequireTrimAndRetry(function);

    [Theory]
    [MemberData(nameof(Rows))]
    public void WhatATrimDoesNotHelpIsOutOfMemoryAndWorksLater(string function)
    {
        Action use = Prepare(function);
        emulator.Fail(function, code: Emulator.OutOfMemory);
        Assert.Throws<CudaOutOfMemoryException>(use);
        Assert.True(emulator.Injected.Count > 1, "the call is tried again");
        emulator.Clear();
        use();
    }

    [Fact]
    public void ThePoolIsTrimmedWhenTheCardIsNearlyFullThoughAllocationsSucceed()
    {
        Gpu.Device.Trim();
        long before = emulator.Alive("memory").Bytes;
        Gpu.AllocateUninitialized<byte>(Pooled).Dispose();
        using DeviceBuffer<byte> first = Gpu.AllocateUninitialized<byte>(Pooled / 2);
        Assert.True(CudaDiagnostics.Snapshot().PooledBytes >= Pooled, "with room to spare, the pool keeps its block");

        emulator.SpillAfter(1 << 20);
        using DeviceBuffer<byte> second = Gpu.AllocateUninitialized<byte>(Pooled / 2);
        TestHost.Eventually(() => emulator.Alive("memory").Bytes <= before + first.Length + second.Length, "the pooled block is freed");
    }

    private void RequireTrimAndRetry(string function)
    {
        Action use = Prepare(function);
        Gpu.AllocateUninitialized<byte>(Pooled).Dispose();
        emulator.FailBelow(function, Gpu.Device.GetFreeMemory() + (Pooled / 2));
        use();
        Assert.True(emulator.Injected.Count > 0, $"{function} ran out of memory");
    }

    // Gives an operation that must call the function, because no store has anything for it, and that checks its result.
    private Action Prepare(string function)
    {
        DeviceBuffer<float> values = Gpu.Upload<float>([1, 2]), result = Gpu.Allocate<float>(2);
        DeviceBuffer<ComplexF> spectrum = Gpu.Allocate<ComplexF>(2);
        Gpu.Device.Trim();
        CudaStream stream = Gpu.CreateStream();
        return () =>
        {
            switch (function)
            {
                case "cuGraphInstantiate":
                    Gpu.Record(recording => result.CopyFrom(values, recording)).Launch();
                    Assert.Equal([1f, 2], result.ToArray());
                    break;
                case "cuModuleLoad":
                    Gpu.Compile("__global__ void mark(float* output) { *output = 9; }").GetKernel("mark").Launch(new LaunchShape(1, 1), result);
                    Assert.Equal([9f, 0], result.ToArray());
                    break;
                case "cuStreamCreate":
                    Assert.Equal([1f, 2], values.ToArray(Gpu.CreateStream()));
                    break;
                case "cublasCreate":
                    stream.Blas.Gemm(values.AsMatrix(1, 2), values.AsMatrix(2, 1), result.Slice(1).AsMatrix(1, 1));
                    Assert.Equal([0f, 5], result.ToArray());
                    break;
                case var _ when function == ArrayCreation:
                    Assert.Equal([3, 4], Gpu.CreateTexture(Work.Ramp(2, 3), TextureShape.Of2D(2, 1)).ToArray());
                    break;
                default:
                    Gpu.Fft.Forward(values, spectrum, FftShape.Of1D(2));
                    Assert.Equal<ComplexF>([new(3, 0), new(-1, 0)], spectrum.ToArray());
                    break;
            }
        };
    }
}
