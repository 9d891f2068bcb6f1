namespace Mooring.Cuda;

/// <summary>What a kernel gets from integer texels.</summary>
public enum TextureReadMode
{
    /// <summary>The integers, which can't be filtered: <c>cudaReadModeElementType</c>.</summary>
    ElementType = 0,

    /// <summary>Floats from 0 to 1, or from -1 if signed, for 8 and 16 bits: <c>cudaReadModeNormalizedFloat</c>.</summary>
    NormalizedFloat = 1,
}
