using System.Globalization;

namespace Mooring.Cuda.Tests;

/// <summary>The driver answers a poll with an error. Each fault spoils an emulated device, so it gets a process of its own.</summary>
[InProcess(InProcessAttribute.Final)]
public sealed class FailedPollTests
{
    private const int Unknown = 999, Watchdog = 702, Block = 1 << 20;

    [Theory]
    [InlineData("226")]
    [InlineData("721")]
    [InlineData("810")]
    [InlineData("911")]
    public void OnePollThatFailsWithAPermanentCodeIsAFault(string code) => Child.Run(FailOnePoll, code);

    [Theory]
    [InlineData("999")]
    [InlineData("1")]
    public void PollsThatKeepFailingWithAnyCodeAreAFault(string code) => Child.Run(FailEveryPoll, code);

    [Theory]
    [InlineData("trim", "999")]
    [InlineData("allocate", "999")]
    [InlineData("trim", "226")]
    [InlineData("allocate", "911")]
    public void ReclaimingMemoryEndsWhenItsPollsKeepFailing(string how, string code) => Child.Run(ReclaimWhilePollsFail, how, code);

    [Theory]
    [InlineData("999")]
    [InlineData("810")]
    public void ADeviceThatFailsEveryCallEndsItsWaitsAndCanBeClosed(string code) => Child.Run(FailEveryCall, code);

    [Fact]
    [Isolated]
    public void SinglePollsThatFailWithAnUnlistedCodeAreNoFault()
    {
        using CudaInstance gpu = CudaInstance.Open(CudaDevice.Emulator);
        using var emulator = new Emulator();
        DeviceBuffer<int> values = gpu.Allocate<int>(4);
        for (int round = 0; round < 40; round++)
        {
            values.CopyFrom(Work.Ramp(4, round));
            emulator.Fail("cuEventQuery", nth: 1, Unknown);
            try
            {
                gpu.Synchronize();
            }
            catch (CudaException error) when (error is not CudaDeviceFaultedException)
            {
                // The call may report the failure or poll again.
            }

            Assert.Equal(1, emulator.Injected.Count);
            emulator.Clear();
            Assert.Equal(Work.Ramp(4, round), values.ToArray());
        }
    }

    [Fact]
    public void ATimeoutIsBlamedOnTheWatchdog() => Child.Run(TimeOut);

    [FaultsTheDevice]
    private static void TimeOut()
    {
        using CudaInstance gpu = OpenWithHeldWork(out Emulator emulator);
        emulator.Fault(Watchdog);
        Refusal.Says<CudaDeviceFaultedException>(gpu.Synchronize, "CUDA_ERROR_LAUNCH_TIMEOUT", "watchdog");
    }

    [FaultsTheDevice]
    private static void FailOnePoll(string code)
    {
        using CudaInstance gpu = OpenWithHeldWork(out Emulator emulator);
        emulator.Fail("cuEventQuery", nth: 1, Number(code));
        OwnThread.Run(() => Assert.Throws<CudaDeviceFaultedException>(gpu.Synchronize), "the wait ends");
        RequireFaulted(gpu);
    }

    [FaultsTheDevice]
    private static void FailEveryPoll(string code)
    {
        using CudaInstance gpu = OpenWithHeldWork(out Emulator emulator);
        emulator.Fail("cuEventQuery", code: Number(code));
        WaitUntilFaulted(gpu);
        RequireFaulted(gpu);
    }

    [FaultsTheDevice]
    private static void FailEveryCall(string code)
    {
        using CudaInstance gpu = OpenWithHeldWork(out Emulator emulator);
        Task pending = gpu.SynchronizeAsync();
        emulator.Fault(Number(code));
        Assert.ThrowsAny<CudaException>(() => OwnThread.Join(pending, "the pending wait ends"));
        WaitUntilFaulted(gpu);
        RequireFaulted(gpu);
    }

    [FaultsTheDevice]
    private static void ReclaimWhilePollsFail(string how, string code)
    {
        using CudaInstance gpu = OpenWithHeldWork(out Emulator emulator);
        gpu.Allocate<byte>(Block).Dispose();
        emulator.CapMemory(2 * Block);
        emulator.Fail("cuEventQuery", code: Number(code));
        OwnThread.Run(how == "trim" ? gpu.Device.Trim : () => Assert.ThrowsAny<CudaException>(() => gpu.Allocate<byte>(3 * Block / 2)), "the call ends");
        RequireFaulted(gpu);
    }

    // The work never runs, so only an error can end a wait for it.
    private static CudaInstance OpenWithHeldWork(out Emulator emulator)
    {
        CudaInstance gpu = CudaInstance.Open(CudaDevice.Emulator);
        emulator = new Emulator();
        emulator.HoldCompute();
        gpu.Allocate<int>(4);
        emulator.UntilWaiting();
        return gpu;
    }

    private static void WaitUntilFaulted(CudaInstance gpu) => OwnThread.Run(
        () => Assert.True(
            Enumerable.Range(0, 100).Any(_ => Assert.ThrowsAny<CudaException>(gpu.Synchronize) is CudaDeviceFaultedException),
            "100 waits failed in a row, and none with a fault"),
        "the waits end");

    private static void RequireFaulted(CudaInstance gpu)
    {
        Assert.Throws<CudaDeviceFaultedException>(() => gpu.Allocate<int>(1));
        gpu.Dispose();
        OwnThread.Run(gpu.Device.Trim, "a trim ends");
        Assert.Equal(0, CudaDiagnostics.Snapshot().PendingReleases);
    }

    private static int Number(string code) => int.Parse(code, CultureInfo.InvariantCulture);
}
