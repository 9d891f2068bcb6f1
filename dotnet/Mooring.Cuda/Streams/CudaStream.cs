using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>
/// A queue of work that runs in order. Kernels on different streams are ordered only by events; copies are ordered
/// with every use of their memory on any stream. Disposing a stream does not cancel its work.
/// </summary>
public sealed unsafe partial class CudaStream : CudaResource
{
    internal CudaStream(CudaInstance instance, ResourceHandle handle)
        : base(instance, handle)
    {
    }

    internal bool IsRecording { get; set; }

    /// <summary>Marks the stream's present end.</summary>
    public CudaEvent RecordEvent() => Instance.RecordEvent(this);

    /// <summary>Makes later work on this stream wait for an event. The caller does not wait.</summary>
    public void WaitFor(CudaEvent point) => Instance.WaitFor(point, this);

    /// <summary>Waits for the work that is on the stream now.</summary>
    public void Synchronize() => Instance.Call(SynchronizeSlice);

    /// <inheritdoc cref="Synchronize"/>
    /// <param name="cancellation">Ends the wait, and not the work.</param>
    public Task SynchronizeAsync(CancellationToken cancellation = default) => Instance.CallAsync(SynchronizeSlice, cancellation);

    private MooringStatus SynchronizeSlice(MooringWait* wait) => NativeMethods.mooring_stream_synchronize(Instance.Handle, Handle, wait);
}
