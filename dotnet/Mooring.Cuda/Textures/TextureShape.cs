using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>A texture's kind, size and number of mipmap levels.</summary>
[Serializable]
public readonly struct TextureShape : IEquatable<TextureShape>
{
    private const int Faces = 6;

    internal TextureShape(TextureKind kind, int width, int height, int depth, int levels = 1)
    {
        (Kind, Width, Height, Depth, Levels) = (kind, width, height, depth, levels);
        for (int level = 0; level < levels; level++)
        {
            Length += Level(level).Length;
        }
    }

    /// <summary>How the texels are arranged.</summary>
    public TextureKind Kind { get; }

    /// <summary>The texels in a row of level 0.</summary>
    public int Width { get; }

    /// <summary>The rows in a slice of level 0.</summary>
    public int Height { get; }

    /// <summary>The slices of level 0: a volume's depth, the layers, or six faces for each cube.</summary>
    public int Depth { get; }

    /// <summary>The number of mipmap levels, which is 1 without mipmaps.</summary>
    public int Levels { get; }

    /// <summary>The texels in all levels.</summary>
    public long Length { get; }

    internal MooringTextureShape Native => new() { kind = (uint)Kind, width = (uint)Width, height = (uint)Height, depth = (uint)Depth, levels = (uint)Levels };

    private bool IsVolume => Kind == TextureKind.Texture3D;

    private int MostLevels
    {
        get
        {
            int levels = 0;
            for (int side = Width | Height | (IsVolume ? Depth : 0); side > 0; side >>= 1)
            {
                levels++;
            }

            return levels;
        }
    }

    /// <summary>Compares the kinds, sizes and levels.</summary>
    public static bool operator ==(TextureShape left, TextureShape right) => left.Equals(right);

    /// <summary>The opposite of <c>==</c>.</summary>
    public static bool operator !=(TextureShape left, TextureShape right) => !left.Equals(right);

    /// <summary>A row, for <c>tex1D</c>. For <c>tex1Dfetch</c>, make a texture over a buffer instead.</summary>
    public static TextureShape Of1D(int width) => new(TextureKind.Texture1D, Positive(width), 1, 1);

    /// <summary>An image.</summary>
    public static TextureShape Of2D(int width, int height) => new(TextureKind.Texture2D, Positive(width), Positive(height), 1);

    /// <summary>A volume.</summary>
    public static TextureShape Of3D(int width, int height, int depth) => new(TextureKind.Texture3D, Positive(width), Positive(height), Positive(depth));

    /// <summary>Layers of one row each.</summary>
    public static TextureShape OfLayered1D(int width, int layers) => new(TextureKind.Layered1D, Positive(width), 1, Positive(layers));

    /// <summary>Layers of one image each.</summary>
    public static TextureShape OfLayered2D(int width, int height, int layers) => new(TextureKind.Layered2D, Positive(width), Positive(height), Positive(layers));

    /// <summary>A cube whose faces are <paramref name="size"/> texels square.</summary>
    public static TextureShape OfCubemap(int size) => new(TextureKind.Cubemap, Positive(size), size, Faces);

    /// <summary>Layers of one cube each.</summary>
    public static TextureShape OfLayeredCubemap(int size, int layers) =>
        new(TextureKind.LayeredCubemap, Positive(size), size, Faces * Positive(layers, int.MaxValue / Faces));

    /// <summary>This shape with every level down to one texel. Each is half the size of the last, rounded down.</summary>
    public TextureShape WithMipmaps() => WithMipmaps(MostLevels);

    /// <summary>This shape with <paramref name="levels"/> levels, counting the full-sized one.</summary>
    public TextureShape WithMipmaps(int levels) => new(Kind, Width, Height, Depth, Positive(levels, MostLevels));

    /// <summary>All of one level.</summary>
    public TextureRegion Level(int level)
    {
        Require.InRange(level, Math.Max(Levels - 1, 0));
        static int Shrink(int side, int level) => Math.Max(side >> level, 1);
        return new(0, 0, 0, Shrink(Width, level), Shrink(Height, level), IsVolume ? Shrink(Depth, level) : Depth, level);
    }

    /// <inheritdoc/>
    public bool Equals(TextureShape other) => (Kind, Width, Height, Depth, Levels) == (other.Kind, other.Width, other.Height, other.Depth, other.Levels);

    /// <inheritdoc/>
    public override bool Equals(object? obj) => obj is TextureShape other && Equals(other);

    /// <inheritdoc/>
    public override int GetHashCode() => (Kind, Width, Height, Depth, Levels).GetHashCode();

    /// <inheritdoc/>
    public override string ToString() => FormattableString.Invariant($"{Kind} {Width} x {Height} x {Depth}, {Levels} level{(Levels == 1 ? "" : "s")}");

    private static int Positive(int value, int most = int.MaxValue, [CallerArgumentExpression(nameof(value))] string name = "") =>
        value >= 1 && value <= most ? value : throw Require.OutOfRange(name, most == int.MaxValue ? "1 or more" : $"1 to {most}", value);
}
