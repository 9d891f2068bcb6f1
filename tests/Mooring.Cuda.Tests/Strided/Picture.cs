using System.Runtime.InteropServices;

namespace Mooring.Cuda.Tests;

public enum MemoryKind
{
    Array,
    Pointer,
    Pinned,
    Buffer,
    Texture,
}

/// <summary>A type of pixel, with the bytes of the channel that makes it opaque.</summary>
internal sealed record PixelType(
    int Bytes, byte[] Opaque, Func<int, int, int, long, long, StridedLayout> Layout, Func<CudaInstance, byte[], TextureShape, (StridedView, Func<byte[]>)> Texture)
{
    public static unsafe PixelType Of<T>(params byte[] opaque)
        where T : unmanaged => new(sizeof(T), opaque, StridedLayout.Of3D<T>, (gpu, bytes, shape) =>
    {
        fixed (byte* start = bytes)
        {
            Texture<T> texture = gpu.CreateTexture((T*)start, shape.Length, shape);
            return (texture, () => BytesOf(texture.ToArray()));
        }
    });

    public static unsafe byte[] BytesOf<T>(T[] values)
        where T : unmanaged
    {
        byte[] bytes = new byte[values.Length * sizeof(T)];
        fixed (void* from = values, to = bytes)
        {
            Buffer.MemoryCopy(from, to, bytes.Length, bytes.Length);
        }

        return bytes;
    }
}

/// <summary>Random bytes in some place, with random rows in them, beside a plain array of what they must be.</summary>
internal sealed class Picture : IDisposable
{
    private readonly int first;
    private readonly int rowPitch;
    private readonly int slicePitch;
    private readonly PixelType pixel;
    private readonly Func<byte[]> read;
    private readonly IntPtr native;

    public Picture(CudaInstance gpu, MemoryKind place, PixelType pixel, Dim3 size, Random random)
    {
        this.pixel = pixel;
        (int width, int height, int depth) = size;
        bool isTexture = place == MemoryKind.Texture;

        // Gaps are none, whole pixels, or any number of bytes.
        int Gap(int unit) => isTexture ? 0 : random.Next(3) switch { 0 => 0, 1 => random.Next(4) * unit, _ => random.Next(40) };
        int Sign() => isTexture || random.Next(3) > 0 ? 1 : -1;
        int row = (width * pixel.Bytes) + Gap(pixel.Bytes), slice = (row * height) + Gap(row), before = Gap(pixel.Bytes);
        (rowPitch, slicePitch) = (row * Sign(), slice * Sign());
        first = before + (rowPitch < 0 ? (height - 1) * row : 0) + (slicePitch < 0 ? (depth - 1) * slice : 0);
        Model = new byte[before + ((depth - 1) * slice) + ((height - 1) * row) + (width * pixel.Bytes) + Gap(1)];
        random.NextBytes(Model);

        StridedLayout layout = pixel.Layout(width, height, depth, rowPitch, slicePitch);
        Description = $"{place} of {layout}, from byte {before}";
        switch (place)
        {
            case MemoryKind.Array:
                byte[] array = [.. Model.Skip(before)];
                (View, read) = (layout.Over(array), () => [.. Model.Take(before), .. array]);
                break;
            case MemoryKind.Pointer:
                native = Marshal.AllocHGlobal(Model.Length);
                Marshal.Copy(Model, 0, native, Model.Length);
                (View, read) = (layout.Over(native + first), ReadNative);
                break;
            case MemoryKind.Pinned:
                PinnedBuffer<byte> pinned = gpu.AllocatePinned<byte>(Model.Length);
                pinned.CopyFrom(Model);
                (View, read) = (layout.Over(pinned.Slice(before)), pinned.ToArray);
                break;
            case MemoryKind.Buffer:
                DeviceBuffer<byte> buffer = gpu.Upload(Model);
                (View, read) = (layout.Over(buffer.Slice(before)), () => buffer.ToArray());
                break;
            default:
                TextureShape shape = depth == 1 ? TextureShape.Of2D(width, height)
                    : random.Next(2) == 0 ? TextureShape.Of3D(width, height, depth) : TextureShape.OfLayered2D(width, height, depth);
                (View, read) = pixel.Texture(gpu, Model, shape);
                break;
        }
    }

    public StridedView View { get; }

    public byte[] Model { get; }

    public string Description { get; }

    /// <summary>Does to the model what a copy of a box should do.</summary>
    public void Expect(Dim3 to, Picture source, Dim3 from, Dim3 size)
    {
        byte[] before = [.. source.Model];
        for (int z = 0; z < size.Z; z++)
        {
            for (int y = 0; y < size.Y; y++)
            {
                for (int x = 0; x < size.X; x++)
                {
                    (int target, int origin) = (At(to.X + x, to.Y + y, to.Z + z), source.At(from.X + x, from.Y + y, from.Z + z));
                    for (int i = 0; i < pixel.Bytes; i++)
                    {
                        Model[target + i] = i < source.pixel.Bytes ? before[origin + i] : pixel.Opaque[i - source.pixel.Bytes];
                    }
                }
            }
        }
    }

    /// <summary>Compares every byte, the padding's too.</summary>
    public void Check(string context)
    {
        byte[] actual = read();
        for (int i = 0; i < Model.Length; i++)
        {
            if (actual[i] != Model[i])
            {
                Assert.Fail($"{context}: byte {i} of {Description} is {actual[i]}, not {Model[i]}");
            }
        }
    }

    public void Dispose() => Marshal.FreeHGlobal(native);

    private int At(int x, int y, int z) => first + (x * pixel.Bytes) + (y * rowPitch) + (z * slicePitch);

    private byte[] ReadNative()
    {
        byte[] bytes = new byte[Model.Length];
        Marshal.Copy(native, bytes, 0, bytes.Length);
        return bytes;
    }
}
