using System.Diagnostics;
using System.Globalization;

namespace Mooring.Cuda.Tests;

public sealed class LaunchTimerTests : InstanceTest
{
    [Fact]
    public async Task TimesAreThoseOfKernelsOfKnownLength()
    {
        var work = new Work(Gpu);
        DeviceBuffer<int> values = Gpu.Upload(Work.Ramp(4));
        work.Sleep(1);
        var outside = Stopwatch.StartNew();
        using LaunchTimer timer = Gpu.TimeLaunches();
        Assert.Empty(timer.Report().Rows);
        work.Sleep(40);
        work.Add(values, values, 1);
        work.Sleep(5);
        work.Sleep(15);
        LaunchReport report = await timer.ReportAsync();

        Assert.Equal([("sleep_for", 3, 0), ("add", 1, 0)], Counts(report).OrderByDescending(row => row.Name));
        Assert.Equal(report.Rows.OrderByDescending(row => row.Total), report.Rows);
        LaunchTimes sleeps = report.Rows.Single(row => row.Name == "sleep_for");
        Assert.InRange(sleeps.Total.TotalMilliseconds, 59.9, outside.Elapsed.TotalMilliseconds - report.Rows.Single(row => row.Name == "add").Total.TotalMilliseconds);
        Assert.InRange(sleeps.Min.TotalMilliseconds, 4.9, (sleeps.Total - sleeps.Max).TotalMilliseconds / 2);
        Assert.InRange(sleeps.Max.TotalMilliseconds, 39.9, sleeps.Total.TotalMilliseconds - 19.9);
        Assert.InRange(sleeps.Total.Ticks - (3 * sleeps.Mean.Ticks), -3, 3);
        Assert.Equal(Work.Ramp(4, 1), values.ToArray());

        string[] lines = report.ToString().Split([Environment.NewLine], StringSplitOptions.None);
        string[] times = [.. new[] { sleeps.Total, sleeps.Mean, sleeps.Min, sleeps.Max }.Select(time => time.TotalMilliseconds.ToString("F4", CultureInfo.InvariantCulture))];
        Assert.Equal(["sleep_for", "3", .. times], lines.Single(line => line.StartsWith("sleep", StringComparison.Ordinal)).Split([' '], StringSplitOptions.RemoveEmptyEntries));
        Assert.Single(lines.Select(line => line.Length).Distinct());
    }

    [Fact]
    public void EveryStreamAndThreadOfTheInstanceIsCountedAndNoOther()
    {
        using CudaInstance other = CudaInstance.Open();
        (var work, var others, CudaStream older) = (new Work(Gpu), new Work(other), Gpu.CreateStream());
        var outside = Stopwatch.StartNew();
        using LaunchTimer timer = Gpu.TimeLaunches();
        others.Sleep(0);
        Parallel.For(0, 4, thread =>
        {
            using CudaStream newer = Gpu.CreateStream();
            using DeviceBuffer<int> values = Gpu.Allocate<int>(1);
            for (int round = 0; round < 30; round++)
            {
                work.Add(values, values, 1, thread switch { 0 => older, 1 => newer, _ => null });
            }
        });
        Assert.Equal([("add", 120, 0)], Counts(timer.Report()));

        // Launches on one stream cannot overlap, whichever threads make them.
        outside.Restart();
        Parallel.For(0, 4, _ => Enumerable.Range(0, 5).ToList().ForEach(_ => work.Sleep(2)));
        Assert.InRange(timer.Report().Rows.Single(row => row.Name == "sleep_for").Total.TotalMilliseconds, 39, outside.Elapsed.TotalMilliseconds);
    }

    [Fact]
    public void AReplayIsOneLaunchAndRecordingOrARefusedLaunchIsNone()
    {
        var work = new Work(Gpu);
        using BlurModule blur = BlurModule.Load(Gpu);
        (DeviceBuffer<int> values, DeviceBuffer<double> wrong) = (Gpu.Allocate<int>(1), Gpu.Allocate<double>(1));
        using LaunchTimer timer = Gpu.TimeLaunches();
        using CudaGraph graph = Gpu.Record(stream =>
        {
            work.Sleep(5, stream);
            work.Add(values, values, 1, stream);
            work.Sleep(5, stream);
        });
        Assert.ThrowsAny<ArgumentException>(() => work.Module.GetKernel("add").Launch(new LaunchShape(1, 1), wrong, wrong, 1, 1));
        Assert.Empty(timer.Report().Rows);

        graph.Launch();
        graph.Launch();
        blur.Fill(new LaunchShape(1, 1), wrong, 8);
        LaunchReport report = timer.Report();
        Assert.Equal([("fill", 1, 0), ("graph(sleep_for, add)", 2, 0)], Counts(report));
        Assert.True(report.Rows.Single(row => row.Count == 2).Min.TotalMilliseconds >= 9.9);
        Assert.Equal([2], values.ToArray());
    }

