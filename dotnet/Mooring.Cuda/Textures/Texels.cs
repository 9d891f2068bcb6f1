using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

/// <summary>
/// A texture's texels, or a region of them. On the other side of a copy they are packed: row after row, slice after slice
/// and level after level. A copy is ordered with every use of the texture on any stream.
/// </summary>
public unsafe class Texels<T> : DeviceMemory<T>
    where T : unmanaged
{
    private readonly TextureRegion? region;

    internal Texels(Texture<T> whole, TextureRegion region)
        : base(whole, region.Length) => this.region = region;

    private protected Texels(CudaInstance instance, ResourceHandle handle, long length)
        : base(instance, handle, length)
    {
    }

    private protected override string Details => $"[{region}]";

    /// <summary>Enqueues a copy from a buffer of the same instance.</summary>
    /// <param name="source">As many elements as there are texels.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void CopyFrom(DeviceBuffer<T> source, CudaStream? stream = null) => Copy(source, nameof(source), 1, stream);

    /// <summary>Enqueues a copy to a buffer of the same instance.</summary>
    /// <param name="destination">As many elements as there are texels.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void CopyTo(DeviceBuffer<T> destination, CudaStream? stream = null) => Copy(destination, nameof(destination), 0, stream);

    /// <inheritdoc cref="DeviceBuffer{T}.CopyFrom(PinnedBuffer{T}, CudaStream?)"/>
    public void CopyFrom(PinnedBuffer<T> source, CudaStream? stream = null) => Copy(source, nameof(source), 1, stream);

    /// <inheritdoc cref="DeviceBuffer{T}.CopyTo(PinnedBuffer{T}, CudaStream?)"/>
    public void CopyTo(PinnedBuffer<T> destination, CudaStream? stream = null) => Copy(destination, nameof(destination), 0, stream);

    private protected sealed override NativeTransfer Writer(CudaStream? stream) =>
        (host, bytes, wait) => NativeMethods.mooring_texture_write(Handle, Region(out MooringTextureRegion box) ? &box : null, host, bytes, stream?.Handle, wait);

    private protected sealed override NativeTransfer Reader(CudaStream? stream) =>
        (host, bytes, wait) => NativeMethods.mooring_texture_read(Handle, Region(out MooringTextureRegion box) ? &box : null, host, bytes, stream?.Handle, wait);

    private bool Region(out MooringTextureRegion box)
    {
        box = region.GetValueOrDefault().Native;
        return region.HasValue;
    }

    private void Copy(DeviceBuffer<T> buffer, string name, uint intoTexture, CudaStream? stream)
    {
        HostMemory.RequireLength(Length, Require.NotNull(buffer, name).Length, name);
        Instance.Check(NativeMethods.mooring_texture_copy(
            Handle, Region(out MooringTextureRegion box) ? &box : null, buffer.Handle, buffer.ByteOffset, Bytes, intoTexture, stream?.Handle));
    }

    private void Copy(PinnedBuffer<T> pinned, string name, uint intoTexture, CudaStream? stream)
    {
        HostMemory.RequireLength(Length, Require.NotNull(pinned, name).Length, name);
        Instance.Call(wait => NativeMethods.mooring_texture_transfer(
            Handle, Region(out MooringTextureRegion box) ? &box : null, pinned.Handle, pinned.ByteOffset, Bytes, intoTexture, stream?.Handle, wait));
    }
}
