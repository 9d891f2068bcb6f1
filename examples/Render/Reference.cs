namespace Mooring.Examples;

/// <summary>What xray.cu computes, on the CPU.</summary>
internal static class Reference
{
    /// <summary>One pixel, from 0 to 1.</summary>
    public static double Pixel(Volume volume, int x, int y, int side, double angle, int steps)
    {
        (double s, double c) = Math.SinCos(angle);
        double across = ((x + 0.5) / side) - 0.5;
        double absorbed = Enumerable.Range(0, steps)
            .Select(step => ((step + 0.5) / steps) - 0.5)
            .Average(along => Math.Pow(Sample(volume, 0.5 + (across * c) - (along * s), 0.5 + (across * s) + (along * c), (y + 0.5) / side), 3));
        return 1 - Math.Exp(-5 * absorbed);
    }

    // Blends the eight nearest voxels, of which those outside are zero.
    private static double Sample(Volume volume, double u, double v, double w)
    {
        static (int At, double Weight)[] Nearest(double coordinate, int size)
        {
            double position = (coordinate * size) - 0.5;
            int below = (int)Math.Floor(position);
            return [.. new[] { below, below + 1 }.Where(at => at >= 0 && at < size).Select(at => (at, 1 - Math.Abs(position - at)))];
        }

        return (
            from x in Nearest(u, volume.Width)
            from y in Nearest(v, volume.Height)
            from z in Nearest(w, volume.Depth)
            select x.Weight * y.Weight * z.Weight * volume.Voxels[(((z.At * volume.Height) + y.At) * volume.Width) + x.At]).Sum() / ushort.MaxValue;
    }
}
