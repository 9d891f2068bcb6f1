using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

/// <summary>Code that uses a <see cref="PinnedBuffer{T}"/>'s memory. The pointer is valid only until it returns.</summary>
/// <param name="start">The first element.</param>
/// <param name="length">The number of elements.</param>
public unsafe delegate void PinnedPointerAccess<T>(T* start, long length)
    where T : unmanaged;

#if NET
/// <summary>Code that uses a <see cref="PinnedBuffer{T}"/>'s memory.</summary>
/// <param name="elements">The memory.</param>
public delegate void PinnedAccess<T>(Span<T> elements)
    where T : unmanaged;
#endif

/// <summary>
/// Host memory that the device copies to and from at the speed of the bus, or a slice of it. The host and the device
/// take turns: each method here first waits for the buffer's transfers, and new transfers wait until it returns.
/// </summary>
public sealed unsafe class PinnedBuffer<T> : CudaResource
    where T : unmanaged
{
    internal PinnedBuffer(CudaInstance instance, ResourceHandle handle, long length)
        : base(instance, handle) => Length = length;

    private PinnedBuffer(PinnedBuffer<T> whole, long start, long length)
        : base(whole) => (ByteOffset, Length) = (whole.ByteOffset + ((ulong)start * (ulong)sizeof(T)), length);

    /// <summary>The number of elements.</summary>
    public long Length { get; }

    /// <inheritdoc cref="DeviceMemory{T}.IsDamaged"/>
    public bool IsDamaged => Instance.IsDamaged(this);

    internal ulong ByteOffset { get; }

    private protected override string Details => $"[{Length}]";

    /// <summary>A view of a range. It shares the memory and its turns with the whole buffer, and needs no disposing.</summary>
    public PinnedBuffer<T> Slice(long start, long length) => new(this, Require.InRange(start, Length), Require.InRange(length, Length - start));

    /// <summary>A view of the elements from <paramref name="start"/> on.</summary>
    public PinnedBuffer<T> Slice(long start) => Slice(start, Length - start);

    /// <inheritdoc cref="DeviceMemory{T}.AcceptContents"/>
    public void AcceptContents() => Instance.AcceptContents(this);

    /// <summary>Copies from an array of the same length.</summary>
    public void CopyFrom(T[] source) => Copy(source, nameof(source), toCaller: false);

    /// <summary>Copies to an array of the same length.</summary>
    public void CopyTo(T[] destination) => Copy(destination, nameof(destination), toCaller: true);

    /// <summary>Copies to a new array.</summary>
    public T[] ToArray()
    {
        T[] values = HostMemory.NewArray<T>(Length);
        CopyTo(values);
        return values;
    }

#if NET
    /// <summary>Gives the memory to <paramref name="access"/>. It stays valid until that returns, even if the buffer is disposed.</summary>
    public void Access(PinnedAccess<T> access)
    {
        Require.NotNull(access);
        AccessPointer((start, length) => access(new Span<T>(start, HostMemory.ArrayLength(length))));
    }
#endif

    /// <summary>Gives the memory to <paramref name="access"/> as a pointer. It stays valid until that returns, even if the buffer is disposed.</summary>
    public void AccessPointer(PinnedPointerAccess<T> access)
    {
        Require.NotNull(access);
        void* memory;
        void** output = &memory;

        // The turn belongs to no instance, so it is disposed here whatever throws.
        using var turn = new ResourceHandle();
        Instance.Call(slice => turn.Fill((id, wait) => NativeMethods.mooring_pinned_open(Handle, output, id, wait), slice));
        access((T*)((byte*)memory + ByteOffset), Length);
    }

    internal void Copy(T* other, long length, string name, bool toCaller)
    {
        HostMemory.RequireLength(Length, length, name);
        if (!toCaller && !IsView)
        {
            AcceptContents();
        }

        AccessPointer((own, _) => Buffer.MemoryCopy(toCaller ? own : other, toCaller ? other : own, length * sizeof(T), length * sizeof(T)));
    }

    private void Copy(T[] array, string name, bool toCaller)
    {
        fixed (T* other = Require.NotNull(array, name))
        {
            Copy(other, array.Length, name, toCaller);
        }
    }
}
