namespace Mooring.Cuda.Tests;

[Isolated]
public sealed class RecoveryTests
{
    [Theory]
    [InlineData(Mishap.Fault, false)]
    [InlineData(Mishap.TimeOut, false)]
    [InlineData(Mishap.Kill, true)]
    public static void TheMainJobGoesOnAndOnlyWhatLostWorkCouldWriteIsDamaged(Mishap mishap, bool standby)
    {
        using CudaInstance gpu = Mishaps.Open(limit: mishap == Mishap.TimeOut ? Mishaps.Limit : null, standby: standby);
        var (job, mishaps, textures) = (new MainJob(gpu, 5), new Mishaps(gpu), new EveryTexture(gpu));
        DeviceBuffer<int> output = gpu.Allocate<int>(8), input = gpu.Upload(Work.Ramp(8)), large = gpu.Upload(Work.Ramp(1 << 20));
        DeviceBuffer<int> readOnly = input.ToReadOnly();
        job.Run();
        textures.Check();
        (ulong address, int? process) = (large.Address, gpu.WorkerProcessId);

        mishaps.Cause(mishap, output, input);
        CudaDeviceFaultedException fault = Assert.Throws<CudaDeviceFaultedException>(gpu.Synchronize);

        Assert.Equal((true, mishap == Mishap.TimeOut), (fault.Recovered, fault.TimedOut));
        Assert.Contains(mishap == Mishap.Fault ? "Unfinished launches: stray." : "Unfinished launches: sleep_for, add.", fault.Message);
        Assert.Contains(mishap switch { Mishap.Fault => "ILLEGAL_ADDRESS", Mishap.TimeOut => "time limit", _ => "killed" }, fault.Message);
        Assert.Equal(mishap == Mishap.Fault ? "stray" : null, fault.Kernel);
        gpu.Synchronize();
        job.Run();
        textures.Check();
        Assert.Equal((true, false, false), (output.IsDamaged, input.IsDamaged, gpu.IsFaulted));
        Assert.Equal(Work.Ramp(8), readOnly.ToArray());
        Assert.Equal(Work.Ramp(1 << 20), large.ToArray());
        Assert.Equal(address, large.Address);
        Assert.NotEqual(process, gpu.WorkerProcessId);
        TestHost.Eventually(() => !Mishaps.IsRunning(process!.Value), "the old worker is gone");
    }

    [Fact]
    [EmulatorOnly("repeats kills")]
    public static async Task EachWaitForLostWorkThrowsAndAStreamReportsItsLossOnce()
    {
        using CudaInstance gpu = Mishaps.Open();
        var mishaps = new Mishaps(gpu);
        CudaStream lost = gpu.CreateStream(), awaited = gpu.CreateStream(), idle = gpu.CreateStream(), disposed = gpu.CreateStream();
        DeviceBuffer<int> input = gpu.Upload(Work.Ramp(8));
        PinnedBuffer<int> pinned = gpu.AllocatePinned<int>(8);
        CudaEvent before = lost.RecordEvent();
        gpu.Synchronize();
        Array.ForEach([lost, awaited, disposed], stream => mishaps.Sleep(6000, stream));
        CudaEvent after = lost.RecordEvent();
        input.CopyTo(pinned, lost);
        Task<int[]> download = input.ToArrayAsync(awaited);
        disposed.Dispose();

        Mishaps.Kill(gpu);

        await Assert.ThrowsAsync<CudaDeviceFaultedException>(() => download);
        Array.ForEach<Action>([awaited.Synchronize, idle.Synchronize, before.Synchronize], wait => wait());
        CudaEvent late = lost.RecordEvent();
        Assert.Throws<CudaDeviceFaultedException>(lost.Synchronize);
        lost.Synchronize();
        lost.RecordEvent().Synchronize();
        Assert.Throws<CudaDeviceFaultedException>(late.Synchronize);
        Assert.Throws<CudaDeviceFaultedException>(() => idle.WaitFor(late));
        Assert.Throws<CudaDeviceFaultedException>(after.Synchronize);
        Assert.Throws<CudaDeviceFaultedException>(gpu.Synchronize);
        gpu.Synchronize();
        Assert.Contains("is damaged", Assert.Throws<CudaDeviceFaultedException>(() => pinned.ToArray()).Message);
        input.CopyTo(pinned, lost);
        Assert.Equal(Work.Ramp(8), pinned.ToArray());
    }

