using System.Runtime.InteropServices;
using Mooring.Cuda;
using Mooring.Examples;

namespace Mooring.Bench;

/// <summary>The row about OpenGL.</summary>
internal static unsafe class Frames
{
    /// <summary>A frame is mapped, filled from a buffer and unmapped, and ends when <c>glFinish</c> returns.</summary>
    internal static IEnumerable<Figure> OpenGl(Rig rig)
    {
        using HeadlessGl? gl = Open(rig.Gpu.Device);
        if (gl is null)
        {
            return [];
        }

        (int width, int height, int batch) = (rig.Count(3840, 64), rig.Count(2160, 36), rig.Count(50));
        int[] pixels = MemoryMarshal.Cast<float, int>(Transfers.Noise(width * height)).ToArray();
        uint[] names = [.. Enumerable.Range(0, 2).Select(_ => HeadlessGl.CreateTexture(HeadlessGl.Texture2D, HeadlessGl.Rgba8, width, height, 1))];
        using DeviceBuffer<UChar4> frame = rig.Gpu.Upload<UChar4>(MemoryMarshal.Cast<int, UChar4>(pixels));
        using GraphicsTexture<UChar4> screen = rig.Gpu.RegisterOpenGLTexture<UChar4>(names[0], OpenGLTarget.Texture2D);
        rig.Gpu.Synchronize();
        void Ours()
        {
            for (int i = 0; i < batch; i++)
            {
                using (Texture<UChar4> view = screen.Map())
                {
                    view.CopyFrom(frame);
                }

                HeadlessGl.Finish();
            }
        }

        (nint finish, ulong address) = (NativeLibrary.GetExport(NativeLibrary.Load("libOpenGL.so.0"), "glFinish"), frame.Address);
        Baseline.Check(Baseline.baseline_stream_create(out nint stream));
        Baseline.Check(Baseline.baseline_register(Baseline.LoadedLibraries(), names[1], out nint resource));
        void Theirs() => Baseline.Check(Baseline.baseline_show(stream, resource, address, width, height, finish, batch));
        double[] times = rig.Medians(21, () => Rig.Microseconds(Ours) / batch, () => Rig.Microseconds(Theirs) / batch);
        Baseline.Check(Baseline.baseline_unregister(resource));
        Baseline.Check(Baseline.baseline_stream_destroy(stream));

        Rig.Require(names.All(name => HeadlessGl.ReadTexture(name, pixels.Length).AsSpan().SequenceEqual(pixels)), "OpenGL reads the frame");
        return [new("Put a 4K frame into an OpenGL texture", Figure.Microseconds, times[0], DriverSide.Label, times[1], Goal.CostAtMost, 1.1)];
    }

    private static HeadlessGl? Open(CudaDevice device)
    {
        try
        {
            return device.IsEmulator ? throw new PlatformNotSupportedException("it needs a GPU") : new HeadlessGl(device.Ordinal);
        }
        catch (PlatformNotSupportedException missing)
        {
            Console.Error.WriteLine($"OpenGL is left out, because {missing.Message}.");
            return null;
        }
    }
}
