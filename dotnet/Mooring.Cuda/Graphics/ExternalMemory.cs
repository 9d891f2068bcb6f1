using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>
/// An allocation of Vulkan's or Direct3D's. The buffers and textures that are made in it keep it alive, so it may be
/// disposed as soon as they exist. Only an <see cref="ExternalSemaphore"/> or a wait orders their work with that API's.
/// </summary>
public sealed unsafe class ExternalMemory : CudaResource
{
    private readonly long bytes;

    internal ExternalMemory(CudaInstance instance, ResourceHandle handle, long bytes)
        : base(instance, handle) => this.bytes = bytes;

    private protected override string Details => $"[{bytes} bytes]";

    /// <summary>Makes a buffer of a range of the memory, with the contents that it has.</summary>
    /// <param name="byteOffset">Where the range starts. It must be aligned for <typeparamref name="T"/>, as to 16 bytes for <see cref="Float4"/>.</param>
    /// <param name="length">The number of elements.</param>
    public DeviceBuffer<T> CreateBuffer<T>(long byteOffset, long length)
        where T : unmanaged
    {
        (ulong start, ulong count) = ((ulong)Require.NotNegative(byteOffset), (ulong)Require.NotNegative(length));
        return new(Instance, Instance.Create((id, _) => NativeMethods.mooring_external_buffer(Handle, start, Element<T>.Value, count, id)), length);
    }

    /// <summary>Makes a texture of an image in the memory, which must have the optimal tiling. For linear tiling, make a buffer.</summary>
    /// <param name="byteOffset">Where the image is bound.</param>
    /// <param name="shape">The image's own kind, size and levels.</param>
    public Texture<T> CreateTexture<T>(long byteOffset, TextureShape shape)
        where T : unmanaged => CreateTexture<T>(byteOffset, shape, new TextureOptions());

    /// <inheritdoc cref="CreateTexture{T}(long, TextureShape)"/>
    /// <param name="byteOffset">Where the image is bound.</param>
    /// <param name="shape">The image's own kind, size and levels.</param>
    /// <param name="options">How kernels read it. They can write it only with <see cref="TextureOptions.AllowSurface"/>.</param>
    public Texture<T> CreateTexture<T>(long byteOffset, TextureShape shape, TextureOptions options)
        where T : unmanaged
    {
        (ulong start, MooringTextureOptions native) = ((ulong)Require.NotNegative(byteOffset), TextureOptions.ToNative(Require.NotNull(options)));
        MooringStatus Make(ulong* id, MooringWait* wait)
        {
            (MooringTextureShape size, MooringTextureOptions settings) = (shape.Native, native);
            return NativeMethods.mooring_external_texture(Handle, start, Element<T>.Value, &size, &settings, id);
        }

        return new(Instance, Instance.Create(Make), shape);
    }
}
