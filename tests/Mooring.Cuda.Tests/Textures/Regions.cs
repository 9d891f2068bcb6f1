namespace Mooring.Cuda.Tests;

/// <summary>Regions of a texture that is modelled as one packed array.</summary>
internal static class Regions
{
    public static TextureRegion Random(TextureShape shape, Random random)
    {
        TextureRegion whole = shape.Level(random.Next(shape.Levels));
        (int x, int y, int z) = (random.Next(whole.Width), random.Next(whole.Height), random.Next(whole.Depth));
        return new(x, y, z, 1 + random.Next(whole.Width - x), 1 + random.Next(whole.Height - y), 1 + random.Next(whole.Depth - z), whole.Level);
    }

    public static long StartOfLevel(TextureShape shape, int level) => Enumerable.Range(0, level).Sum(before => shape.Level(before).Length);

    public static void Write(int[] model, TextureShape shape, TextureRegion region, int[] values)
    {
        TextureRegion whole = shape.Level(region.Level);
        for (int i = 0; i < values.Length; i++)
        {
            (int x, int y, int z) = (region.X + (i % region.Width), region.Y + (i / region.Width % region.Height), region.Z + (i / region.Width / region.Height));
            model[StartOfLevel(shape, region.Level) + (((z * whole.Height) + y) * whole.Width) + x] = values[i];
        }
    }
}
