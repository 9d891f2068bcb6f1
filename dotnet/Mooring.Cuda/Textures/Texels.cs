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

    // The region, or all of the first level.
    private protected virtual TextureRegion Box => region.GetValueOrDefault();

    /// <summary>The texels as one end of <see cref="CudaInstance.Copy"/>. A whole texture stands for its first level.</summary>
    public static implicit operator StridedView(Texels<T> texels) => new(Require.NotNull(texels), Element<T>.Value, texels.Box.Native);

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

    // An array whose indices were swapped has the right number of texels, so its sides are compared.
    internal sealed override void CopyRectangular(Array array, string name, bool toHost, CudaStream? stream)
    {
        ((int width, int height, int depth), TextureRegion box) = (HostMemory.SizeOf(Require.NotNull(array, name)), Box);
        if (Length != box.Length)
        {
            throw Require.Refusal(name, $"the {Length} texels of all levels, or a slice such as Slice(Shape.Level(0))", "a rectangular array");
        }

        // Layers of one row each are an array of two dimensions too.
        bool isLayers = array.Rank == 2 && (width, 1, height) == (box.Width, box.Height, box.Depth);
        if ((width, height, depth) != (box.Width, box.Height, box.Depth) && !isLayers)
        {
            string expected = array.Rank == 2 && box.Depth == 1 ? $"[{box.Height}, {box.Width}], indexed [y, x]" : $"[{box.Depth}, {box.Height}, {box.Width}], indexed [z, y, x]";
            throw Require.Refusal(name, $"an array of {expected}", array.Rank == 2 ? $"[{height}, {width}]" : $"[{depth}, {height}, {width}]");
        }

        base.CopyRectangular(array, name, toHost, stream);
    }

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
