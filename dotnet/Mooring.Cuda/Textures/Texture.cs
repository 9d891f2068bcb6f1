using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>Texels and the way that kernels read them. Pass it as a <c>cudaTextureObject_t</c>, or bind it in a module.</summary>
/// <typeparam name="T">One, two or four channels of <see cref="float"/>, <see cref="Float16"/>, or 8-, 16- or 32-bit integers.</typeparam>
public sealed unsafe class Texture<T> : Texels<T>
    where T : unmanaged
{
    internal Texture(CudaInstance instance, ResourceHandle handle, TextureShape shape)
        : base(instance, handle, shape.Length) => Shape = shape;

    /// <summary>The kind, size and levels.</summary>
    public TextureShape Shape { get; }

    /// <summary>
    /// The <c>cudaTextureObject_t</c>, to store in a struct or a constant. A launch that reaches the texture that way must name
    /// it with <see cref="KernelArg.Uses"/>. A restored texture has a new one.
    /// </summary>
    public ulong TextureObject => TextureSurface.ObjectOf(this, isSurface: 0, level: 0);

    private protected override string Details => $"[{Shape}]";

    private protected override TextureRegion Box => Shape.Level(0);

    /// <summary>Passes the texture as a <c>cudaTextureObject_t</c>, or as a <c>texture&lt;&gt;</c> or <c>surface&lt;&gt;</c>.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static implicit operator KernelArg(Texture<T> texture) => new(Require.NotNull(texture), MooringArgumentKind.Texture);

    /// <summary>A region to copy to or from. It ends when the texture does, and needs no disposing.</summary>
    public Texels<T> Slice(TextureRegion region)
    {
        TextureRegion whole = Shape.Level(region.Level);
        return region.Width <= whole.Width - region.X && region.Height <= whole.Height - region.Y && region.Depth <= whole.Depth - region.Z
            ? new Texels<T>(this, region)
            : throw Require.OutOfRange(nameof(region), $"a region within {whole}", region);
    }

    /// <summary>
    /// Enqueues computing every level after the first. Each texel is the mean of those under it in the level before, and sRGB
    /// colours are averaged as linear light. It takes temporary device memory of the texture's size.
    /// </summary>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    /// <exception cref="ArgumentException">The texture is <see cref="TextureOptions.Restorable"/>.</exception>
    public void GenerateMipmaps(CudaStream? stream = null)
    {
        Instance.NoteRecordable(stream, "A texture's GenerateMipmaps");
        Instance.CallAllocating(wait => NativeMethods.mooring_texture_generate_mipmaps(Handle, stream?.Handle, wait), default);
    }

    /// <summary>One level as a <c>cudaSurfaceObject_t</c>. The texture must have been made with <see cref="TextureOptions.AllowSurface"/>.</summary>
    /// <param name="level">The mipmap level.</param>
    public TextureSurface AsSurface(int level = 0) => new(this, (uint)Shape.Level(level).Level);

    // Wraps an id whose shape only native code knows.
    internal static Texture<T> Adopt(CudaInstance instance, ResourceHandle handle)
    {
        var info = new MooringTextureInfo { size = (uint)sizeof(MooringTextureInfo) };
        instance.Check(NativeMethods.mooring_texture_info(handle, &info));
        MooringTextureShape shape = info.shape;
        return new(instance, handle, new((TextureKind)shape.kind, (int)shape.width, (int)shape.height, (int)shape.depth, (int)shape.levels));
    }
}
