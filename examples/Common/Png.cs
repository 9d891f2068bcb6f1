using System.IO.Compression;
using System.Text;

namespace Mooring.Examples;

/// <summary>Writes 8-bit grey PNG files, since .NET has no image encoder that works on every system.</summary>
internal static class Png
{
    private const int Gap = 8;

    /// <summary>Writes images side by side. Values outside 0 to 1 are clamped.</summary>
    public static void Write(string path, params GreyImage[] images)
    {
        int width = images.Sum(image => image.Width + Gap) - Gap;
        int height = images.Max(image => image.Height);

        // Each row starts with its filter type, which is 0 for none.
        byte[] rows = new byte[(width + 1) * height];
        int left = 1;
        foreach (GreyImage image in images)
        {
            for (int i = 0; i < image.Pixels.Length; i++)
            {
                rows[(i / image.Width * (width + 1)) + left + (i % image.Width)] = (byte)Math.Round(255 * Math.Max(0, Math.Min(1, image.Pixels[i])));
            }

            left += image.Width + Gap;
        }

        Directory.CreateDirectory(Path.GetDirectoryName(Path.GetFullPath(path))!);
        File.WriteAllBytes(path, [
            0x89, 0x50, 0x4E, 0x47, 0x0D, 0x0A, 0x1A, 0x0A,
            .. Chunk("IHDR", [.. BigEndian((uint)width), .. BigEndian((uint)height), 8, 0, 0, 0, 0]),
            .. Chunk("IDAT", Zlib(rows)),
            .. Chunk("IEND", [])]);
    }

    private static byte[] Zlib(byte[] data)
    {
        using var packed = new MemoryStream();
        using (var deflate = new DeflateStream(packed, CompressionMode.Compress, leaveOpen: true))
        {
            deflate.Write(data, 0, data.Length);
        }

        uint low = 1, high = 0;
        foreach (byte value in data)
        {
            low = (low + value) % 65521;
            high = (high + low) % 65521;
        }

        return [0x78, 0x9C, .. packed.ToArray(), .. BigEndian((high << 16) | low)];
    }

    private static byte[] Chunk(string type, byte[] data)
    {
        byte[] body = [.. Encoding.ASCII.GetBytes(type), .. data];
        uint crc = uint.MaxValue;
        foreach (byte value in body)
        {
            crc ^= value;
            for (int bit = 0; bit < 8; bit++)
            {
                crc = (crc >> 1) ^ ((crc & 1) * 0xEDB88320);
            }
        }

        return [.. BigEndian((uint)data.Length), .. body, .. BigEndian(~crc)];
    }

    private static byte[] BigEndian(uint value) => [(byte)(value >> 24), (byte)(value >> 16), (byte)(value >> 8), (byte)value];
}
