using System.Runtime.InteropServices;
using Mooring.Examples;

namespace Mooring.Cuda.Tests;

/// <summary>A texture of RGBA8 or a buffer, whose contents are one <see cref="int"/> for each element.</summary>
public sealed record GlObject(uint Name, Action<int[]> Write, Func<int[]> Read, Action Delete);

/// <summary>An OpenGL context, which starts as this thread's: a real one on a GPU, and the stand-in's on the emulator.</summary>
public sealed class OpenGl : IDisposable
{
    private static int contexts;

    private readonly int number = Interlocked.Increment(ref contexts);
    private readonly List<StandIn> objects = [];
    private HeadlessGl? real;

    public OpenGl()
    {
        try
        {
            real = TestHost.OnEmulator ? null : new HeadlessGl(CudaDevice.Default.Ordinal);
        }
        catch (PlatformNotSupportedException missing)
        {
            throw new SkipException(missing.Message);
        }

        MakeCurrent();
    }

    public static OpenGLTarget TargetOf(TextureShape shape) => shape.Kind switch
    {
        TextureKind.Texture3D => OpenGLTarget.Texture3D,
        TextureKind.Layered2D => OpenGLTarget.Texture2DArray,
        TextureKind.Cubemap => (OpenGLTarget)0x8513,
        _ => OpenGLTarget.Texture2D,
    };

    public void MakeCurrent() => Switch(number, real is null ? null : real.MakeCurrent);

    public void Leave() => Switch(0, real is null ? null : real.Leave);

    /// <summary>Destroys the context with no word to Mooring, and makes a new one current. Gives whether that has the same handle.</summary>
    public bool Recreate()
    {
        if (real is null)
        {
            new Emulator().Command($"graphics destroy {number}");
            return true;
        }

        IntPtr old = eglGetCurrentContext();
        real.Dispose();
        real = new HeadlessGl(CudaDevice.Default.Ordinal);
        return eglGetCurrentContext() == old;
    }

    public GlObject Texture(TextureShape shape)
    {
        if (real is null)
        {
            return Own(StandIn.Texture(shape));
        }

        uint name = HeadlessGl.CreateTexture((uint)TargetOf(shape), HeadlessGl.Rgba8, shape.Width, shape.Height, shape.Depth);
        return new(
            name,
            texels => HeadlessGl.WriteTexture(name, shape.Width, shape.Height, texels),
            () => HeadlessGl.ReadTexture(name, (int)shape.Length),
            () => HeadlessGl.DeleteTexture(name));
    }

    public uint DepthTexture() =>
        real is null ? Own(StandIn.Texture(TextureShape.Of2D(4, 4), "depth")).Name : HeadlessGl.CreateTexture(HeadlessGl.Texture2D, 0x8CAC, 4, 4, 1);

    public GlObject Buffer(int length)
    {
        if (real is null)
        {
            return Own(StandIn.Buffer(length));
        }

        uint name = HeadlessGl.CreateBuffer(length);
        return new(name, values => HeadlessGl.WriteBuffer(name, values), () => HeadlessGl.ReadBuffer(name, length), () => { });
    }

    /// <summary>First lets Mooring finish what waits for this context.</summary>
    public void Dispose()
    {
        MakeCurrent();
        CudaDevice.Default.Trim();
        objects.ForEach(each => each.Dispose());
        Switch(0, real is null ? null : real.Dispose);
    }

    private static void Switch(int context, Action? really) => (really ?? (() => new Emulator().Command($"graphics context {context}")))();

    [DllImport("libEGL.so.1")]
    private static extern IntPtr eglGetCurrentContext();

    private GlObject Own(StandIn made)
    {
        objects.Add(made);
        return new(made.Name, made.Write, made.Read, made.Dispose);
    }
}
