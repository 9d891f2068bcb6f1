using System.IO.Compression;
using System.Text;
using Mooring.Examples;

namespace Mooring.Cuda.Tests;

public sealed class ImageFileTests
{
    [Theory]
    [InlineData("P5 2 1 100\n\u0019d")]
    [InlineData("P5\n# a comment\r\n2 1\n1024\n\u0001\0\u0004\0")]
    [InlineData("P2 2 1 8\n2 8")]
    public void EachKindOfPgmGivesTheSamePixels(string file) => Assert.Equal([0.25f, 1], Parse(file).Pixels);

    [Theory]
    [InlineData("", "P5 or P2")]
    [InlineData("P5 0 1 255\n", "the width")]
    [InlineData("P5 1 99999999999 255\n", "the height")]
    [InlineData("P5 65536 65536 255\nabc", "need 4294967297 bytes")]
    [InlineData("P5 1 1 9\nz", "a pixel is 122")]
    [InlineData("P2 2 1 9\n1 x", "a pixel, at byte 11")]
    public void AMalformedPgmIsRefusedWithItsCause(string file, string cause) =>
        Assert.Contains(cause, Assert.Throws<InvalidDataException>(() => Parse(file)).Message);

    [Fact]
    public void APngHoldsTheClampedPixelsAndValidChecksums()
    {
        using var folder = new TemporaryFolder();
        string path = Path.Combine(folder.Path, "image.png");
        Png.Write(path, new GreyImage(2, 2, [0, 0.2f, 7, -1]));
        byte[] file = File.ReadAllBytes(path);

        const int Data = 43;
        using var rows = new MemoryStream();
        using var inflate = new DeflateStream(new MemoryStream(file, Data, file.Length - Data), CompressionMode.Decompress);
        inflate.CopyTo(rows);
        Assert.Equal<byte>([0, 0, 51, 0, 255, 0], rows.ToArray());
        Assert.Equal("02-D0-01-33", BitConverter.ToString(file, file.Length - 20, 4));
        Assert.Equal("AE-42-60-82", BitConverter.ToString(file, file.Length - 4));
    }

    private static GreyImage Parse(string file) => Pgm.Parse(Encoding.ASCII.GetBytes(file), "test.pgm");
}
