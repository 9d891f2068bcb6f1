using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

public sealed unsafe partial class CudaInstance
{
    // How many callbacks of Record are running, so that other launches need not ask their thread.
    private int recordings;

    /// <summary>Creates a stream. An operation that is given none uses the instance's own.</summary>
    public CudaStream CreateStream() => new(this, Create((id, _) => NativeMethods.mooring_stream_create(Handle, id)));

    /// <summary>Marks the present end of the instance's own stream.</summary>
    public CudaEvent RecordEvent() => RecordEvent(null);

    /// <summary>Makes later work on the instance's own stream wait for an event. The caller does not wait.</summary>
    public void WaitFor(CudaEvent point) => WaitFor(point, null);

    /// <summary>Waits for the work that is on any of the instance's streams now.</summary>
    public void Synchronize() => Call(SynchronizeSlice);

    /// <inheritdoc cref="Synchronize"/>
    /// <param name="cancellation">Ends the wait, and not the work.</param>
    public Task SynchronizeAsync(CancellationToken cancellation = default) => CallAsync(SynchronizeSlice, cancellation);

    /// <summary>Records launches, device and pinned copies and library calls, without running them, for replay as one.</summary>
    /// <param name="record">
    /// Enqueues the work on the stream that it is given, which is disposed afterwards. Work that it gives no stream runs at
    /// once, and <see cref="CudaDiagnostics.Log"/> gets a warning.
    /// </param>
    /// <exception cref="ArgumentException"><paramref name="record"/> is an <c>async</c> method.</exception>
    public CudaGraph Record(Action<CudaStream> record)
    {
        Recording.RequireSynchronous(Require.NotNull(record));
        using var stream = new CudaStream(this, Create((id, _) => NativeMethods.mooring_graph_begin(Handle, id))) { IsRecording = true };
        Interlocked.Increment(ref recordings);
        try
        {
            using var watch = new Recording(this);
            record(stream);
        }
        finally
        {
            Interlocked.Decrement(ref recordings);
        }

        return new CudaGraph(this, Create((id, wait) => NativeMethods.mooring_graph_end(stream.Handle, id, wait)));
    }

    // Comes before work that a graph could hold. The text of `work` starts the warning, if a recording misses it.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal void NoteRecordable(CudaStream? stream, object work)
    {
        if (recordings != 0 && stream is null)
        {
            Recording.NoteMissed(this, work);
        }
    }

    internal CudaEvent RecordEvent(CudaStream? stream) => new(this, Create((id, _) => NativeMethods.mooring_event_record(Handle, stream?.Handle, id)));

    internal void WaitFor(CudaEvent point, CudaStream? stream)
    {
        // Native code takes stream 0 to be that of the event's instance.
        if (Require.NotNull(point).Instance != this)
        {
            throw Require.Refusal(nameof(point), "an event of this instance", "another instance's");
        }

        Check(NativeMethods.mooring_stream_wait_event(stream?.Handle, point.Handle));
    }

    private MooringStatus SynchronizeSlice(MooringWait* wait) => NativeMethods.mooring_instance_synchronize(Handle, wait);
}
