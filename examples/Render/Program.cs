// Renders a volume into an OpenGL texture with no window, reads the frames back through OpenGL, checks them and writes a PNG.

using Mooring.Cuda;
using Mooring.Examples;

try
{
    if (args is not ([] or ["--small"]))
    {
        throw new ArgumentException("usage: Render [--small]");
    }

    using CudaInstance gpu = CudaInstance.Open(ExampleDevice.Choose());
    (int voxels, int side) = args is [] && !gpu.Device.IsEmulator ? (256, 512) : (24, 32);
    float[] angles = [0, 1, 2];
    Volume volume = Volume.Phantom(voxels, voxels, voxels);
    var sampling = new TextureOptions { Filter = TextureFilter.Linear, ReadMode = TextureReadMode.NormalizedFloat, NormalizedCoordinates = true, Address = TextureAddress.Border };
    using Texture<ushort> texture = gpu.CreateTexture(volume.Voxels, TextureShape.Of3D(voxels, voxels, voxels), sampling);
    using XrayModule module = XrayModule.Load(gpu);
    module.BindVolume(texture);
    void Draw(Texture<UChar4> frame, float angle) => module.Project(LaunchShape.Cover(side, side), frame.AsSurface(), side, angle, voxels);

    GreyImage[] frames = gpu.Device.IsEmulator ? WithoutOpenGl(gpu, side, angles, Draw) : WithOpenGl(gpu, side, angles, Draw);

    var random = new Random(1);
    double largestError = Enumerable.Range(0, 300).Max(sample =>
    {
        (int frame, int x, int y) = (sample % angles.Length, random.Next(side), random.Next(side));
        return 255 * Math.Abs(frames[frame].Pixels[(y * side) + x] - Reference.Pixel(volume, x, y, side, angles[frame], voxels));
    });
    string path = Path.GetFullPath(Path.Combine("volume", "render.png"));
    Png.Write(path, frames);
    Console.WriteLine($"Wrote {path}. Of 300 pixels, the furthest from the CPU's is {largestError:F1} of 255 off.");
    return largestError < 2 ? 0 : 1;
}
catch (PlatformNotSupportedException missing)
{
    Console.WriteLine($"skipped: {missing.Message}");
    return 0;
}
catch (Exception error) when (error is CudaException or ArgumentException or IOException or UnauthorizedAccessException)
{
    Console.Error.WriteLine(error.Message);
    return 2;
}

static GreyImage[] WithOpenGl(CudaInstance gpu, int side, float[] angles, Action<Texture<UChar4>, float> draw)
{
    using var gl = new HeadlessGl(gpu.Device.Ordinal);
    uint name = HeadlessGl.CreateTexture(HeadlessGl.Texture2D, HeadlessGl.Rgba8, side, side, 1);
    using GraphicsTexture<UChar4> screen = gpu.RegisterOpenGLTexture<UChar4>(name, OpenGLTarget.Texture2D, new TextureOptions { AllowSurface = true });
    Console.WriteLine($"Rendering {angles.Length} frames into OpenGL texture {name} on {gpu.Device.Name}.");
    return Array.ConvertAll(angles, angle =>
    {
        using (Texture<UChar4> frame = screen.Map())
        {
            draw(frame, angle);
        }

        // A program with a window would draw the texture here. OpenGL waits for the kernel by itself.
        return new GreyImage(side, side, Array.ConvertAll(HeadlessGl.ReadTexture(name, side * side), texel => (texel & 255) / 255f));
    });
}

static GreyImage[] WithoutOpenGl(CudaInstance gpu, int side, float[] angles, Action<Texture<UChar4>, float> draw)
{
    Console.WriteLine("OpenGL needs a GPU, so the emulator renders into a texture of its own.");
    using Texture<UChar4> frame = gpu.CreateTexture<UChar4>(TextureShape.Of2D(side, side), new TextureOptions { AllowSurface = true });
    return Array.ConvertAll(angles, angle =>
    {
        draw(frame, angle);
        return new GreyImage(side, side, Array.ConvertAll(frame.ToArray(), texel => texel.X / 255f));
    });
}
