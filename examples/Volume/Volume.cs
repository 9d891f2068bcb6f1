using System.Runtime.InteropServices;

namespace Mooring.Examples;

/// <summary>16-bit voxels: row after row, slice after slice.</summary>
internal sealed record Volume(int Width, int Height, int Depth, ushort[] Voxels)
{
    private int Area => Width * Height;

    /// <summary>Reads little-endian voxels with no header.</summary>
    public static Volume Read(string path, int width, int height, int depth)
    {
        using FileStream file = File.OpenRead(path);
        Int128 count = (Int128)width * height * depth;
        if (file.Length != 2 * count)
        {
            throw new InvalidDataException($"{path} has {file.Length} bytes, but {width} x {height} x {depth} voxels take {2 * count}.");
        }

        if (count > Array.MaxLength / 2)
        {
            throw new InvalidDataException($"{path} has {count} voxels, and this example reads at most {Array.MaxLength / 2}.");
        }

        ushort[] voxels = new ushort[(int)count];
        file.ReadExactly(MemoryMarshal.AsBytes(voxels.AsSpan()));
        return new(width, height, depth, voxels);
    }

    /// <summary>A bright shell around tissue that ripples with depth, and a dense helix inside.</summary>
    public static Volume Phantom(int width, int height, int depth)
    {
        ushort[] voxels = new ushort[width * height * depth];
        Parallel.For(0, depth, slice =>
        {
            double z = ((slice + 0.5) / depth * 2) - 1;
            (double helixY, double helixX) = Math.SinCos(9 * z);
            double tissue = 22_000 + (4_000 * Math.Sin(40 * z));
            for (int i = 0; i < width * height; i++)
            {
                double x = (((i % width) + 0.5) / width * 2) - 1, y = (((i / width) + 0.5) / height * 2) - 1;
                double radius = (1.5 * x * x) + (1.2 * y * y) + (1.1 * z * z);
                double dx = x - (0.3 * helixX), dy = y - (0.3 * helixY);
                voxels[(slice * width * height) + i] = (ushort)(radius > 1 ? 0 : radius > 0.85 ? 60_000 : (dx * dx) + (dy * dy) < 0.015 ? 45_000 : tissue);
            }
        });
        return new(width, height, depth, voxels);
    }

    /// <summary>
    /// How far <paramref name="resampled"/> is from exact linear interpolation of this volume: the largest error, and
    /// the number of voxels that are further off than the hardware's filter allows.
    /// </summary>
    public (double LargestError, long Wrong) Compare(Volume resampled, double spacing)
    {
        return ParallelEnumerable.Range(0, resampled.Depth).Select(CompareSlice).Aggregate((a, b) => (Math.Max(a.Largest, b.Largest), a.Wrong + b.Wrong));

        (double Largest, long Wrong) CompareSlice(int slice)
        {
            double position = slice * spacing, largest = 0;
            int below = Math.Min((int)position, Depth - 1), above = Math.Min(below + 1, Depth - 1);

            // The filter rounds a position to 1/256, after the kernel has rounded it to a float.
            double slack = (1.0 / 512) + (Depth * 2.5e-7);
            long wrong = 0;
            for (int i = 0; i < Area; i++)
            {
                double first = Voxels[(below * Area) + i], step = Voxels[(above * Area) + i] - first;
                double error = Math.Abs(first + (step * (position - below)) - resampled.Voxels[(slice * Area) + i]);
                largest = Math.Max(largest, error);
                wrong += error > (Math.Abs(step) * slack) + 1 ? 1 : 0;
            }

            return (largest, wrong);
        }
    }

    public GreyImage Slice(int z, float white) => new(Width, Height, [.. Enumerable.Range(z * Area, Area).Select(i => Voxels[i] / white)]);

    /// <summary>The middle row of every slice.</summary>
    public GreyImage SideView(float white) =>
        new(Width, Depth, [.. Enumerable.Range(0, Width * Depth).Select(i => Voxels[(i / Width * Area) + (Height / 2 * Width) + (i % Width)] / white)]);
}
