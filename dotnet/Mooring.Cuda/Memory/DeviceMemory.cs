using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

/// <summary>What buffers and textures share: copies to and from the caller's memory, which native code touches only during a call.</summary>
public abstract unsafe class DeviceMemory<T> : CudaResource
    where T : unmanaged
{
    private protected DeviceMemory(CudaInstance instance, ResourceHandle handle, long length)
        : base(instance, handle) => Length = length;

    private protected DeviceMemory(CudaResource whole, long length, ResourceHandle? cast = null)
        : base(whole, cast) => Length = length;

    /// <summary>The number of elements.</summary>
    public long Length { get; }

    /// <summary>
    /// Whether work that was lost with a worker could write to this memory. Using it throws until all of it is overwritten,
    /// or <see cref="AcceptContents"/> is called. A slice answers for its whole buffer.
    /// </summary>
    public bool IsDamaged => Instance.IsDamaged(this);

    internal ulong Bytes => (ulong)Length * (ulong)sizeof(T);

    /// <summary>Makes damaged memory usable again, with whatever it holds.</summary>
    public void AcceptContents() => Instance.AcceptContents(this);

    /// <summary>Copies from the host. The source may be changed as soon as this returns, which may be before the data arrives.</summary>
    /// <param name="source">Exactly <see cref="Length"/> elements.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void CopyFrom(T[] source, CudaStream? stream = null) => Instance.Call(HostMemory.Over(HostMemory.RequireLength(Length, source), Writer(stream)));

    /// <summary>Copies from memory that the caller has pinned, such as a <c>NativeArray</c>. It may be freed as soon as this returns.</summary>
    /// <param name="source">The first element.</param>
    /// <param name="length">The number of elements, which must be <see cref="Length"/>.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void CopyFrom(T* source, long length, CudaStream? stream = null) => Transfer(source, length, nameof(source), Writer(stream));

    /// <summary>Waits for earlier uses of the elements, and copies them to the host. Nothing is written after this returns or throws.</summary>
    /// <param name="destination">Exactly <see cref="Length"/> elements.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void CopyTo(T[] destination, CudaStream? stream = null) => Instance.Call(HostMemory.Over(HostMemory.RequireLength(Length, destination), Reader(stream)));

    /// <summary>Copies to memory that the caller has pinned, such as a <c>NativeArray</c>. Nothing is written after this returns or throws.</summary>
    /// <param name="destination">The first element.</param>
    /// <param name="length">The number of elements, which must be <see cref="Length"/>.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void CopyTo(T* destination, long length, CudaStream? stream = null) => Transfer(destination, length, nameof(destination), Reader(stream));

    /// <summary>Waits for earlier uses of the elements, and copies them to a new array.</summary>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public T[] ToArray(CudaStream? stream = null)
    {
        T[] values = HostMemory.NewArray<T>(Length);
        CopyTo(values, stream);
        return values;
    }

    /// <inheritdoc cref="CopyFromAsync(T[], CudaStream?, CancellationToken)"/>
    public Task CopyFromAsync(T[] source, CancellationToken cancellation = default) => CopyFromAsync(source, null, cancellation);

    /// <summary>Copies from the host without waiting for earlier work. The source has been read when this returns.</summary>
    /// <param name="source">Exactly <see cref="Length"/> elements.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    /// <param name="cancellation">Stops the copy, which may leave the elements partly written.</param>
    public Task CopyFromAsync(T[] source, CudaStream? stream, CancellationToken cancellation = default) =>
        UploadAsync(HostMemory.Over(HostMemory.RequireLength(Length, source), Writer(stream)), cancellation);

    /// <inheritdoc cref="CopyToAsync(T[], CudaStream?, CancellationToken)"/>
    public Task CopyToAsync(T[] destination, CancellationToken cancellation = default) => CopyToAsync(destination, null, cancellation);

    /// <summary>Copies the elements as the work enqueued so far leaves them. Nothing is written after the task has ended, in any way.</summary>
    /// <param name="destination">Exactly <see cref="Length"/> elements.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    /// <param name="cancellation">Ends the wait, and not the work ahead of the copy.</param>
    public Task CopyToAsync(T[] destination, CudaStream? stream, CancellationToken cancellation = default)
    {
        HostMemory.RequireLength(Length, destination);
        return Instance.CallAsync(HostMemory.Over(destination, Reader(stream)), HostMemory.Over(destination, NativeMethods.mooring_operation_finish), cancellation);
    }

    /// <inheritdoc cref="ToArrayAsync(CudaStream?, CancellationToken)"/>
    public Task<T[]> ToArrayAsync(CancellationToken cancellation = default) => ToArrayAsync(null, cancellation);

    /// <summary>Copies the elements, as the work enqueued so far leaves them, to a new array.</summary>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    /// <param name="cancellation">Ends the wait, and not the work ahead of the copy.</param>
    public Task<T[]> ToArrayAsync(CudaStream? stream, CancellationToken cancellation = default)
    {
        T[] values = HostMemory.NewArray<T>(Length);
        return AsyncCall.Then(CopyToAsync(values, stream, cancellation), values);
    }

#if NET
    /// <inheritdoc cref="CopyFrom(T[], CudaStream?)"/>
    public void CopyFrom(ReadOnlySpan<T> source, CudaStream? stream = null)
    {
        fixed (T* start = source)
        {
            CopyFrom(start, source.Length, stream);
        }
    }

    /// <inheritdoc cref="CopyTo(T[], CudaStream?)"/>
    public void CopyTo(Span<T> destination, CudaStream? stream = null)
    {
        fixed (T* start = destination)
        {
            CopyTo(start, destination.Length, stream);
        }
    }

    /// <inheritdoc cref="CopyFromAsync(T[], CudaStream?, CancellationToken)"/>
    public Task CopyFromAsync(ReadOnlyMemory<T> source, CancellationToken cancellation = default) => CopyFromAsync(source, null, cancellation);

    /// <inheritdoc cref="CopyFromAsync(T[], CudaStream?, CancellationToken)"/>
    public Task CopyFromAsync(ReadOnlyMemory<T> source, CudaStream? stream, CancellationToken cancellation = default)
    {
        HostMemory.RequireLength(Length, source.Length, nameof(source));
        return UploadAsync(HostMemory.Over(source, Writer(stream)), cancellation);
    }

    /// <inheritdoc cref="CopyToAsync(T[], CudaStream?, CancellationToken)"/>
    public Task CopyToAsync(Memory<T> destination, CancellationToken cancellation = default) => CopyToAsync(destination, null, cancellation);

    /// <inheritdoc cref="CopyToAsync(T[], CudaStream?, CancellationToken)"/>
    public Task CopyToAsync(Memory<T> destination, CudaStream? stream, CancellationToken cancellation = default)
    {
        HostMemory.RequireLength(Length, destination.Length, nameof(destination));
        return Instance.CallAsync(HostMemory.Over<T>(destination, Reader(stream)), HostMemory.Over<T>(destination, NativeMethods.mooring_operation_finish), cancellation);
    }
#endif

    internal virtual void CopyRectangular(Array array, string name, bool toHost, CudaStream? stream)
    {
        HostMemory.RequireLength(Length, Require.NotNull(array, name).LongLength, name);
        Instance.Call(HostMemory.OverRectangular<T>(array, toHost ? Reader(stream) : Writer(stream)));
    }

    private protected abstract NativeTransfer Writer(CudaStream? stream);

    private protected abstract NativeTransfer Reader(CudaStream? stream);

    private void Transfer(T* host, long length, string name, NativeTransfer transfer)
    {
        HostMemory.RequireLength(Length, length, name);
        void* start = host != null || length == 0 ? host : throw new ArgumentNullException(name);
        Instance.Call(wait => transfer(start, Bytes, wait));
    }

    private Task UploadAsync(NativeCall write, CancellationToken cancellation) => Instance.CallAsync(write, write, cancellation);
}
