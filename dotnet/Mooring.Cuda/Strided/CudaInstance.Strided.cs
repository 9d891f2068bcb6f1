using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

public sealed partial class CudaInstance
{
    /// <summary>
    /// Copies an image or a volume between any two places, and leaves the bytes between the destination's rows alone. With
    /// ordinary host memory at an end, that has been read or written when this returns. Otherwise the copy is enqueued, but for
    /// one between pinned buffers.
    /// </summary>
    /// <param name="source">Host memory, or a resource of this instance.</param>
    /// <param name="destination">
    /// A view of the same size, which may overlap the source. Its pixels are of the same type, or one side has three channels
    /// and the other four. An added channel is opaque.
    /// </param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void Copy(StridedView source, StridedView destination, CudaStream? stream = null) =>
        CallAllocating(StridedCopy(source, destination, stream), default);

    /// <inheritdoc cref="CopyAsync(StridedView, StridedView, CudaStream?, CancellationToken)"/>
    public Task CopyAsync(StridedView source, StridedView destination, CancellationToken cancellation = default) =>
        CopyAsync(source, destination, null, cancellation);

    /// <summary>
    /// <see cref="Copy"/> without waiting for earlier work. A source in ordinary host memory has been read when this returns.
    /// With any other source, the task ends when the destination has the pixels.
    /// </summary>
    /// <param name="source">Host memory, or a resource of this instance.</param>
    /// <param name="destination">A view of the same size. Ordinary host memory is not written after the task has ended, in any way.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    /// <param name="cancellation">Ends the wait. A copy that has begun may still write some or all of the destination.</param>
    public Task CopyAsync(StridedView source, StridedView destination, CudaStream? stream, CancellationToken cancellation = default)
    {
        if (stream is { IsRecording: true })
        {
            throw new ArgumentException("CopyAsync waits, and so cannot be recorded in a graph. Use Copy.", nameof(stream));
        }

        NativeCall copy = StridedCopy(source, destination, stream);
        return destination.IsCallersMemory ? CallAsync(copy, Finishing(destination), cancellation)
            : source.IsCallersMemory ? CallAsync(copy, copy, cancellation)
            : CopyAndAwait(copy, isEnqueued: !source.IsOnHost || !destination.IsOnHost, stream, cancellation);
    }

    /// <summary>Allocates a zeroed image whose rows are padded to start at aligned addresses, as <c>cudaMallocPitch</c> does.</summary>
    /// <param name="width">The elements in a row, without the padding.</param>
    /// <param name="height">The rows.</param>
    /// <param name="layout">Where the rows are. The pitch is a whole number of elements, and for a texel's type a multiple of 512 bytes.</param>
    /// <param name="stream">The stream to enqueue on, or null for the instance's own.</param>
    public DeviceBuffer<T> AllocatePitched<T>(int width, int height, out StridedLayout layout, CudaStream? stream = null)
        where T : unmanaged => AllocatePitched<T>(width, height, 1, out layout, stream);

    /// <summary>Allocates a zeroed volume whose rows are padded to start at aligned addresses, as <c>cudaMalloc3D</c> does.</summary>
    /// <param name="width">The elements in a row, without the padding.</param>
    /// <param name="height">The rows in a slice.</param>
    /// <param name="depth">The slices, each directly after the last.</param>
    /// <param name="layout">Where the rows are. The pitch is a whole number of elements, and for a texel's type a multiple of 512 bytes.</param>
    /// <param name="stream">The stream to enqueue on, or null for the instance's own.</param>
    public unsafe DeviceBuffer<T> AllocatePitched<T>(int width, int height, int depth, out StridedLayout layout, CudaStream? stream = null)
        where T : unmanaged
    {
        _ = StridedLayout.Of3D<T>(width, height, depth);
        long rows = (long)height * depth;
        long* pitch = stackalloc long[1];
        ResourceHandle created = Create((id, wait) =>
            NativeMethods.mooring_buffer_allocate_pitched(Handle, Element<T>.Value, (ulong)width, (ulong)rows, 0, stream?.Handle, id, (ulong*)pitch, wait));
        layout = StridedLayout.Of3D<T>(width, height, depth, *pitch, *pitch * height);
        return new(this, created, layout.RowPitchElements * rows);
    }

    private static unsafe NativeCall Finishing(StridedView destination) => destination.Bind(NativeMethods.mooring_operation_finish);

    private static unsafe NativeCall Cancellable(NativeCall call, CancellationToken cancellation) => wait =>
    {
        cancellation.ThrowIfCancellationRequested();
        return call(wait);
    };

    // Until the copy has its place among the stream's work, later work could overtake it. So that part blocks.
    private async Task CopyAndAwait(NativeCall copy, bool isEnqueued, CudaStream? stream, CancellationToken cancellation)
    {
        CallAllocating(Cancellable(copy, cancellation), default);
        if (isEnqueued)
        {
            using CudaEvent end = RecordEvent(stream);
            await end.SynchronizeAsync(cancellation).ConfigureAwait(false);
        }
    }

    private unsafe NativeCall StridedCopy(StridedView source, StridedView destination, CudaStream? stream)
    {
        if (source.IsDefault || destination.IsDefault)
        {
            throw Require.Refusal(source.IsDefault ? nameof(source) : nameof(destination), "a view of some memory", "a default");
        }

        if (destination.IsReadOnly)
        {
            throw Require.Refusal(nameof(destination), "memory that may be written", "a view of ReadOnlyMemory");
        }

        if (!source.IsCallersMemory && !destination.IsCallersMemory)
        {
            NoteRecordable(stream, "A strided copy");
        }

        return source.Bind((read, readBytes, outer) => destination.Bind((written, writtenBytes, wait) =>
        {
            (MooringStridedView from, MooringStridedView to) = (source.ToNative(read, readBytes), destination.ToNative(written, writtenBytes));
            MooringStatus status = NativeMethods.mooring_strided_copy(Handle, &to, &from, stream?.Handle, wait);
            source.KeepAlive();
            destination.KeepAlive();
            return status;
        })(outer));
    }
}
