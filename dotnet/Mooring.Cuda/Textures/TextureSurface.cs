using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>One level of a texture, as kernels read and write it with <c>surf2Dwrite</c> and its like.</summary>
public readonly unsafe struct TextureSurface
{
    private readonly CudaResource? texture;

    internal TextureSurface(CudaResource texture, uint level) => (this.texture, Level) = (texture, level);

    /// <summary>
    /// The <c>cudaSurfaceObject_t</c>, to store in a struct or a constant. A launch that reaches the texture that way must name
    /// it with <see cref="KernelArg.Uses"/>.
    /// </summary>
    public ulong SurfaceObject => ObjectOf(Texture, isSurface: 1, Level);

    internal CudaResource Texture => texture ?? throw new ArgumentException("Expected a surface from Texture.AsSurface, got a default one.");

    internal uint Level { get; }

    /// <summary>Passes the surface as a <c>cudaSurfaceObject_t</c> or a <c>surface&lt;&gt;</c>.</summary>
    public static implicit operator KernelArg(TextureSurface surface) => new(surface.Texture, MooringArgumentKind.Surface, surface.Level);

    internal static ulong ObjectOf(CudaResource texture, uint isSurface, uint level)
    {
        ulong value;
        texture.Instance.Check(NativeMethods.mooring_texture_object(texture.Handle, isSurface, level, &value));
        return value;
    }
}
