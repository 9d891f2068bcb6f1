namespace Mooring.Cuda.Tests;

/// <summary>Texture sampling as the textbooks have it, in double precision, for one channel.</summary>
internal sealed class Reference(float[] texels, TextureShape shape, TextureOptions options)
{
    /// <summary>One of each kind, with rows that are not aligned and sizes that differ.</summary>
    public static TextureShape ShapeOf(TextureKind kind) => kind switch
    {
        TextureKind.Texture1D => TextureShape.Of1D(13),
        TextureKind.Texture2D => TextureShape.Of2D(13, 6),
        TextureKind.Texture3D => TextureShape.Of3D(7, 5, 9),
        TextureKind.Layered1D => TextureShape.OfLayered1D(11, 3),
        TextureKind.Layered2D => TextureShape.OfLayered2D(9, 5, 3),
        TextureKind.Cubemap => TextureShape.OfCubemap(5),
        _ => TextureShape.OfLayeredCubemap(6, 2),
    };

    public static IEnumerable<object[]> Kinds => Enumerable.Range(0, 7).Select(kind => new object[] { (TextureKind)kind });

    public static int Axes(TextureKind kind) => kind is TextureKind.Texture1D or TextureKind.Layered1D ? 1 : kind == TextureKind.Texture3D ? 3 : 2;

    public static bool IsCube(TextureKind kind) => kind is TextureKind.Cubemap or TextureKind.LayeredCubemap;

    /// <summary>The suffix of the functions that read a kind.</summary>
    public static string Suffix(TextureKind kind) => new[] { "1D", "2D", "3D", "1DLayered", "2DLayered", "Cubemap", "CubemapLayered" }[(int)kind];

    /// <summary>The arguments of those functions, from a <c>float4 p</c> whose w is the layer.</summary>
    public static string Position(TextureKind kind) =>
        new[] { "p.x", "p.x, p.y", "p.x, p.y, p.z", "p.x, (int)p.w", "p.x, p.y, (int)p.w", "p.x, p.y, p.z", "p.x, p.y, p.z, (int)p.w" }[(int)kind];

    public static float[] RandomTexels(TextureShape shape)
    {
        var random = new Random(shape.Width);
        return [.. Enumerable.Range(0, (int)shape.Length).Select(_ => (float)random.NextDouble())];
    }

    /// <summary>Positions in and around the texture.</summary>
    public Float4[] RandomPositions(int count)
    {
        var random = new Random(count);
        bool unit = options.NormalizedCoordinates || IsCube(shape.Kind);
        float Along(int size) => (float)((random.NextDouble() * 4) - (IsCube(shape.Kind) ? 2 : 1.5)) * (unit ? 1 : size);
        float Near(int size) => random.Next(2) == 0 || IsCube(shape.Kind) ? Along(size) : (float)random.NextDouble() * (unit ? 1 : size);
        int layers = IsCube(shape.Kind) ? shape.Depth / 6 : shape.Depth;
        return [.. Enumerable.Range(0, count).Select(_ => new Float4(Near(shape.Width), Near(shape.Height), Near(shape.Depth), random.Next(layers)))];
    }

    public float Sample(Float4 p, double lod = 0)
    {
        lod = Math.Min(Math.Max(lod + options.MipmapBias, options.MinLevel), Math.Min(options.MaxLevel, shape.Levels - 1));
        int level = (int)(options.MipmapFilter == TextureFilter.Point ? lod + 0.5 : lod);
        double share = options.MipmapFilter == TextureFilter.Point ? 0 : lod - level;
        return (float)(share == 0 ? InLevel(p, level) : ((1 - share) * InLevel(p, level)) + (share * InLevel(p, level + 1)));
    }

    private static (int Face, double S, double T) Project(Float4 p)
    {
        double x = p.X, y = p.Y, z = p.Z, most = Math.Max(Math.Abs(x), Math.Max(Math.Abs(y), Math.Abs(z)));
        (int face, double s, double t) = most == x ? (0, -z, -y) : most == -x ? (1, z, -y) : most == y ? (2, x, z) : most == -y ? (3, x, -z) : most == z ? (4, x, -y) : (5, -x, -y);
        return (face, ((s / most) + 1) / 2, ((t / most) + 1) / 2);
    }

    private double InLevel(Float4 p, int level)
    {
        TextureRegion size = shape.Level(level);
        int axes = Axes(shape.Kind), slice = shape.Kind is TextureKind.Layered1D or TextureKind.Layered2D or TextureKind.LayeredCubemap ? (int)p.W : 0;
        (double x, double y) = (p.X, p.Y);
        if (IsCube(shape.Kind))
        {
            (int face, x, y) = Project(p);
            slice = (6 * slice) + face;
        }

        long start = Regions.StartOfLevel(shape, level);
        return (
            from i in Taps(x, size.Width, options.AddressX)
            from j in axes > 1 ? Taps(y, size.Height, options.AddressY) : [(0, 1)]
            from k in axes > 2 ? Taps(p.Z, size.Depth, options.AddressZ) : [(slice, 1)]
            let texel = (i.Index | j.Index | k.Index) < 0 ? options.BorderColor.X : texels[start + (((k.Index * size.Height) + j.Index) * size.Width) + i.Index]
            select i.Weight * j.Weight * k.Weight * texel).Sum();
    }

    /// <summary>The texels along one axis, with -1 for the border.</summary>
    private (int Index, double Weight)[] Taps(double position, int size, TextureAddress? mode)
    {
        int Address(int i) => (mode ?? options.Address) switch
        {
            TextureAddress.Clamp => Math.Min(Math.Max(i, 0), size - 1),
            TextureAddress.Wrap => ((i % size) + size) % size,
            TextureAddress.Mirror => i < 0 ? Address(-1 - i) : i >= size ? Address((2 * size) - 1 - i) : i,
            _ => i < 0 || i >= size ? -1 : i,
        };
        position *= options.NormalizedCoordinates || IsCube(shape.Kind) ? size : 1;
        int first = (int)Math.Floor(position - 0.5);
        double share = position - 0.5 - first;
        return options.Filter == TextureFilter.Point ? [(Address((int)Math.Floor(position)), 1)] : [(Address(first), 1 - share), (Address(first + 1), share)];
    }
}
