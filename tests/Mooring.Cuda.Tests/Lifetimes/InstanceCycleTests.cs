namespace Mooring.Cuda.Tests;

public sealed class InstanceCycleTests
{
    [Fact]
    [Exclusive]
    public void EveryRoundEqualsTheFirstAndMemoryStaysFlat()
    {
        static void Round(int seed)
        {
            using CudaInstance gpu = CudaInstance.Open();
            new MainJob(gpu, seed).Run();
        }

        int rounds = TestHost.Count(100, 1000);
        var memory = MemoryWatch.After(() => Round(0));
        for (int round = 1; round <= rounds; round++)
        {
            Round(round);
        }

        memory.RequireFlat($"{rounds} instance cycles");
    }

    [Fact]
    public void TwoInstancesKeepTheirOwnConstantsAndTextures()
    {
        using CudaInstance first = CudaInstance.Open();
        using CudaInstance second = CudaInstance.Open();
        var one = new MainJob(first, 5);
        var other = new MainJob(second, 60);
        one.Enqueue();
        other.Enqueue();
        one.Check();
        other.Check();

        first.Dispose();
        other.Run();
    }

    [Fact]
    public void AReopenedInstanceStartsWithFreshConstantsAndZeroedMemory()
    {
        for (int round = 0; round < 3; round++)
        {
            using CudaInstance gpu = CudaInstance.Open();
            var work = new Work(gpu);
            DeviceBuffer<int> values = gpu.Allocate<int>(100);
            work.Add(values, values, 0);
            Assert.Equal(new int[100], values.ToArray());
            work.Module.SetConstant("offset", 9);
            work.Add(values, values, 0);
            gpu.Synchronize();
        }
    }

    [Fact]
    public void ClosingReleasesEveryChildAndRefusesItsUse()
    {
        CudaSnapshot before = CudaDiagnostics.Snapshot();
        CudaInstance gpu = CudaInstance.Open();
        DeviceBuffer<int> buffer = gpu.Allocate<int>(1000);
        CudaStream stream = gpu.CreateStream();
        var work = new Work(gpu);
        Kernel kernel = work.Module.GetKernel("sleep_for");
        Assert.Equal(before.DeviceBytes + 4000, CudaDiagnostics.Snapshot().DeviceBytes);

        gpu.Dispose();
        CudaSnapshot after = CudaDiagnostics.Snapshot();
        Assert.Equal((before.LiveInstances, before.LiveResources, before.DeviceBytes), (after.LiveInstances, after.LiveResources, after.DeviceBytes));
        Assert.All<Action>(
            [() => buffer.ToArray(), stream.Synchronize, gpu.Synchronize, () => gpu.Allocate<int>(1), () => work.Module.SetConstant("offset", 1), () => kernel.Launch(new LaunchShape(1, 1), 0)],
            use => Assert.Throws<ObjectDisposedException>(use));
        Assert.All<IDisposable>([buffer, stream, work.Module, gpu], resource => resource.Dispose());
    }

    [Fact]
    public void APrivateContextRunsTheMainJob()
    {
        using CudaInstance gpu = CudaInstance.Open(new InstanceOptions { PrivateContext = true });
        new MainJob(gpu, 8).Run();
    }

    [Fact]
    public void AnOwnerOfTheWrongKindIsRefused() =>
        Assert.Contains("System.String", Assert.Throws<ArgumentException>(() => CudaInstance.Open(new InstanceOptions { Owner = "me" })).Message);
}