    [Fact]
    public void TimersOverlapAndAReportOutlivesThem()
    {
        var work = new Work(Gpu);
        LaunchTimer first = Gpu.TimeLaunches();
        work.Sleep(0);
        LaunchTimer second = Gpu.TimeLaunches();
        work.Sleep(0);
        LaunchReport early = first.Report();
        work.Sleep(10);
        first.Dispose();
        work.Sleep(0);
        Assert.Equal([("sleep_for", 3, 0)], Counts(second.Report()));
        Assert.Throws<ObjectDisposedException>(first.Report);

        work.Sleep(10);
        Gpu.Dispose();
        Assert.Throws<ObjectDisposedException>(second.Report);
        Assert.Equal([("sleep_for", 2, 0)], Counts(early));
    }

    [Fact]
    [Exclusive]
    [EmulatorOnly("holds the device")]
    public async Task ALaunchNeverWaitsButAReportDoesUntilItIsCancelledOrTheInstanceCloses()
    {
        var work = new Work(Gpu);
        work.Sleep(0);
        Gpu.Synchronize();
        using var emulator = new Emulator();
        using var cancellation = new CancellationTokenSource();
        using LaunchTimer timer = Gpu.TimeLaunches();
        emulator.HoldCompute();
        Enumerable.Range(0, 50).ToList().ForEach(_ => work.Sleep(0));
        (Task cancelled, Task closed) = (timer.ReportAsync(cancellation.Token), timer.ReportAsync());
        cancellation.CancelAfter(20);
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => cancelled);
        Gpu.Dispose();
        await Assert.ThrowsAsync<ObjectDisposedException>(() => closed);
    }

    [Fact]
    [Exclusive]
    [EmulatorOnly("counts the driver's calls")]
    public void AForgottenTimerStopsWhenItIsCollected()
    {
        Kernel sleep = new Work(Gpu).Module.GetKernel("sleep_for");
        using var emulator = new Emulator();
        long Records()
        {
            Gpu.Synchronize();
            long before = emulator.Calls("cuEventRecord");
            Enumerable.Range(0, 50).ToList().ForEach(_ => sleep.Launch(new LaunchShape(1, 1), 0));
            Gpu.Synchronize();
            return emulator.Calls("cuEventRecord") - before;
        }

        long whileTimed = 0;
        var forgetful = new Thread(() =>
        {
            LaunchTimer timer = Gpu.TimeLaunches();
            whileTimed = Records();
            GC.KeepAlive(timer);
        });
        forgetful.Start();
        forgetful.Join();
        Assert.True(whileTimed >= 100);
        TestHost.Eventually(
            () =>
            {
                TestHost.Collect();
                return Records() < 25;
            },
            "launches record no events");
    }

    [Fact]
    [Exclusive]
    [EmulatorOnly("stalls the driver")]
    public void LaunchesPastTheBoundAreCountedWithNoEventsAndNoWait()
    {
        const int Bound = 8192;
        var work = new Work(Gpu);
        Kernel add = work.Module.GetKernel("add");
        DeviceBuffer<int> total = Gpu.Allocate<int>(1);
        using var emulator = new Emulator();
        using LaunchTimer timer = Gpu.TimeLaunches();
        emulator.Stall("cuEventElapsedTime", 200_000, nth: 1);
        for (int round = 0; round < Bound + 100; round++)
        {
            add.Launch(new LaunchShape(1, 1), total, total, 1, 1);
        }

        Assert.Equal([Bound + 100], total.ToArray());
        emulator.Clear();
        Assert.Equal([("add", Bound, 100)], Counts(timer.Report()));

        long created = emulator.Calls("cuEventCreate");
        Enumerable.Range(0, 100).ToList().ForEach(_ => work.Add(total, total, 1));
        Assert.Equal([("add", Bound + 100, 100)], Counts(timer.Report()));
        Assert.InRange(emulator.Calls("cuEventCreate") - created, 0, 50);
    }

    [Theory]
    [Exclusive]
    [EmulatorOnly("fails the driver's calls")]
    [InProcess("a worker ends when such a call fails")]
    [InlineData("cuEventCreate")]
    [InlineData("cuEventRecord")]
    [InlineData("cuEventElapsedTime")]
    public void ALaunchThatCannotBeTimedStillRuns(string failing)
    {
        var work = new Work(Gpu);
        DeviceBuffer<int> total = Gpu.Allocate<int>(1);
        using var emulator = new Emulator();
        using LaunchTimer timer = Gpu.TimeLaunches();
        emulator.Fail(failing);
        work.Add(total, total, 1);
        Assert.Equal([("add", 0, 1)], Counts(timer.Report()));
        emulator.Clear();
        work.Add(total, total, 1);
        Assert.Equal([("add", 1, 1)], Counts(timer.Report()));
        Assert.Equal([2], total.ToArray());
    }

    [Fact]
    [Exclusive]
    [EmulatorOnly("destroys the context")]
    [InProcess(InProcessAttribute.Neighbours)]
    public void ATimerGoesOnAfterALostContext()
    {
        var work = new Work(Gpu);
        using var emulator = new Emulator();
        using LaunchTimer timer = Gpu.TimeLaunches();
        work.Sleep(0);
        work.Sleep(0);
        timer.Report();
        Gpu.Device.Trim();

        // The stall keeps the timer's thread out of the context while that is destroyed.
        emulator.Stall("cuDevicePrimaryCtxGetState", 200_000, nth: 2);
        work.Sleep(0);
        emulator.UntilWaiting();
        Neighbour.DestroyPrimaryContext();
        emulator.Clear();
        Assert.Equal([("sleep_for", 2, 1)], Counts(timer.Report()));
        work.Sleep(0);
        Assert.Equal([("sleep_for", 3, 1)], Counts(timer.Report()));
    }

    [Fact]
    public void ATimerGoesOnAfterAWorkersFault()
    {
        using CudaInstance gpu = Mishaps.Open();
        (var mishaps, DeviceBuffer<int> values) = (new Mishaps(gpu), gpu.Allocate<int>(1));
        using LaunchTimer timer = gpu.TimeLaunches();
        mishaps.Sleep(5);
        timer.Report();
        mishaps.Cause(Mishap.Fault, values, values);
        Assert.Equal([("sleep_for", 1, 0), ("stray", 0, 1)], Counts(timer.Report()));
        Assert.True(Assert.Throws<CudaDeviceFaultedException>(gpu.Synchronize).Recovered);

        mishaps.Sleep(5);
        LaunchReport report = timer.Report();
        Assert.Equal([("sleep_for", 2, 0), ("stray", 0, 1)], Counts(report));
        Assert.True(report.Rows[0].Min.TotalMilliseconds >= 4.9);
        Assert.Contains("Untimed", report.ToString());
    }

    [Fact]
    public void ATimerHidesNoRaceFromACheckingEmulatorAndReportsAfterTheFault()
    {
        using CudaInstance gpu = CudaInstance.Open(CudaDevice.CreateEmulator(new EmulatorOptions()));
        (var work, DeviceBuffer<int> values) = (new Work(gpu), gpu.Upload(Work.Ramp(1)));
        (CudaStream first, CudaStream second) = (gpu.CreateStream(), gpu.CreateStream());
        using LaunchTimer timer = gpu.TimeLaunches();
        work.Add(values, values, 1, first);
        timer.Report();
        work.Add(values, values, 1, second);
        Assert.Equal(CudaFaultKind.Race, Assert.Throws<CudaDeviceFaultedException>(gpu.Synchronize).Kind);
        Assert.Equal([("add", 1, 1)], Counts(timer.Report()));
    }

    private static (string Name, int Count, int Untimed)[] Counts(LaunchReport report) =>
        [.. report.Rows.Select(row => (row.Name, (int)row.Count, (int)row.Untimed)).OrderBy(row => row.Name, StringComparer.Ordinal)];
}
