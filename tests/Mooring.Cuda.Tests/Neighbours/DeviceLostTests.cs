namespace Mooring.Cuda.Tests;

/// <summary>A neighbour destroys the primary context, by releasing references that it never took.</summary>
[Exclusive]
[InProcess(InProcessAttribute.Neighbours)]
public sealed class DeviceLostTests : InstanceTest
{
    private const string Together = "on a GPU it runs in a child process, in TheContractHoldsOnAGpu";

    [Fact]
    [GpuOnly]
    public static void TheContractHoldsOnAGpu() => Child.Run(RunTheContract);

    [Fact]
    [EmulatorOnly(Together)]
    public void TheMainJobRunsAgainWithItsModuleConstantsAndRestorableTexture() => RunTheMainJobAcross(Neighbour.DestroyPrimaryContext);

    [Fact]
    [EmulatorOnly("resets the device")]
    public void AResetIsSurvivedInTheSameWay() => RunTheMainJobAcross(new Emulator().Reset);

    [Fact]
    [EmulatorOnly(Together)]
    public void EachLossRaisesTheEventOnce()
    {
        int raised = 0;
        Gpu.DeviceLost += (_, _) => Interlocked.Increment(ref raised);
        for (int losses = 1; losses <= 2; losses++)
        {
            Neighbour.DestroyPrimaryContext();
            Parallel.For(0, 8, i => Assert.Equal([i], Gpu.Upload([i]).ToArray()));
            TestHost.Eventually(() => Volatile.Read(ref raised) >= losses, "the event is raised");
            Gpu.Synchronize();
            Assert.Equal(losses, raised);
        }
    }

    [Fact]
    [EmulatorOnly(Together)]
    public void LostMemoryThrowsAndItsOldAddressIsNeverTouched()
    {
        Gpu.Device.Trim();
        Neighbour.DestroyPrimaryContext();
        DeviceBuffer<int> lost = Gpu.Allocate<int>(1000);
        Gpu.Allocate<int>(1000).Dispose();
        var work = new Work(Gpu);
        long address = (long)lost.Address;
        Gpu.Synchronize();

        Neighbour.DestroyPrimaryContext();
        using IDisposable primary = Neighbour.UsePrimaryContext();
        long[] theirs = [Neighbour.Upload(Work.Ramp(1000, 1)), Neighbour.Upload(Work.Ramp(1000, 1))];
        Assert.True(theirs[0] == address || !TestHost.OnEmulator, "the address is handed out again");

        DeviceBuffer<int> fresh = Gpu.Allocate<int>(1000);
        Assert.All<Action>(
            [() => lost.ToArray(), () => lost.CopyFrom(new int[1000]), () => lost.Clear(), () => lost.CopyTo(fresh), () => lost.CopyFrom(fresh), () => work.Add(lost, fresh, 1)],
            use => Assert.Throws<CudaDeviceLostException>(use));
        lost.Dispose();
        Gpu.Device.Trim();
        Assert.All(theirs, block => Assert.Equal(Work.Ramp(1000, 1), Neighbour.Download<int>(block, 1000)));
        Assert.All(theirs, block => Neighbour.Call("cuMemFree_v2", block));
    }

    [Fact]
    [EmulatorOnly(Together)]
    public void ALostTextureStopsLaunchesUntilAnotherIsBound()
    {
        var job = new MainJob(Gpu, 5);
        job.Run();
        Neighbour.DestroyPrimaryContext();
        job.Allocate();
        Assert.Contains("source", Assert.Throws<CudaDeviceLostException>(job.Enqueue).Message);
        Assert.Throws<CudaDeviceLostException>(() => job.Image.ToArray());

        job.Module.BindTexture("source", new MainJob(Gpu, 5).Image);
        job.Run();
    }

    [Fact]
    [EmulatorOnly(Together)]
    public void StreamsAndPinnedBuffersComeBackButEventsGraphsAndKeptMemoryDoNot()
    {
        var work = new Work(Gpu);
        CudaStream stream = Gpu.CreateStream();
        PinnedBuffer<int> pinned = Gpu.AllocatePinned<int>(4);
        pinned.CopyFrom(Work.Ramp(4));
        CudaGraph graph = Gpu.Record(recording => work.Sleep(0, recording));
        CudaEvent mark = stream.RecordEvent();
        Gpu.GetOrKeep("lost", "1", () => Gpu.Upload([1]));
        Gpu.Synchronize();

        Neighbour.DestroyPrimaryContext();
        Assert.Throws<CudaDeviceLostException>(() => graph.Launch());
        Assert.Throws<CudaDeviceLostException>(mark.Synchronize);
        Assert.Equal([2], Gpu.GetOrKeep("lost", "1", () => Gpu.Upload([2])).ToArray());
        Gpu.Device.Forget("lost");

        DeviceBuffer<int> values = Gpu.Allocate<int>(4);
        values.CopyFrom(pinned, stream);
        work.Add(values, values, 10, stream);
        values.CopyTo(pinned, stream);
        Assert.Equal(Work.Ramp(4, 10), pinned.ToArray());
    }

    [Fact]
    [EmulatorOnly(Together)]
    public void APrivateContextIsUntouched()
    {
        using CudaInstance sheltered = CudaInstance.Open(new InstanceOptions { PrivateContext = true });
        int raised = 0;
        sheltered.DeviceLost += (_, _) => Interlocked.Increment(ref raised);
        var job = new MainJob(sheltered, 6);
        job.Run();

        Neighbour.DestroyPrimaryContext();
        Assert.Equal([1], Gpu.Upload([1]).ToArray());
        job.Check();
        job.Run();
        Assert.Equal(0, raised);
    }

    [Fact]
    [EmulatorOnly("resets the device")]
    [Misuses("is not alive", "a reset in the middle of a poll can't be caught before the driver sees a handle")]
    public async Task WaitsThatArePendingEndAndWriteNothing()
    {
        DeviceBuffer<int> values = Gpu.Upload(Work.Ramp(100, 1));
        Gpu.Synchronize();
        using var emulator = new Emulator();
        emulator.HoldCopies();
        int[] destination = new int[100];
        Task[] waits = [values.CopyToAsync(destination), Gpu.SynchronizeAsync()];
        emulator.UntilWaiting();

        emulator.Reset();
        foreach (Task wait in waits)
        {
            await Assert.ThrowsAnyAsync<CudaException>(() => wait);
        }

        Assert.Equal(new int[100], destination);
    }

    private static void RunTheContract()
    {
        TestCase[] contract = [.. TestCase.Discover().Where(test => test.SkipReason == Together)];
        Assert.NotEmpty(contract);
        foreach (TestCase test in contract)
        {
            Console.WriteLine(test.Name);
            test.Run();
        }
    }

    private void RunTheMainJobAcross(Action loss)
    {
        var job = new MainJob(Gpu, 7, restorable: true);
        job.Run();
        for (int round = 0; round < 2; round++)
        {
            loss();
            Assert.Throws<CudaDeviceLostException>(job.Check);
            job.Allocate();
            job.Run();
        }
    }
}
