namespace Mooring.Cuda.Tests;

[InProcess(InProcessAttribute.Refused)]
public sealed class GraphicsReloadTests
{
    private const int Width = 512, Height = 256;

    // The plug-in disposes nothing.
    private static readonly List<object> Held = [];

    private static int Rounds => TestHost.OnEmulator ? TestHost.Count(2, 100) : TestHost.Count(100, 400);

    // Large enough on a GPU that one leaked object shows in its free memory.
    private static TextureShape Shape => TestHost.OnEmulator ? TextureShape.Of2D(32, 8) : TextureShape.Of2D(Width, Height);

    [Fact]
    [Exclusive]
    public void OpenGlAndKernelsReadEachOthersWritesThroughReloadsWithFlatMemory()
    {
        using var gl = new OpenGl();
        GlObject vertices = gl.Buffer((int)Shape.Length);
        void Round(int round)
        {
            // A registration that outlived its plug-in would keep each of these.
            (GlObject image, int[] values) = (gl.Texture(Shape), Painter.Noise(Shape.Length, round));
            image.Write(values);
            vertices.Write(values);
            var sandbox = new Sandbox();
            sandbox.Call(LeaveMapped, image.Name, vertices.Name, round);
            if (round % 2 == 0)
            {
                OwnThread.Run(sandbox.Unload, "the plug-in unloads");
            }
            else
            {
                sandbox.Unload();
            }

            CudaDiagnostics.Snapshot();
            Assert.Equal(Painter.Plus(values, round), image.Read());
            Assert.Equal(Painter.Plus(values, -round), vertices.Read());
            image.Delete();
        }

        RequireFlat(Round, "OpenGL");
    }

    [Fact]
    [Exclusive]
    public void VulkanAndKernelsReadEachOthersWritesThroughReloadsWithFlatMemory()
    {
        using Vulkan vulkan = Vulkan.Open();
        (VulkanMemory image, VulkanMemory buffer, VulkanSemaphore timeline) = (vulkan.Image(Shape.Width, Shape.Height), vulkan.Buffer((int)Shape.Length), vulkan.Semaphore());
        void Round(int round)
        {
            (int[] values, ulong start) = (Painter.Noise(Shape.Length, round), 3 * (ulong)round);
            image.Write(values, timeline, start + 1);
            buffer.Write(values, timeline, start + 2);
            Vulkan.With(image.Export, first => Vulkan.With(buffer.Export, second => Vulkan.With(timeline.Export, third =>
                Sandbox.Once(null, LeaveWaiting, (long)first, image.Bytes, (long)second, buffer.Bytes, (long)third, round))));
            Assert.Equal(Painter.Plus(values, round), image.Read(timeline, start + 3));
            Assert.Equal(Painter.Plus(values, -round), buffer.Read(timeline, start + 3));
        }

        RequireFlat(Round, "Vulkan");
    }

    private static void RequireFlat(Action<int> round, string api)
    {
        var memory = MemoryWatch.After(() => round(1));
        int descriptors = Handles.OfDevices();
        for (int number = 2; number <= Rounds + 1; number++)
        {
            round(number);
        }

        // The graphics driver takes a page now and then. This is half of one round's texture.
        memory.RequireFlat($"{Rounds} {Sandbox.Kind} reloads with {api}", gpuSlack: 2 * Width * Height);
        Assert.InRange(Handles.OfDevices(), 0, descriptors);
    }

    private static void LeaveMapped(uint image, uint vertices, int amount)
    {
        CudaInstance gpu = CudaInstance.Open();
        var painter = new Painter(gpu);
        Texture<UChar4> frame = gpu.RegisterOpenGLTexture<UChar4>(image, OpenGLTarget.Texture2D, Painter.Writable).Map();
        DeviceBuffer<int> values = gpu.RegisterOpenGLBuffer<int>(vertices).Map();
        Paint(painter, frame, values, amount);
    }

    private static void LeaveWaiting(long image, long imageBytes, long buffer, long bufferBytes, long timeline, int round)
    {
        CudaInstance gpu = CudaInstance.Open();
        ExternalSemaphore semaphore = gpu.ImportSemaphore(ExternalSemaphoreKind.VulkanTimeline, new IntPtr(timeline));
        Texture<UChar4> frame = gpu.ImportMemory(ExternalMemoryKind.Vulkan, new IntPtr(image), imageBytes, Vulkan.ImageOptions).CreateTexture<UChar4>(0, Shape, Painter.Writable);
        DeviceBuffer<int> values = gpu.ImportMemory(ExternalMemoryKind.Vulkan, new IntPtr(buffer), bufferBytes).CreateBuffer<int>(0, Shape.Length);
        semaphore.Wait((3 * (ulong)round) + 2);
        Paint(new Painter(gpu), frame, values, round);
        semaphore.Signal((3 * (ulong)round) + 3);
        Held.Add(semaphore.WaitAsync(ulong.MaxValue));
    }

    private static void Paint(Painter painter, Texture<UChar4> frame, DeviceBuffer<int> values, int amount)
    {
        painter.Module.BindTexture("source", frame);
        painter.Sleep(5);
        painter.Add(frame, amount);
        painter.Add(values, -amount);
        Held.AddRange([painter, frame, values]);
    }
}