    [Fact]
    public static void GraphsTransformsAndConstantsWorkAgainByThemselves()
    {
        using CudaInstance gpu = Mishaps.Open();
        var work = new Work(gpu);
        DeviceBuffer<int> values = gpu.Upload(Work.Ramp(8));
        DeviceBuffer<ComplexF> signal = gpu.Upload(new ComplexF[] { new(1, 0), new(2, 0) }), spectrum = gpu.Allocate<ComplexF>(2);
        work.Module.SetConstant("offset", 100);
        CudaGraph graph = gpu.Record(stream => work.Add(values, values, 1, stream));
        graph.Launch();
        gpu.Fft.Forward(signal, spectrum, FftShape.Of1D(2));
        spectrum.Clear();
        gpu.Synchronize();

        Mishaps.Kill(gpu);

        graph.Launch();
        gpu.Fft.Forward(signal, spectrum, FftShape.Of1D(2));
        Assert.Equal(Work.Ramp(8, 202), values.ToArray());
        Assert.Equal([new ComplexF(3, 0), new ComplexF(-1, 0)], spectrum.ToArray());
    }

    [Fact]
    [EmulatorOnly("only the emulator knows an assertion's place")]
    public static void FaultedIsRaisedForEachFaultWhoseExceptionNamesItsPlace()
    {
        using CudaInstance gpu = Mishaps.Open();
        var mishaps = new Mishaps(gpu);
        int raised = 0;
        gpu.Faulted += (_, _) => Interlocked.Increment(ref raised);
        for (int round = 1; round <= 3; round++)
        {
            DeviceBuffer<int> values = gpu.Allocate<int>(1);
            mishaps.Module.GetKernel("insist").Launch(new LaunchShape(1, 1), 0);

            CudaDeviceFaultedException fault = Assert.Throws<CudaDeviceFaultedException>(round == 1 ? gpu.Synchronize : () => values.CopyTo(new int[1]));

            Assert.Equal(("insist", Work.Source.Split('\n').Length + 3), (fault.Kernel, fault.Line));
            Assert.True(fault.File?.Contains(" ") == false, fault.File);
            TestHost.Eventually(() => Volatile.Read(ref raised) == round, "Faulted is raised with no further call");
            Assert.False(gpu.IsFaulted);
        }
    }

    [Fact]
    [EmulatorOnly("repeats faults")]
    public static void AFaultsDetailsCrossAPluginsBoundary()
    {
        CudaDeviceFaultedException fault = Assert.Throws<CudaDeviceFaultedException>(() => new Sandbox().Call(Insist));
        Assert.Equal((true, false, "insist", true), (fault.Recovered, fault.TimedOut, fault.Kernel, fault.File is not null && fault.Line > 0));
    }

    [Fact]
    [EmulatorOnly("repeats kills")]
    public static async Task ACancelledWaitLeavesTheLossOfADisposedStreamToTheNext()
    {
        using CudaInstance gpu = Mishaps.Open();
        var mishaps = new Mishaps(gpu);
        using (CudaStream lost = gpu.CreateStream())
        {
            mishaps.Sleep(6000, lost);
        }

        Mishaps.Kill(gpu);
        mishaps.Sleep(1500);
        using var cancellation = new CancellationTokenSource();
        Task cancelled = gpu.SynchronizeAsync(cancellation.Token);
        cancellation.Cancel();
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => cancelled);

        await Assert.ThrowsAsync<CudaDeviceFaultedException>(() => gpu.SynchronizeAsync());
        gpu.Synchronize();
    }

    [Fact]
    [EmulatorOnly("repeats faults")]
    public static void AFaultReachesNoOtherWorkerAndCopiesGoBetweenThem()
    {
        using CudaInstance faulty = Mishaps.Open(), sound = Mishaps.Open(), plain = CudaInstance.Open();
        var (mishaps, work) = (new Mishaps(faulty), new Work(sound));
        DeviceBuffer<int> first = faulty.Upload(Work.Ramp(8)), second = sound.Upload(Work.Ramp(8)), third = plain.Allocate<int>(8), output = faulty.Allocate<int>(8);
        faulty.Synchronize();
        work.Sleep(500);
        work.Add(second, second, 1);

        mishaps.Cause(Mishap.Fault, output, first);
        Assert.Throws<CudaDeviceFaultedException>(faulty.Synchronize);

        Assert.Equal(Work.Ramp(8, 1), second.ToArray());
        Refusal.Says<CudaDeviceFaultedException>(() => second.CopyFrom(output), "is damaged");
        third.CopyFrom(second);
        output.CopyFrom(third);
        second.CopyFrom(first);
        Assert.Equal([.. Work.Ramp(8, 1), .. Work.Ramp(8)], output.ToArray().Concat(second.ToArray()));
    }

    private static void Insist()
    {
        using CudaInstance gpu = Mishaps.Open();
        new Mishaps(gpu).Module.GetKernel("insist").Launch(new LaunchShape(1, 1), 0);
        gpu.Synchronize();
    }
}
