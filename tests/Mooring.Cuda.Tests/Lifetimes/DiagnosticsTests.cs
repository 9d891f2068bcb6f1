using System.Collections.Concurrent;
using System.Runtime.CompilerServices;

namespace Mooring.Cuda.Tests;

public sealed class DiagnosticsTests
{
    [Fact]
    public void TheLeakReportNamesWhereEachUndisposedResourceWasCreated()
    {
        var log = new ConcurrentQueue<string>();
        Action<string> throwing = _ => throw new FormatException();
        CudaDiagnostics.Log += throwing;
        CudaDiagnostics.Log += log.Enqueue;
        try
        {
            using CudaInstance gpu = CudaInstance.Open(new InstanceOptions { ReportLeaks = true });
            gpu.Allocate<int>(1).Dispose();
            Task.Factory.StartNew(() => AbandonABuffer(gpu), TaskCreationOptions.LongRunning).Wait();
            TestHost.Eventually(() => Collected(log), "the abandoned buffer is reported");
            CudaStream held = gpu.CreateStream();
            gpu.Dispose();
            held.Dispose();
        }
        finally
        {
            CudaDiagnostics.Log -= throwing;
            CudaDiagnostics.Log -= log.Enqueue;
        }

        string[] reports = [.. log];
        Assert.Equal(2, reports.Length);
        Assert.Contains("DeviceBuffer<Single> was never disposed", reports[0]);
        Assert.Contains(nameof(AbandonABuffer), reports[0]);
        Assert.Contains("CudaStream was never disposed", reports[1]);
    }

    [Fact]
    public void ObjectsDescribeThemselves()
    {
        using CudaInstance gpu = CudaInstance.Open();
        DeviceBuffer<int> buffer = gpu.Upload(Work.Ramp(300));
        Assert.Equal("DeviceBuffer<Int32>[300]", buffer.ToString());
        Assert.Equal(Work.Ramp(256), new BufferView<int>(buffer).FirstElements);
        Assert.Equal("<<<(2, 3, 1), (64, 1, 1), 16>>>", new LaunchShape((2, 3), 64, 16).ToString());
        Assert.Contains(gpu.Device.Name, gpu.ToString());
        Assert.Contains("NVRTC", CudaDiagnostics.Describe());
        gpu.Dispose();
        Assert.Equal("DeviceBuffer<Int32>[300] (disposed)", buffer.ToString());
    }

    [Fact]
    public void TheDeviceListHoldsOnlyGpus()
    {
        Assert.All(CudaDevice.All, device => Assert.False(device.IsEmulator));
        Assert.Equal(TestHost.OnEmulator, CudaDevice.Default.IsEmulator);
        Assert.Same(CudaDevice.Emulator, CudaDevice.Emulator);
        Assert.InRange(CudaDevice.Default.GetFreeMemory(), 1, CudaDevice.Default.TotalMemory);
    }

#if NET
    [Fact]
    public void MetricsReportLiveMemory()
    {
        using CudaInstance gpu = CudaInstance.Open();
        using DeviceBuffer<byte> buffer = gpu.Allocate<byte>(12345);
        var seen = new Dictionary<string, long>();
        using var listener = new System.Diagnostics.Metrics.MeterListener();
        listener.InstrumentPublished = (instrument, _) =>
        {
            if (instrument.Meter.Name == "Mooring.Cuda")
            {
                listener.EnableMeasurementEvents(instrument);
            }
        };
        listener.SetMeasurementEventCallback<long>((instrument, value, tags, _) => seen[tags.IsEmpty ? instrument.Name : $"{instrument.Name} {tags[0].Value}"] = value);
        listener.Start();
        listener.RecordObservableInstruments();
        Assert.InRange(seen["mooring.memory live"], 12345, long.MaxValue);
        Assert.InRange(seen["mooring.instances"], 1, long.MaxValue);
    }
#endif

    private static bool Collected(ConcurrentQueue<string> log)
    {
        TestHost.Collect();
        return !log.IsEmpty;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void AbandonABuffer(CudaInstance gpu) => Assert.Equal(7, gpu.Allocate<float>(7).Length);
}
