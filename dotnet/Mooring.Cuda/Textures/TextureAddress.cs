namespace Mooring.Cuda;

/// <summary>What a position outside a texture reads.</summary>
public enum TextureAddress
{
    /// <summary>The nearest edge.</summary>
    Clamp = 0,

    /// <summary>The texture, repeated. It needs <see cref="TextureOptions.NormalizedCoordinates"/>.</summary>
    Wrap = 1,

    /// <summary>The texture, repeated and reflected at each edge. It needs <see cref="TextureOptions.NormalizedCoordinates"/>.</summary>
    Mirror = 2,

    /// <summary><see cref="TextureOptions.BorderColor"/>.</summary>
    Border = 3,
}
