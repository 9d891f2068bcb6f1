using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

/// <summary>
/// Copies of rectangular arrays and of memory at an <see cref="IntPtr"/>, and a pinned buffer's copies of spans. An array's last
/// index runs along a row: it is <c>[y, x]</c> or <c>[z, y, x]</c>.
/// </summary>
/// <remarks>They are extensions so that <c>null</c>, <c>default</c> and <c>[1, 2]</c> still mean a plain array.</remarks>
public static unsafe partial class HostCopyExtensions
{
    /// <summary>Allocates a buffer and copies values to it, row after row. They may be changed as soon as this returns.</summary>
    public static DeviceBuffer<T> Upload<T>(this CudaInstance instance, T[,] values, CudaStream? stream = null)
        where T : unmanaged => UploadAll<T>(instance, values, stream);

    /// <inheritdoc cref="Upload{T}(CudaInstance, T[,], CudaStream?)"/>
    public static DeviceBuffer<T> Upload<T>(this CudaInstance instance, T[,,] values, CudaStream? stream = null)
        where T : unmanaged => UploadAll<T>(instance, values, stream);

    /// <summary>Allocates a buffer and copies <paramref name="length"/> elements to it from native or fixed memory.</summary>
    public static DeviceBuffer<T> Upload<T>(this CudaInstance instance, IntPtr values, long length, CudaStream? stream = null)
        where T : unmanaged => Require.NotNull(instance).Upload((T*)HostMemory.RequireAddress(values, length), length, stream);

    /// <summary>Creates a 2D texture of the array's size, and copies <c>texels[y, x]</c> to it.</summary>
    public static Texture<T> CreateTexture<T>(this CudaInstance instance, T[,] texels, TextureOptions? options = null, CudaStream? stream = null)
        where T : unmanaged => TextureOf<T>(instance, texels, options, stream);

    /// <summary>Creates a 3D texture of the array's size, and copies <c>texels[z, y, x]</c> to it.</summary>
    public static Texture<T> CreateTexture<T>(this CudaInstance instance, T[,,] texels, TextureOptions? options = null, CudaStream? stream = null)
        where T : unmanaged => TextureOf<T>(instance, texels, options, stream);

    /// <summary>Creates a texture and copies <paramref name="length"/> packed texels to it from native or fixed memory.</summary>
    public static Texture<T> CreateTexture<T>(
        this CudaInstance instance, IntPtr texels, long length, TextureShape shape, TextureOptions? options = null, CudaStream? stream = null)
        where T : unmanaged => Require.NotNull(instance).CreateTexture((T*)HostMemory.RequireAddress(texels, length), length, shape, options, stream);

    /// <summary>Copies from an array with as many elements. For a texture it must also have the texture's width and height.</summary>
    public static void CopyFrom<T>(this DeviceMemory<T> memory, T[,] source, CudaStream? stream = null)
        where T : unmanaged => Require.NotNull(memory).CopyRectangular(source, nameof(source), toHost: false, stream);

    /// <inheritdoc cref="CopyFrom{T}(DeviceMemory{T}, T[,], CudaStream?)"/>
    public static void CopyFrom<T>(this DeviceMemory<T> memory, T[,,] source, CudaStream? stream = null)
        where T : unmanaged => Require.NotNull(memory).CopyRectangular(source, nameof(source), toHost: false, stream);

    /// <summary>Copies <paramref name="length"/> elements, which must be all, from native or fixed memory. It may be freed as soon as this returns.</summary>
    public static void CopyFrom<T>(this DeviceMemory<T> memory, IntPtr source, long length, CudaStream? stream = null)
        where T : unmanaged => Require.NotNull(memory).CopyFrom((T*)HostMemory.RequireAddress(source, length), length, stream);

    /// <summary>Copies to an array with as many elements. For a texture it must also have the texture's width and height.</summary>
    public static void CopyTo<T>(this DeviceMemory<T> memory, T[,] destination, CudaStream? stream = null)
        where T : unmanaged => Require.NotNull(memory).CopyRectangular(destination, nameof(destination), toHost: true, stream);

    /// <inheritdoc cref="CopyTo{T}(DeviceMemory{T}, T[,], CudaStream?)"/>
    public static void CopyTo<T>(this DeviceMemory<T> memory, T[,,] destination, CudaStream? stream = null)
        where T : unmanaged => Require.NotNull(memory).CopyRectangular(destination, nameof(destination), toHost: true, stream);

    /// <summary>Copies <paramref name="length"/> elements, which must be all, to native or fixed memory. Nothing is written after this returns or throws.</summary>
    public static void CopyTo<T>(this DeviceMemory<T> memory, IntPtr destination, long length, CudaStream? stream = null)
        where T : unmanaged => Require.NotNull(memory).CopyTo((T*)HostMemory.RequireAddress(destination, length), length, stream);

#if NET
    /// <summary>Copies from a span of the same length.</summary>
    public static void CopyFrom<T>(this PinnedBuffer<T> pinned, ReadOnlySpan<T> source)
        where T : unmanaged
    {
        fixed (T* start = source)
        {
            Require.NotNull(pinned).Copy(start, source.Length, nameof(source), toCaller: false);
        }
    }

    /// <inheritdoc cref="CopyFrom{T}(PinnedBuffer{T}, ReadOnlySpan{T})"/>
    public static void CopyFrom<T>(this PinnedBuffer<T> pinned, Span<T> source)
        where T : unmanaged => pinned.CopyFrom((ReadOnlySpan<T>)source);

    /// <summary>Copies to a span of the same length.</summary>
    public static void CopyTo<T>(this PinnedBuffer<T> pinned, Span<T> destination)
        where T : unmanaged
    {
        fixed (T* start = destination)
        {
            Require.NotNull(pinned).Copy(start, destination.Length, nameof(destination), toCaller: true);
        }
    }
#endif

    private static DeviceBuffer<T> UploadAll<T>(CudaInstance instance, Array values, CudaStream? stream)
        where T : unmanaged
    {
        fixed (T* start = &HostMemory.FirstOf<T>(Require.NotNull(values)))
        {
            return Require.NotNull(instance).Upload(start, values.LongLength, stream);
        }
    }

    private static Texture<T> TextureOf<T>(CudaInstance instance, Array texels, TextureOptions? options, CudaStream? stream)
        where T : unmanaged
    {
        (int width, int height, int depth) = HostMemory.SizeOf(Require.NotNull(texels));
        TextureShape shape = texels.Rank == 2 ? TextureShape.Of2D(width, height) : TextureShape.Of3D(width, height, depth);
        fixed (T* start = &HostMemory.FirstOf<T>(texels))
        {
            return Require.NotNull(instance).CreateTexture(start, texels.LongLength, shape, options, stream);
        }
    }
}
