using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>A box of texels in one level. Its z counts slices: depth, layers or faces. Its data is packed, row after row.</summary>
[Serializable]
public readonly struct TextureRegion : IEquatable<TextureRegion>
{
    /// <summary>A rectangle in the first slice of level 0.</summary>
    public TextureRegion(int x, int y, int width, int height)
        : this(x, y, 0, width, height, 1)
    {
    }

    /// <summary>A box in level 0.</summary>
    public TextureRegion(int x, int y, int z, int width, int height, int depth)
        : this(x, y, z, width, height, depth, 0)
    {
    }

    /// <summary>A box in a mipmap level.</summary>
    public TextureRegion(int x, int y, int z, int width, int height, int depth, int level)
    {
        (X, Y, Z) = ((int)Require.NotNegative(x), (int)Require.NotNegative(y), (int)Require.NotNegative(z));
        (Width, Height, Depth) = ((int)Require.NotNegative(width), (int)Require.NotNegative(height), (int)Require.NotNegative(depth));
        Level = (int)Require.NotNegative(level);
        Length = (double)width * height * depth < 1L << 56
            ? (long)width * height * depth
            : throw Overflow(width, height, depth);
    }

    /// <summary>The first texel in a row.</summary>
    public int X { get; }

    /// <summary>The first row.</summary>
    public int Y { get; }

    /// <summary>The first slice.</summary>
    public int Z { get; }

    /// <summary>The texels in a row.</summary>
    public int Width { get; }

    /// <summary>The rows in a slice.</summary>
    public int Height { get; }

    /// <summary>The slices.</summary>
    public int Depth { get; }

    /// <summary>The mipmap level.</summary>
    public int Level { get; }

    /// <summary>The number of texels.</summary>
    public long Length { get; }

    internal MooringTextureRegion Native =>
        new() { x = (uint)X, y = (uint)Y, z = (uint)Z, width = (uint)Width, height = (uint)Height, depth = (uint)Depth, level = (uint)Level };

    /// <summary>Compares the corners, sizes and levels.</summary>
    public static bool operator ==(TextureRegion left, TextureRegion right) => left.Equals(right);

    /// <summary>The opposite of <c>==</c>.</summary>
    public static bool operator !=(TextureRegion left, TextureRegion right) => !left.Equals(right);

    /// <inheritdoc/>
    public bool Equals(TextureRegion other) => (X, Y, Z, Width, Height, Depth, Level) == (other.X, other.Y, other.Z, other.Width, other.Height, other.Depth, other.Level);

    /// <inheritdoc/>
    public override bool Equals(object? obj) => obj is TextureRegion other && Equals(other);

    /// <inheritdoc/>
    public override int GetHashCode() => (X, Y, Z, Width, Height, Depth, Level).GetHashCode();

    /// <inheritdoc/>
    public override string ToString() => FormattableString.Invariant($"{Width} x {Height} x {Depth} at ({X}, {Y}, {Z}) in level {Level}");

    private static ArgumentOutOfRangeException Overflow(int width, int height, int depth) =>
        Require.OutOfRange(nameof(depth), "a size that does not overflow", $"{width} x {height} x {depth}");
}
