using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

public sealed unsafe partial class CudaInstance
{
    /// <summary>Creates a texture whose texels are zero.</summary>
    /// <param name="shape">The kind, size and levels.</param>
    /// <param name="options">How kernels read it. The default is the nearest texel, clamped to the edge.</param>
    /// <param name="stream">The stream to enqueue on, or null for the instance's own.</param>
    public Texture<T> CreateTexture<T>(TextureShape shape, TextureOptions? options = null, CudaStream? stream = null)
        where T : unmanaged => AllocateTexture<T>(shape, TextureOptions.ToNative(options), stream);

    /// <summary>Creates a texture and copies texels to it. They may be changed as soon as this returns.</summary>
    /// <param name="texels">Packed: row after row, slice after slice and level after level.</param>
    /// <param name="shape">The kind, size and levels.</param>
    /// <param name="options">How kernels read it. The default is the nearest texel, clamped to the edge.</param>
    /// <param name="stream">The stream to enqueue on, or null for the instance's own.</param>
    public Texture<T> CreateTexture<T>(T[] texels, TextureShape shape, TextureOptions? options = null, CudaStream? stream = null)
        where T : unmanaged
    {
        fixed (T* start = Require.NotNull(texels))
        {
            return CreateTexture(start, texels.Length, shape, options, stream);
        }
    }

#if NET
    /// <inheritdoc cref="CreateTexture{T}(T[], TextureShape, TextureOptions?, CudaStream?)"/>
    public Texture<T> CreateTexture<T>(ReadOnlySpan<T> texels, TextureShape shape, TextureOptions? options = null, CudaStream? stream = null)
        where T : unmanaged
    {
        fixed (T* start = texels)
        {
            return CreateTexture(start, texels.Length, shape, options, stream);
        }
    }
#endif

    /// <summary>Creates a texture and copies texels to it from memory that the caller has pinned, such as a <c>NativeArray</c>.</summary>
    /// <param name="texels">The first texel.</param>
    /// <param name="length">The number of texels, which must be the shape's.</param>
    /// <param name="shape">The kind, size and levels.</param>
    /// <param name="options">How kernels read it. The default is the nearest texel, clamped to the edge.</param>
    /// <param name="stream">The stream to enqueue on, or null for the instance's own.</param>
    public Texture<T> CreateTexture<T>(T* texels, long length, TextureShape shape, TextureOptions? options = null, CudaStream? stream = null)
        where T : unmanaged
    {
        HostMemory.RequireLength(shape.Length, length, nameof(texels));
        MooringTextureOptions native = TextureOptions.ToNative(options);
        native.flags |= NativeMethods.MOORING_TEXTURE_UNINITIALIZED;
        Texture<T> texture = AllocateTexture<T>(shape, native, stream);
        try
        {
            texture.CopyFrom(texels, length, stream);
            return texture;
        }
        catch
        {
            texture.Dispose();
            throw;
        }
    }

    /// <inheritdoc cref="GetOrKeep{T}(string, string, Func{DeviceBuffer{T}})"/>
    public Texture<T> GetOrKeep<T>(string name, string version, Func<Texture<T>> factory)
        where T : unmanaged => Texture<T>.Adopt(this, FindOrKeep(name, version, isTexture: true, Element<T>.Value, factory));

    private Texture<T> AllocateTexture<T>(TextureShape shape, MooringTextureOptions options, CudaStream? stream)
        where T : unmanaged
    {
        MooringStatus Allocate(ulong* id, MooringWait* wait)
        {
            (MooringTextureShape size, MooringTextureOptions settings) = (shape.Native, options);
            return NativeMethods.mooring_texture_create(Handle, Element<T>.Value, &size, &settings, stream?.Handle, id, wait);
        }

        return new(this, Create(Allocate), shape);
    }
}
