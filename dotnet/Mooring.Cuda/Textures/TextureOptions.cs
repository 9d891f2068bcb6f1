using Mooring.Cuda.Interop;
using static Mooring.Cuda.Interop.NativeMethods;

namespace Mooring.Cuda;

/// <summary>How a texture is read. A combination that the hardware would silently ignore is refused.</summary>
public sealed class TextureOptions
{
    /// <summary>Between texels. The default is <see cref="TextureFilter.Point"/>.</summary>
    public TextureFilter Filter { get; set; }

    /// <summary>For each axis that has no mode of its own. The default is <see cref="TextureAddress.Clamp"/>.</summary>
    public TextureAddress Address { get; set; }

    /// <summary>Replaces <see cref="Address"/> along x.</summary>
    public TextureAddress? AddressX { get; set; }

    /// <summary>Replaces <see cref="Address"/> along y.</summary>
    public TextureAddress? AddressY { get; set; }

    /// <summary>Replaces <see cref="Address"/> along z.</summary>
    public TextureAddress? AddressZ { get; set; }

    /// <summary>What <see cref="TextureAddress.Border"/> reads, as the kernel gets it, rounded to the texels' format.</summary>
    public Float4 BorderColor { get; set; }

    /// <summary>Whether coordinates run from 0 to 1 instead of counting texels. Mipmaps need it.</summary>
    public bool NormalizedCoordinates { get; set; }

    /// <summary>The default is <see cref="TextureReadMode.ElementType"/>.</summary>
    public TextureReadMode ReadMode { get; set; }

    /// <summary>
    /// Whether unsigned 8-bit colours are decoded from sRGB before filtering. The last of two or four channels is alpha,
    /// and is not. It needs <see cref="TextureReadMode.NormalizedFloat"/>.
    /// </summary>
    public bool Srgb { get; set; }

    /// <summary>Between mipmap levels. The default is <see cref="TextureFilter.Point"/>.</summary>
    public TextureFilter MipmapFilter { get; set; }

    /// <summary>Added to the level that a kernel asks for.</summary>
    public float MipmapBias { get; set; }

    /// <summary>The lowest level that is read.</summary>
    public float MinLevel { get; set; }

    /// <summary>The highest level that is read. The default is no limit.</summary>
    public float MaxLevel { get; set; } = float.PositiveInfinity;

    /// <summary>Whether kernels may also read and write the texture as a surface.</summary>
    public bool AllowSurface { get; set; }

    /// <summary>
    /// Whether to keep a copy in host memory, from which the texture and its bindings come back after a lost context.
    /// Such a texture can be changed only from the host.
    /// </summary>
    public bool Restorable { get; set; }

    internal static MooringTextureOptions ToNative(TextureOptions? options) => (options ?? new()).ToNative();

    // For an enum whose only values are 0 and 1.
    private static uint Flag(int value, string name, uint flag) => (uint)Require.InRange(value, 1, name) * flag;

    private unsafe MooringTextureOptions ToNative() => new()
    {
        size = (uint)sizeof(MooringTextureOptions),
        flags = MOORING_TEXTURE_MAX_LEVEL
            | Flag((int)Filter, nameof(Filter), MOORING_TEXTURE_LINEAR)
            | Flag((int)MipmapFilter, nameof(MipmapFilter), MOORING_TEXTURE_LINEAR_MIPMAPS)
            | Flag((int)ReadMode, nameof(ReadMode), MOORING_TEXTURE_NORMALIZED_VALUES)
            | (NormalizedCoordinates ? MOORING_TEXTURE_NORMALIZED_COORDINATES : 0)
            | (Srgb ? MOORING_TEXTURE_SRGB : 0)
            | (AllowSurface ? MOORING_TEXTURE_SURFACE : 0)
            | (Restorable ? MOORING_TEXTURE_RESTORABLE : 0),
        address_x = (uint)(AddressX ?? Address),
        address_y = (uint)(AddressY ?? Address),
        address_z = (uint)(AddressZ ?? Address),
        border_x = BorderColor.X,
        border_y = BorderColor.Y,
        border_z = BorderColor.Z,
        border_w = BorderColor.W,
        mipmap_bias = MipmapBias,
        min_level = MinLevel,
        max_level = MaxLevel,
    };
}
