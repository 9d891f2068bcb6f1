namespace Mooring.Cuda;

/// <summary>What a position between texels, or between mipmap levels, reads.</summary>
public enum TextureFilter
{
    /// <summary>The nearest.</summary>
    Point = 0,

    /// <summary>A blend, with weights in steps of 1/256.</summary>
    Linear = 1,
}
