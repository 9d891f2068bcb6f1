using System.Runtime.InteropServices;
using Mooring.Cuda;

namespace Mooring.Bench;

/// <summary>Pairs of a buffer and a texture, each with contents of its own, and ways to check them. The instance owns them.</summary>
internal sealed class Hoard
{
    private readonly Contents contents;
    private readonly (DeviceBuffer<uint> Buffer, Texture<uint> Texture)[] pairs;
    private readonly DeviceBuffer<uint> sums;
    private readonly Kernel total;
    private readonly LaunchShape shape;

    internal Hoard(CudaInstance gpu, CudaModule module, Contents contents)
    {
        this.contents = contents;
        total = module.GetKernel("total");
        shape = new LaunchShape(Math.Min(128, (contents.Length + 255) / 256), 256);
        sums = gpu.Allocate<uint>(contents.Count);
        pairs = new (DeviceBuffer<uint>, Texture<uint>)[contents.Count / 2];
        for (int pair = 0; pair < pairs.Length; pair++)
        {
            pairs[pair] = (gpu.Upload(contents.Of(2 * pair)), gpu.CreateTexture(contents.Of((2 * pair) + 1), TextureShape.Of2D(contents.Width, contents.Height)));
        }
    }

    /// <summary>Has one kernel sum the pair that was made last, and checks its result.</summary>
    internal void SumLast() => SumFrom(pairs.Length - 1);

    /// <summary>Has kernels sum every resource, and checks their results.</summary>
    internal void SumAll() => SumFrom(0);

    /// <summary>Downloads every resource, and compares each element.</summary>
    internal void CompareAll()
    {
        uint[] found = new uint[contents.Length];
        foreach ((int index, DeviceMemory<uint> resource) in pairs.SelectMany(pair => new DeviceMemory<uint>[] { pair.Buffer, pair.Texture }).Index())
        {
            resource.CopyTo(found);
            Rig.Require(contents.Of(index).SequenceEqual(found), $"resource {index} has kept its contents");
        }
    }

    private void SumFrom(int first)
    {
        sums.Clear();
        for (int pair = first; pair < pairs.Length; pair++)
        {
            total.Launch(shape, sums.Slice(2 * pair, 2), pairs[pair].Buffer, pairs[pair].Texture, contents.Width, contents.Height);
        }

        Rig.Require(sums.ToArray().AsSpan(2 * first).SequenceEqual(contents.Sums.AsSpan(2 * first)), "kernels read what was uploaded");
    }

    /// <summary>Random values for many resources. Each is a window on one array, one element further on than the last.</summary>
    internal sealed class Contents
    {
        private readonly uint[] values;

        internal Contents(int count, int width, int height)
        {
            (Width, Height, Sums) = (width, height, new uint[count]);
            values = new uint[Length + count];
            Random.Shared.NextBytes(MemoryMarshal.AsBytes(values.AsSpan()));
            uint sum = values.Take(Length).Aggregate((left, right) => left + right);
            for (int index = 0; index < count; index++)
            {
                Sums[index] = sum;
                sum += values[index + Length] - values[index];
            }
        }

        internal int Width { get; }

        internal int Height { get; }

        /// <summary>Each resource's sum, modulo 2³².</summary>
        internal uint[] Sums { get; }

        internal int Count => Sums.Length;

        internal int Length => Width * Height;

        internal ReadOnlySpan<uint> Of(int index) => values.AsSpan(index, Length);
    }
}
