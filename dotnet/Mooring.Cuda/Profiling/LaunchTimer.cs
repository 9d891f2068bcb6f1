using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>Adds up the device's time of an instance's launches, by kernel. <see cref="CudaInstance.TimeLaunches"/> starts one.</summary>
public sealed class LaunchTimer : CudaResource
{
    internal LaunchTimer(CudaInstance instance, ResourceHandle handle)
        : base(instance, handle)
    {
    }

    /// <summary>Waits for the launches so far, and gives their times. The timer goes on.</summary>
    /// <remarks>It also works after a fault or a lost context, and counts the launches that were hit as untimed.</remarks>
    public unsafe LaunchReport Report()
    {
        Instance.Call(SynchronizeSlice);
        return Read();
    }

    /// <inheritdoc cref="Report"/>
    /// <param name="cancellation">Ends the wait, and neither the work nor the timer.</param>
    public async Task<LaunchReport> ReportAsync(CancellationToken cancellation = default)
    {
        await SynchronizeAsync(cancellation).ConfigureAwait(false);
        return Read();
    }

    private unsafe Task SynchronizeAsync(CancellationToken cancellation) => Instance.CallAsync(SynchronizeSlice, cancellation);

    private unsafe MooringStatus SynchronizeSlice(MooringWait* wait) => NativeMethods.mooring_timer_synchronize(Handle, wait);

    private unsafe LaunchReport Read()
    {
        uint count;
        Instance.Check(NativeMethods.mooring_timer_row_count(Handle, &count));
        var rows = new LaunchTimes[count];
        for (uint index = 0; index < count; index++)
        {
            // Not the instance's Check: a handler that it runs could replace the name's text.
            var row = new MooringTimerRow { size = (uint)sizeof(MooringTimerRow) };
            Status.Check(NativeMethods.mooring_timer_row(Handle, index, &row));
            rows[index] = new LaunchTimes(row);
        }

        GC.KeepAlive(this);
        return new LaunchReport(rows);
    }
}
