using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

public sealed unsafe partial class CudaInstance
{
    /// <summary>Allocates zeroed device memory, which any stream may use at once.</summary>
    /// <param name="length">The number of elements.</param>
    /// <param name="stream">The stream to enqueue on, or null for the instance's own.</param>
    /// <exception cref="CudaOutOfMemoryException">There is no room, even after abandoned resources were collected.</exception>
    public DeviceBuffer<T> Allocate<T>(long length, CudaStream? stream = null)
        where T : unmanaged => new(this, Allocate(Element<T>.Value, length, 0, stream), length);

    /// <summary>Allocates device memory without zeroing it. It may hold what this process had in it before.</summary>
    /// <inheritdoc cref="Allocate{T}(long, CudaStream?)"/>
    public DeviceBuffer<T> AllocateUninitialized<T>(long length, CudaStream? stream = null)
        where T : unmanaged => new(this, Allocate(Element<T>.Value, length, NativeMethods.MOORING_BUFFER_UNINITIALIZED, stream), length);

    /// <summary>
    /// Allocates uninitialized memory for the steps of one operation, also on a stream that records. Dispose it once they are
    /// enqueued: they, or the graph, keep it. A graph's scratch never counts as damaged, so each replay must write before it reads.
    /// </summary>
    /// <inheritdoc cref="Allocate{T}(long, CudaStream?)"/>
    public DeviceBuffer<T> AllocateScratch<T>(long length, CudaStream? stream = null)
        where T : unmanaged => new(this, Allocate(Element<T>.Value, length, NativeMethods.MOORING_BUFFER_SCRATCH, stream), length);

    /// <summary>Allocates a buffer and copies values to it. They may be changed as soon as this returns.</summary>
    /// <param name="values">The contents.</param>
    /// <param name="stream">The stream to enqueue on, or null for the instance's own.</param>
    public DeviceBuffer<T> Upload<T>(T[] values, CudaStream? stream = null)
        where T : unmanaged
    {
        fixed (T* start = Require.NotNull(values))
        {
            return Upload(start, values.Length, stream);
        }
    }

#if NET
    /// <inheritdoc cref="Upload{T}(T[], CudaStream?)"/>
    public DeviceBuffer<T> Upload<T>(ReadOnlySpan<T> values, CudaStream? stream = null)
        where T : unmanaged
    {
        fixed (T* start = values)
        {
            return Upload(start, values.Length, stream);
        }
    }
#endif

    /// <summary>Allocates a buffer and copies values to it from memory that the caller has pinned, such as a <c>NativeArray</c>.</summary>
    /// <param name="values">The first element.</param>
    /// <param name="length">The number of elements.</param>
    /// <param name="stream">The stream to enqueue on, or null for the instance's own.</param>
    public DeviceBuffer<T> Upload<T>(T* values, long length, CudaStream? stream = null)
        where T : unmanaged
    {
        DeviceBuffer<T> buffer = AllocateUninitialized<T>(length, stream);
        try
        {
            buffer.CopyFrom(values, length, stream);
            return buffer;
        }
        catch
        {
            buffer.Dispose();
            throw;
        }
    }

    /// <summary>Allocates zeroed host memory that the device copies to and from at the speed of the bus.</summary>
    /// <param name="length">The number of elements.</param>
    public PinnedBuffer<T> AllocatePinned<T>(long length)
        where T : unmanaged
    {
        Require.NotNegative(length);
        return new(this, Create((id, wait) => NativeMethods.mooring_pinned_allocate(Handle, Element<T>.Value, (ulong)length, id, wait)), length);
    }

    internal bool IsDamaged(CudaResource memory)
    {
        uint isDamaged;
        Check(NativeMethods.mooring_memory_is_damaged(memory.Handle, &isDamaged));
        return isDamaged != 0;
    }

    internal void AcceptContents(CudaResource memory) => Check(NativeMethods.mooring_memory_accept_contents(memory.Handle));

    private ResourceHandle Allocate(MooringElement element, long length, uint flags, CudaStream? stream)
    {
        Require.NotNegative(length);
        return Create((id, wait) => NativeMethods.mooring_buffer_allocate(Handle, element, (ulong)length, flags, stream?.Handle, id, wait));
    }
}
