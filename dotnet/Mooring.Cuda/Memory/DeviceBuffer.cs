using System.Diagnostics;
using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

/// <summary>
/// An array in device memory, or a slice of one. Both sides of a copy must have the same length, and a copy is ordered
/// with every use of the buffer on any stream.
/// </summary>
[DebuggerTypeProxy(typeof(BufferView<>))]
public sealed unsafe partial class DeviceBuffer<T> : DeviceMemory<T>
    where T : unmanaged
{
    internal DeviceBuffer(CudaInstance instance, ResourceHandle handle, long length)
        : base(instance, handle, length)
    {
    }

    private DeviceBuffer(DeviceBuffer<T> whole, long start, long length)
        : base(whole, length) => (ByteOffset, IsSlice) = (whole.ByteOffset + ((ulong)start * (ulong)sizeof(T)), true);

    private DeviceBuffer(CudaResource original, ResourceHandle cast, long length, ulong byteOffset, bool isSlice)
        : base(original, length, cast) => (ByteOffset, IsSlice) = (byteOffset, isSlice);

    /// <summary>
    /// The device address of the first element, to store in a struct or a constant. A launch that reaches the buffer that
    /// way must name it with <see cref="KernelArg.Uses"/>.
    /// </summary>
    public ulong Address => Describe(Instance, Handle).address + ByteOffset;

    /// <summary>Whether the memory came from <see cref="ToReadOnly"/>, so that a kernel's write to it would be a fault.</summary>
    public bool IsReadOnly => Describe(Instance, Handle).is_read_only != 0;

    // Where a slice starts in the native buffer.
    internal ulong ByteOffset { get; }

    // A cast of a whole buffer is a view, but no slice.
    internal bool IsSlice { get; }

    private protected override string Details => $"[{Length}]";

    /// <summary>Passes the buffer as a pointer to its first element. Null is a null pointer.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static implicit operator KernelArg(DeviceBuffer<T>? buffer)
    {
        bool isBounded = buffer is { IsSlice: true } && buffer.Length * sizeof(T) <= uint.MaxValue;
        MooringArgumentKind kind = buffer is null ? MooringArgumentKind.Null : isBounded ? MooringArgumentKind.Slice : MooringArgumentKind.Buffer;
        return new KernelArg(buffer?.Id ?? 0, buffer?.ByteOffset ?? 0, isBounded ? (uint)(buffer!.Length * sizeof(T)) : 0, kind, buffer);
    }

    /// <summary>A view of a range. It shares the memory, ends when the whole buffer does, and needs no disposing.</summary>
    public DeviceBuffer<T> Slice(long start, long length) => new(this, Require.InRange(start, Length), Require.InRange(length, Length - start));

    /// <summary>A view of the elements from <paramref name="start"/> on.</summary>
    public DeviceBuffer<T> Slice(long start) => Slice(start, Length - start);

    /// <summary>
    /// A view of the same bytes as other elements, for a kernel that is meant to see them so. Nothing is converted. It shares
    /// the memory, ends when the whole buffer does, and needs no disposing.
    /// </summary>
    /// <exception cref="ArgumentException">The bytes are not a whole number of <typeparamref name="TOther"/>.</exception>
    public DeviceBuffer<TOther> Cast<TOther>()
        where TOther : unmanaged
    {
        long length = Math.DivRem((long)Bytes, sizeof(TOther), out long rest);
        return rest == 0
            ? new DeviceBuffer<TOther>(this, BufferCasts.Get(Handle, Element<TOther>.Value, Instance.Create), length, ByteOffset, IsSlice)
            : throw new ArgumentException($"The buffer has {Bytes} bytes, which is not a multiple of the {sizeof(TOther)} bytes of {typeof(TOther).Name}.");
    }

    /// <summary>Enqueues setting every byte to zero.</summary>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void Clear(CudaStream? stream = null)
    {
        Instance.NoteRecordable(stream, "A buffer's Clear");
        Instance.Check(NativeMethods.mooring_buffer_clear(Handle, ByteOffset, Bytes, stream?.Handle));
    }

    /// <summary>Enqueues setting every element to <paramref name="value"/>.</summary>
    /// <param name="value">A value of any size.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void Fill(T value, CudaStream? stream = null)
    {
        Instance.NoteRecordable(stream, "A buffer's Fill");
        Instance.Check(NativeMethods.mooring_buffer_fill(Handle, ByteOffset, Bytes, &value, (ulong)sizeof(T), stream?.Handle));
    }

    /// <summary>
    /// Makes a copy that nothing can write to, and waits for it. The hardware turns a kernel's write into a fault, so no
    /// fault can damage the copy. It takes whole pages of device memory, which are 2 MiB on today's GPUs.
    /// </summary>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public DeviceBuffer<T> ToReadOnly(CudaStream? stream = null) => new(
        Instance,
        Instance.Create((id, wait) => NativeMethods.mooring_buffer_to_read_only(Instance.Handle, Handle, ByteOffset, (ulong)Length, stream?.Handle, id, wait)),
        Length);

    /// <summary>Enqueues a copy from another buffer, which may be another instance's, on any device.</summary>
    /// <param name="source">A buffer that does not overlap this one.</param>
    /// <param name="stream">A stream of this buffer's instance, or null for its own.</param>
    public void CopyFrom(DeviceBuffer<T> source, CudaStream? stream = null)
    {
        HostMemory.RequireLength(Length, Require.NotNull(source).Length, nameof(source));
        Instance.NoteRecordable(stream, "A copy between buffers");
        Instance.Check(NativeMethods.mooring_buffer_copy(Handle, ByteOffset, source.Handle, source.ByteOffset, Bytes, stream?.Handle));
        GC.KeepAlive(source);
    }

    /// <summary>Enqueues a copy to another buffer, which may be another instance's, on any device.</summary>
    /// <param name="destination">A buffer that does not overlap this one.</param>
    /// <param name="stream">A stream of the destination's instance, or null for its own.</param>
    public void CopyTo(DeviceBuffer<T> destination, CudaStream? stream = null)
    {
        HostMemory.RequireLength(Length, Require.NotNull(destination).Length, nameof(destination));
        destination.CopyFrom(this, stream);
    }

    /// <summary>Enqueues a copy from pinned memory, and returns at once. The host's next use of that memory waits for it.</summary>
    /// <param name="source">The pinned memory.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void CopyFrom(PinnedBuffer<T> source, CudaStream? stream = null) => CopyPinned(source, nameof(source), toHost: false, stream);

    /// <summary>Enqueues a copy to pinned memory, and returns at once. The host's next use of that memory waits for it.</summary>
    /// <param name="destination">The pinned memory.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void CopyTo(PinnedBuffer<T> destination, CudaStream? stream = null) => CopyPinned(destination, nameof(destination), toHost: true, stream);

    // Wraps an id whose length only native code knows.
    internal static DeviceBuffer<T> Adopt(CudaInstance instance, ResourceHandle handle) => new(instance, handle, (long)Describe(instance, handle).length);

    private protected override NativeTransfer Writer(CudaStream? stream) =>
        (host, bytes, wait) => NativeMethods.mooring_buffer_write(Handle, ByteOffset, host, bytes, stream?.Handle, wait);

    private protected override NativeTransfer Reader(CudaStream? stream) =>
        (host, bytes, wait) => NativeMethods.mooring_buffer_read(Handle, ByteOffset, host, bytes, stream?.Handle, wait);

    private static MooringBufferInfo Describe(CudaInstance instance, ResourceHandle handle)
    {
        var info = new MooringBufferInfo { size = (uint)sizeof(MooringBufferInfo) };
        instance.Check(NativeMethods.mooring_buffer_info(handle, &info));
        return info;
    }

    private void CopyPinned(PinnedBuffer<T> pinned, string name, bool toHost, CudaStream? stream)
    {
        HostMemory.RequireLength(Length, Require.NotNull(pinned, name).Length, name);
        Instance.NoteRecordable(stream, "A copy of pinned memory");
        Instance.Call(wait => NativeMethods.mooring_pinned_transfer(
            pinned.Handle, pinned.ByteOffset, Handle, ByteOffset, Bytes, toHost ? 1u : 0u, stream?.Handle, wait));
    }
}
