namespace Mooring.Cuda.Tests;

/// <summary>On emulated devices whatever the suite's own, since few machines have several GPUs.</summary>
public sealed class SeveralDevicesTests : IDisposable
{
    private const int Count = 1000;
    private readonly CudaInstance[] gpus = [.. Enumerable.Range(0, 3).Select(ordinal => CudaInstance.Open(CudaDevice.Emulated(ordinal)))];

    public void Dispose() => Array.ForEach(gpus, gpu => gpu.Dispose());

    [Fact]
    public void CopiesRoundARingOfDevicesAreOrderedWithTheKernelsOnEach()
    {
        Work[] works = [.. gpus.Select(gpu => new Work(gpu))];
        DeviceBuffer<int> values = gpus[0].Upload(Work.Ramp(Count));
        for (int hop = 1; hop <= 4; hop++)
        {
            Work work = works[(hop - 1) % gpus.Length];
            work.Module.SetConstant("offset", 10 * hop);
            work.Sleep(10);
            work.Add(values, values, 1);

            DeviceBuffer<int> next = gpus[hop % gpus.Length].Allocate<int>(Count);
            values.CopyTo(next);
            values.Clear();
            values.Dispose();
            values = next;
        }

        Assert.Equal(Work.Ramp(Count, 104), values.ToArray());
    }

    [Fact]
    public void ACopyOutlivesTheInstanceThatItCameFrom()
    {
        DeviceBuffer<int> source = gpus[0].Upload(Work.Ramp(Count)), destination = gpus[1].Allocate<int>(Count);
        new Work(gpus[1]).Sleep(30);
        destination.Slice(10).CopyFrom(source.Slice(0, Count - 10));
        gpus[0].Dispose();

        using CudaInstance next = CudaInstance.Open(gpus[0].Device);
        next.Allocate<int>(Count);
        Assert.Equal([.. new int[10], .. Work.Ramp(Count - 10)], destination.ToArray());
    }

    [Fact]
    public void MixingDevicesInOneOperationIsRefusedAndChangesNothing()
    {
        var work = new Work(gpus[0]);
        DeviceBuffer<int> here = gpus[0].Upload(Work.Ramp(Count)), there = gpus[1].Upload(Work.Ramp(Count));
        CudaStream stream = gpus[1].CreateStream();
        using CudaLease? lease = TestHost.InWorkers ? null : there.Lend();
        Action[] leases = lease is null ? [] : [() => here.Lend(stream), () => gpus[0].BorrowBuffer<int>(lease.Pointer, Count)];
        Action[] mixtures =
        [
            () => work.Add(here, there, 1),
            () => work.Add(here, here, 1, stream),
            () => here.Clear(stream),
            .. leases,
            () => gpus[0].Blas.Gemm(gpus[0].Allocate<float>(4).AsMatrix(2, 2), gpus[1].Allocate<float>(4).AsMatrix(2, 2), gpus[0].Allocate<float>(4).AsMatrix(2, 2)),
        ];
        Array.ForEach(mixtures, mixture => Assert.Contains("device", Assert.Throws<ArgumentException>(mixture).Message));
        Assert.Equal(Work.Ramp(Count), here.ToArray());
    }
}
