namespace Mooring.Cuda.Tests;

[EmulatorOnly("reads the emulator's ledger")]
public sealed class LeakCheckTests
{
    private static long address;
    private static CudaInstance? held;

    [Fact]
    public void ANeighboursAllocationFailsATestUnlessItsKindIsAnnounced()
    {
        using IDisposable primary = Neighbour.UsePrimaryContext();
        string? Leaking(Action test)
        {
            string? failure = Failure(test);
            Neighbour.Call("cuMemFree_v2", address);
            return failure;
        }

        Assert.Equal($"leaked memory on emulator {Neighbour.Device}: 1", Leaking(Allocate));
        Assert.Contains("leaked memory", Leaking(AllocateAndAnnounceAStream));
        Assert.Null(Leaking(AllocateAndAnnounceIt));
    }

    [Fact]
    public void MemoryThatNoIdNamesFailsATestOnAnyDevice()
    {
        string? failure = Failure(KeepOnTheLastDevice);
        CudaDevice.Emulated(3).Forget(nameof(LeakCheckTests));
        Assert.Contains("leaked memory on emulator 3: 1", failure);
    }

    [Fact]
    public void AnOpenInstanceFailsATestOnlyWhileItIsReachable()
    {
        Assert.Null(Failure(Abandon));
        string? failure = Failure(Hold);
        held!.Dispose();
        Assert.Contains("leaked instances: 1", failure);
    }

    [Fact]
    [InProcess(InProcessAttribute.Neighbours)]
    public void AMisuseFailsATestUnlessItIsAnnounced()
    {
        Assert.Contains("cuMemFree_v2", Failure(FreeTwice));
        Assert.Contains("cuMemFree_v2", Failure(FreeTwiceAndAnnounceAnother));
        Assert.Null(Failure(FreeTwiceAndAnnounceIt));
    }

    [Fact]
    public void AMisuseFailsAScenario() =>
        Assert.Contains($"misused emulator {Neighbour.Device}: cuMemFree_v2", Assert.Throws<AssertionException>(() => Child.Run(FreeTwice)).Message);

    private static string? Failure(Action test)
    {
        LeakCheck check = LeakCheck.FromNow();
        check.Patience = TimeSpan.Zero;
        return new TestCase(test.Method).Execute(check)?.Message;
    }

    private static void Abandon() => CudaInstance.Open().Upload([1]);

    private static void Hold() => held = CudaInstance.Open();

    private static void Allocate()
    {
        using IDisposable primary = Neighbour.UsePrimaryContext();
        address = Neighbour.Get("cuMemAlloc_v2", 64);
    }

    [Leaves("stream", "it does not")]
    private static void AllocateAndAnnounceAStream() => Allocate();

    [Leaves("memory", "its caller frees it")]
    private static void AllocateAndAnnounceIt() => Allocate();

    private static void KeepOnTheLastDevice()
    {
        using CudaInstance gpu = CudaInstance.Open(CudaDevice.Emulated(3));
        gpu.GetOrKeep(nameof(LeakCheckTests), "1", () => gpu.Allocate<int>(1));
    }

    [Misuses("cuStreamDestroy", "it does not")]
    private static void FreeTwiceAndAnnounceAnother() => FreeTwice();

    [Misuses("cuMemFree", "it frees twice")]
    private static void FreeTwiceAndAnnounceIt() => FreeTwice();

    private static void FreeTwice()
    {
        using IDisposable primary = Neighbour.UsePrimaryContext();
        Allocate();
        Neighbour.Call("cuMemFree_v2", address);
        Assert.Throws<AssertionException>(() => Neighbour.Call("cuMemFree_v2", address));
    }
}
