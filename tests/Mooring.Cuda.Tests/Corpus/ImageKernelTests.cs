using static Mooring.Cuda.Tests.Corpus.Trial;

namespace Mooring.Cuda.Tests.Corpus;

public sealed class ImageKernelTests
{
    private const string File = "images.cu";
    private const int Width = 45;
    private const int Height = 19;
    private const int Pixels = Width * Height;

    private static LaunchShape Cover => new((3, 3), (16, 8));

    [Fact]
    public void ConvolvesWithConstantTaps() => Run(File, t =>
    {
        float[] image = t.Floats(Pixels), taps = t.Floats(25, -1, 1), result = new float[Pixels];
        t.SetConstant("taps", taps);
        t.Launch("convolve", Cover, image, result, Width, Height);
        t.Close(Table(Pixels, p => Sum(25, k => (double)taps[k] * Near(image, p, (k % 5) - 2, (k / 5) - 2))), result, 1e-5);
    });

    [Fact]
    public void ConvolvesRowsInDynamicSharedMemory() => Run(File, t =>
    {
        float[] image = t.Floats(Pixels), taps = t.Floats(25, -1, 1), result = new float[Pixels];
        t.SetConstant("taps", taps);
        t.Launch("convolve_rows", new LaunchShape(Height, 40, (Width + 14) * sizeof(float)), image, result, Width, 7);
        t.Close(Table(Pixels, p => Sum(15, k => (double)taps[k] * Near(image, p, k - 7, 0))), result, 1e-5);
    });

    [Fact]
    public void FindsEdges() => Run(File, t =>
    {
        byte[] image = t.Bytes(Pixels), edges = new byte[Pixels];
        t.Launch("sobel", Cover, image, edges, Width, Height);
        int[] weights = [-1, 0, 1, -2, 0, 2, -1, 0, 1];
        double Slope(int p, Func<int, int> tap) => Math.Abs(Sum(9, k => weights[tap(k)] * Window(image, p)[k]));
        t.Exact(Table(Pixels, p => (byte)Math.Min((Slope(p, k => k) + Slope(p, k => (k % 3 * 3) + (k / 3))) / 3, 255)), edges);
    });

    [Fact]
    public void TakesMediansInLocalMemory() => Run(File, t =>
    {
        ushort[] image = Array.ConvertAll(t.Words(Pixels), word => (ushort)word), result = new ushort[Pixels];
        t.Launch("median", Cover, image, result, Width, Height);
        t.Exact(Table(Pixels, p => Window(image, p).OrderBy(value => value).ElementAt(4)), result);
    });

    [Fact]
    public void SmoothsBilaterally() => Run(File, t =>
    {
        float[] image = t.Floats(Pixels), result = new float[Pixels];
        t.Launch("bilateral", Cover, image, result, Width, Height);
        int[] distances = [2, 1, 2, 1, 0, 1, 2, 1, 2];
        double Weight(int p, int k) => Math.Exp((-0.5 * distances[k]) - (8 * Math.Pow(Window(image, p)[k] - image[p], 2)));
        t.Close(Table(Pixels, p => Sum(9, k => Weight(p, k) * Window(image, p)[k]) / Sum(9, k => Weight(p, k))), result, 1e-5);
    });

    [Fact]
    public void PremultipliesPackedPixels() => Run(File, t =>
    {
        uint[] image = t.Words(Pixels);
        uint[] expected = [.. image.Select(BitConverter.GetBytes).Select(p => (uint)((p[2] * p[3] / 255) | (p[1] * p[3] / 255 << 8) | (p[0] * p[3] / 255 << 16) | (p[3] << 24)))];
        t.Launch("premultiply", 7, 128, image, Pixels);
        t.Exact(expected, image);
    });

    [Fact]
    public void EnlargesThroughATexture() => Run(File, t =>
    {
        float[] image = t.Floats(Pixels), result = new float[4 * Pixels];
        Texture<float> texture = t.Gpu.CreateTexture(image, TextureShape.Of2D(Width, Height), new TextureOptions { Filter = TextureFilter.Linear });
        t.Launch("enlarge", (6, 5), (16, 8), (KernelArg)texture, result, 2 * Width, 2 * Height);
        double Blend(int x, int y)
        {
            int p = (y / 2 * Width) + (x / 2), dx = (x % 2 * 2) - 1, dy = (y % 2 * 2) - 1;
            return ((9.0 * image[p]) + (3.0 * Near(image, p, dx, 0)) + (3.0 * Near(image, p, 0, dy)) + Near(image, p, dx, dy)) / 16;
        }

        t.Close(Table(4 * Pixels, i => Blend(i % (2 * Width), i / (2 * Width))), result, 1e-6);
    });

    [Fact]
    public void StepsTheGameOfLife() => Run(File, t =>
    {
        byte[] cells = Array.ConvertAll(t.Bytes(Pixels), value => (byte)(value & 1)), next = new byte[Pixels];
        t.Launch("life", Cover, cells, next, Width, Height);
        double Neighbours(int p) => Sum(9, k => k == 4 ? 0 : cells[(((p / Width) + (k / 3) - 1 + Height) % Height * Width) + ((p + (k % 3) - 1 + Width) % Width)]);
        t.Exact(Table(Pixels, p => (byte)(Neighbours(p) == 3 || (Neighbours(p) == 2 && cells[p] == 1) ? 1 : 0)), next);
    });

    [Fact]
    public void DiffusesHeatInThreeDimensions() => Run(File, t =>
    {
        double[] now = t.Doubles(1000), next = new double[1000];
        t.Launch("heat", (2, 3, 4), (5, 4, 3), now, next, 10, 0.1);
        int[] strides = [1, 10, 100];
        bool Inside(int p) => strides.All(stride => p / stride % 10 is > 0 and < 9);
        t.Close(Table(1000, p => Inside(p) ? now[p] + (0.1 * strides.Sum(s => now[p - s] + now[p + s] - (2 * now[p]))) : 0), next, 1e-14);
    });

    private static T Near<T>(T[] image, int pixel, int dx, int dy) =>
        image[(Math.Max(0, Math.Min(Height - 1, (pixel / Width) + dy)) * Width) + Math.Max(0, Math.Min(Width - 1, (pixel % Width) + dx))];

    private static T[] Window<T>(T[] image, int pixel) => Table(9, k => Near(image, pixel, (k % 3) - 1, (k / 3) - 1));
}
