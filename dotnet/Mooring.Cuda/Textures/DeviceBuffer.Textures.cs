using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

public sealed unsafe partial class DeviceBuffer<T>
{
    /// <summary>
    /// Creates a texture that reads this buffer in place with <c>tex1Dfetch</c>, which gives zero outside it. The texture keeps
    /// the buffer alive. A slice must start at a multiple of 512 bytes.
    /// </summary>
    /// <param name="options">Only the read mode and sRGB apply.</param>
    public Texture<T> CreateTexture(TextureOptions? options = null) => CreateTexture(null, 0, options);

    /// <summary>
    /// Creates a 2D texture that reads this buffer in place, and keeps it alive. A slice must start at a multiple of 512 bytes.
    /// </summary>
    /// <param name="width">The texels in a row.</param>
    /// <param name="height">The rows.</param>
    /// <param name="pitch">The elements from the start of one row to the next, which must make a multiple of 32 bytes.</param>
    /// <param name="options">How kernels read it. The default is the nearest texel, clamped to the edge.</param>
    public Texture<T> CreateTexture(int width, int height, int pitch, TextureOptions? options = null) =>
        CreateTexture(TextureShape.Of2D(width, height), Require.NotNegative(pitch), options);

    private Texture<T> CreateTexture(TextureShape? rows, long pitch, TextureOptions? options)
    {
        ResourceHandle created = Instance.Create((id, _) =>
        {
            (MooringTextureShape shape, MooringTextureOptions settings) = (rows.GetValueOrDefault().Native, TextureOptions.ToNative(options));
            return NativeMethods.mooring_texture_over_buffer(
                Handle, ByteOffset, Bytes, Element<T>.Value, rows.HasValue ? &shape : null, (ulong)(pitch * sizeof(T)), &settings, id);
        });
        return Texture<T>.Adopt(Instance, created);
    }
}
