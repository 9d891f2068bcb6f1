using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

/// <summary>A point on a stream: the end of the work that was on it when the event was recorded.</summary>
public sealed unsafe class CudaEvent : CudaResource
{
    internal CudaEvent(CudaInstance instance, ResourceHandle handle)
        : base(instance, handle)
    {
    }

    /// <summary>Whether the device has passed this point.</summary>
    public bool IsComplete
    {
        get
        {
            MooringWait wait = default;
            MooringStatus status = SynchronizeSlice(&wait);
            SlicedWait.GiveUp(ref wait);
            Instance.Check(status == MooringStatus.Pending ? MooringStatus.Ok : status);
            return status == MooringStatus.Ok;
        }
    }

    /// <summary>Waits until the device has passed this point.</summary>
    public void Synchronize() => Instance.Call(SynchronizeSlice);

    /// <inheritdoc cref="Synchronize"/>
    /// <param name="cancellation">Ends the wait, and not the work.</param>
    public Task SynchronizeAsync(CancellationToken cancellation = default) => Instance.CallAsync(SynchronizeSlice, cancellation);

    /// <summary>Waits for both events, and gives the device's time from <paramref name="start"/> to this one.</summary>
    public TimeSpan ElapsedSince(CudaEvent start)
    {
        Require.NotNull(start);
        float milliseconds;
        float* output = &milliseconds;
        Instance.Call(wait => NativeMethods.mooring_event_elapsed(start.Handle, Handle, output, wait));
        return TimeSpan.FromTicks((long)Math.Round((double)milliseconds * TimeSpan.TicksPerMillisecond));
    }

    private MooringStatus SynchronizeSlice(MooringWait* wait) => NativeMethods.mooring_event_synchronize(Handle, wait);
}
