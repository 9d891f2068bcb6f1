using Mooring.Cuda;

namespace Mooring.Bench;

/// <summary>The row about 4K frames whose rows have a pitch.</summary>
internal static class Images
{
    private const int Padding = 64;

    internal static IEnumerable<Figure> Strided(Rig rig)
    {
        (CudaInstance gpu, int width, int height) = (rig.Gpu, rig.Count(3840, 300), rig.Count(2160, 4));
        using Texture<UChar4> texture = gpu.CreateTexture<UChar4>(TextureShape.Of2D(width, height));
        using DeviceBuffer<UChar4> buffer = gpu.Allocate<UChar4>((long)width * height);
        using DeviceBuffer<UChar4> pitched = gpu.AllocatePitched<UChar4>(width + 1, height, out StridedLayout devicePitch);
        StridedView rows = devicePitch.Over(pitched).Slice(0, 0, width, height);
        UChar4[] ReadRows() => [.. pitched.ToArray().Chunk((int)devicePitch.RowPitchElements).SelectMany(row => row[..width])];

        StridedLayout padded = StridedLayout.Of2D<UChar4>(width, height, (4 * width) + Padding);
        StridedLayout bitmap = StridedLayout.Of2D<UChar3>(width, height, -((3 * width) + Padding));
        return
        [
            Upload(rig, "Upload a 4K frame with padded rows to a texture", padded, 4, texture, () => texture.ToArray(), texture),
            Upload(rig, "The same to a pitched buffer", padded, 4, rows, ReadRows, buffer),
            Upload(rig, "Upload a bottom-up 4K frame of three channels to a texture of four", bitmap, 3, texture, () => texture.ToArray(), texture),
        ];
    }

    /// <summary>Times the strided copy to <paramref name="view"/> against a plain one of the pixels that it must give.</summary>
    private static Figure Upload(Rig rig, string work, StridedLayout layout, int channels, StridedView view, Func<UChar4[]> read, DeviceMemory<UChar4> packedTarget)
    {
        byte[] frame = new byte[layout.Bytes];
        Random.Shared.NextBytes(frame);
        var packed = new UChar4[layout.Width * layout.Height];
        for (int i = 0; i < packed.Length; i++)
        {
            (int y, int x) = Math.DivRem(i, layout.Width);
            long at = ((layout.RowPitchBytes < 0 ? y - layout.Height + 1 : y) * layout.RowPitchBytes) + (x * channels);
            packed[i] = new(frame[at], frame[at + 1], frame[at + 2], channels == 4 ? frame[at + 3] : byte.MaxValue);
        }

        rig.Gpu.Copy(layout.Over(frame), view);
        Rig.Require(read().AsSpan().SequenceEqual(packed), "the frame arrived");

        int repeats = rig.Count(8);
        Func<double> Timed(Action copy) => () => Rig.Microseconds(() =>
        {
            for (int i = 0; i < repeats; i++)
            {
                copy();
                rig.Gpu.Synchronize();
            }
        }) / repeats;

        double[] times = rig.Medians(21, Timed(() => rig.Gpu.Copy(layout.Over(frame), view)), Timed(() => packedTarget.CopyFrom(packed)));
        return new(work, Figure.Microseconds, times[0], "Mooring, packed", times[1], Goal.SpeedAtLeast, 0.8);
    }
}
