namespace Mooring.Cuda;

/// <summary>How a texture's texels are arranged, which decides the functions that read it.</summary>
public enum TextureKind
{
    /// <summary>A row: <c>tex1D</c>, or <c>tex1Dfetch</c> if it is over a buffer.</summary>
    Texture1D = 0,

    /// <summary>An image: <c>tex2D</c>.</summary>
    Texture2D = 1,

    /// <summary>A volume: <c>tex3D</c>.</summary>
    Texture3D = 2,

    /// <summary>Rows that are never blended with each other: <c>tex1DLayered</c>.</summary>
    Layered1D = 3,

    /// <summary>Images that are never blended with each other: <c>tex2DLayered</c>.</summary>
    Layered2D = 4,

    /// <summary>Six square faces, in the order +x, -x, +y, -y, +z, -z: <c>texCubemap</c>.</summary>
    Cubemap = 5,

    /// <summary>Several cubemaps: <c>texCubemapLayered</c>.</summary>
    LayeredCubemap = 6,
}
