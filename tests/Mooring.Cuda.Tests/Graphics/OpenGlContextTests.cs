using System.Collections.Concurrent;

namespace Mooring.Cuda.Tests;

[InProcess(InProcessAttribute.Refused)]
public sealed class OpenGlContextTests
{
    private const string Destroyed = "the driver is not called about a destroyed context's resources", NoSecondTry = "a failed call is not tried again";

    [Fact]
    public void AnyCallGivesAnObjectBackOnTheThreadThatItsContextHasMovedTo()
    {
        using var gl = new OpenGl();
        using CudaInstance gpu = CudaInstance.Open();
        GlObject vertices = gl.Buffer(100);
        vertices.Write(Work.Ramp(100));
        using GraphicsBuffer<int> buffer = gpu.RegisterOpenGLBuffer<int>(vertices.Name);
        using (DeviceBuffer<int> view = buffer.Map())
        {
            new Painter(gpu).Add(view, 1);
            gl.Leave();
        }

        OwnThread.Run(
            () =>
            {
                // This call finds nothing to do, which must not be taken to hold for the next.
                gpu.Synchronize();
                gl.MakeCurrent();
                gpu.Synchronize();
                Assert.Equal(Work.Ramp(100, 1), vertices.Read());
                gl.Leave();
            },
            "OpenGL has the buffer again");
    }

    [Fact]
    [Isolated]
    [Leaves("graphics resource", Destroyed)]
    [Leaves("registered buffer", Destroyed)]
    [Leaves("mipmapped array", Destroyed)]
    [Leaves("mipmap level", Destroyed)]
    public void ANewContextWithADestroyedOnesHandleIsNotTakenForIt()
    {
        using var gl = new OpenGl();
        using CudaInstance gpu = CudaInstance.Open();
        var painter = new Painter(gpu);
        int reused = 0;
        for (int round = 0; round < 40 && reused < 3; round++)
        {
            GlObject image = gl.Texture(TextureShape.Of2D(8, 8));
            image.Write(Work.Ramp(64));
            using GraphicsTexture<UChar4> texture = gpu.RegisterOpenGLTexture<UChar4>(image.Name, OpenGLTarget.Texture2D, Painter.Writable);
            using (Texture<UChar4> frame = texture.Map())
            {
                painter.Add(frame, round);
            }

            Assert.Equal(Work.Ramp(64, round), image.Read());

            // One registration stays alive, one waits to be unregistered, and one to be unmapped too.
            GraphicsBuffer<int> idle = gpu.RegisterOpenGLBuffer<int>(gl.Buffer(100).Name), mapped = gpu.RegisterOpenGLBuffer<int>(gl.Buffer(100).Name);
            DeviceBuffer<int> view = mapped.Map();
            OwnThread.Run(() => Array.ForEach<IDisposable>([view, mapped, idle], each => each.Dispose()), "they are disposed");
            bool hasSameHandle = gl.Recreate();
            reused += hasSameHandle ? 1 : 0;

            gpu.Synchronize();
            Refusal.Says(() => texture.Map(), hasSameHandle ? "has been destroyed" : "is current");
        }

        gpu.Device.Trim();
        if (reused == 0)
        {
            throw new SkipException("EGL gave no handle twice");
        }
    }

    [Fact]
    [EmulatorOnly("needs a capture that is held inside the driver")]
    public void TrimFinishesEveryRegistrationWhileAnotherThreadBuildsGraphs()
    {
        using var gl = new OpenGl();
        using CudaInstance gpu = CudaInstance.Open();
        using var emulator = new Emulator();
        using var stop = new CancellationTokenSource();
        (uint name, DeviceBuffer<int> values) = (gl.Buffer(4).Name, gpu.Allocate<int>(4));
        emulator.Stall("cuStreamEndCapture", 2);
        Task recording = OwnThread.Start(() =>
        {
            while (!stop.IsCancellationRequested)
            {
                gpu.Record(stream => values.Fill(1, stream)).Dispose();
                Thread.Sleep(1);
            }
        });
        long left = 0;
        for (int round = 0; round < 60 && left == 0; round++)
        {
            OwnThread.Run(gpu.RegisterOpenGLBuffer<int>(name).Dispose, "it is disposed");
            gpu.Device.Trim();
            left = emulator.Alive("graphics resource").Count;
        }

        stop.Cancel();
        OwnThread.Join(recording, "the recording ends");
        Assert.Equal(0, left);
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("needs calls that fail")]
    [Leaves("graphics resource", NoSecondTry)]
    [Leaves("registered buffer", NoSecondTry)]
    public void AFailedUnmapIsLoggedByADisposeOrThrownByTrim()
    {
        using var gl = new OpenGl();
        using CudaInstance gpu = CudaInstance.Open();
        using var emulator = new Emulator();
        var log = new ConcurrentQueue<string>();
        Action<string> listen = log.Enqueue;
        uint name = gl.Buffer(4).Name;
        GraphicsBuffer<int> first = gpu.RegisterOpenGLBuffer<int>(name), second = gpu.RegisterOpenGLBuffer<int>(gl.Buffer(4).Name);
        DeviceBuffer<int> view = first.Map(), other = second.Map();
        CudaDiagnostics.Log += listen;
        try
        {
            emulator.Fail("cuGraphicsUnmap", 1);
            view.Dispose();
        }
        finally
        {
            CudaDiagnostics.Log -= listen;
        }

        Assert.Contains($"OpenGL buffer {name} could not be given back", string.Join("\n", log));

        // The call that happens to make the unmap is not the one to fail.
        emulator.Fail("cuGraphicsUnmap", 1);
        OwnThread.Run(other.Dispose, "the view is disposed");
        gpu.Synchronize();
        Assert.Contains("cuGraphicsUnmapResources", Assert.Throws<CudaException>(gpu.Device.Trim).Message);
        gpu.Device.Trim();

        emulator.Fail("cuGraphicsUnregister");
        OwnThread.Run(gpu.Dispose, "the instance closes");
        Assert.Contains("cuGraphicsUnregisterResource", Assert.Throws<CudaException>(gpu.Device.Trim).Message);
    }
}
