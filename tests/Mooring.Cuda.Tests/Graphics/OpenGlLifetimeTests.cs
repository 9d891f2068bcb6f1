using System.Runtime.CompilerServices;

namespace Mooring.Cuda.Tests;

[InProcess(InProcessAttribute.Refused)]
public sealed class OpenGlLifetimeTests
{
    private const string Registered = "graphics resource";

    [Fact]
    public void AReleaseElsewhereWaitsForTheNextCallWithTheContextCurrent()
    {
        using var gl = new OpenGl();
        CudaInstance gpu = CudaInstance.Open();
        GlObject vertices = gl.Buffer(100);
        vertices.Write(Work.Ramp(100));
        new Painter(gpu).Add(gpu.RegisterOpenGLBuffer<int>(vertices.Name).Map(), 1);

        // Not on another thread, not with no context, and not with another one.
        gl.Leave();
        OwnThread.Run(gpu.Dispose, "the instance closes");
        CudaDevice.Default.Trim();
        new OpenGl().Dispose();
        RequireRegistered(1);

        // The context may have moved to another thread by then.
        OwnThread.Run(
            () =>
            {
                gl.MakeCurrent();
                CudaDevice.Default.Trim();
                gl.Leave();
            },
            "the releases are made");
        RequireRegistered(0);
        gl.MakeCurrent();
        Assert.Equal(Work.Ramp(100, 1), vertices.Read());
    }

    [Fact]
    public void AnyCallOnTheContextsThreadGivesBackWhatTheCollectorReleased()
    {
        using var gl = new OpenGl();
        using CudaInstance gpu = CudaInstance.Open();
        (GlObject vertices, var painter) = (gl.Buffer(100), new Painter(gpu));
        vertices.Write(Work.Ramp(100));
        WeakReference[] abandoned = Abandon(gpu, painter, vertices.Name);
        TestHost.Eventually(
            () =>
            {
                TestHost.Collect();
                return !abandoned.Any(each => each.IsAlive);
            },
            "the view and its registration are collected");
        TestHost.Collect();
        gpu.Synchronize();
        Assert.Equal(Work.Ramp(100, 1), vertices.Read());
    }

    [Fact]
    public void TheRegistrationAndTheTextureMayGoWhileTheViewIsInUse()
    {
        using var gl = new OpenGl();
        using CudaInstance gpu = CudaInstance.Open();
        (GlObject image, var painter) = (gl.Texture(TextureShape.Of2D(8, 8)), new Painter(gpu));
        image.Write(Work.Ramp(64));
        GraphicsTexture<UChar4> texture = gpu.RegisterOpenGLTexture<UChar4>(image.Name, OpenGLTarget.Texture2D, Painter.Writable);
        using Texture<UChar4> view = texture.Map();
        texture.Dispose();
        image.Delete();
        painter.Add(view, 2);
        Assert.Equal(Work.Ramp(64, 2), view.ToArray().Select(texel => (int)texel.X));
    }

    [Fact]
    [EmulatorOnly("needs work that is held back for as long as the test likes")]
    public void DisposingDoesNotWaitForRunningKernels()
    {
        using var gl = new OpenGl();
        using CudaInstance gpu = CudaInstance.Open();
        using var emulator = new Emulator();
        var painter = new Painter(gpu);
        using (GraphicsBuffer<int> buffer = gpu.RegisterOpenGLBuffer<int>(gl.Buffer(100).Name))
        using (DeviceBuffer<int> view = buffer.Map())
        {
            emulator.HoldCompute();
            painter.Add(view, 1);
            emulator.UntilWaiting();
        }

        RequireRegistered(1);
        emulator.Resume();
        TestHost.Eventually(() => emulator.Alive(Registered).Count == 0, "a later call unregisters it");
    }

    [Fact]
    [EmulatorOnly("needs a launch that is held inside the driver")]
    public void AScopeThatEndsDuringAnotherThreadsLaunchStillCoversIt()
    {
        using var gl = new OpenGl();
        using CudaInstance gpu = CudaInstance.Open();
        using var emulator = new Emulator();
        (GlObject vertices, var painter, CudaStream stream) = (gl.Buffer(100), new Painter(gpu), gpu.CreateStream());
        vertices.Write(Work.Ramp(100));
        DeviceBuffer<int> view = gpu.RegisterOpenGLBuffer<int>(vertices.Name).Map();
        painter.Add(view, 1, stream);
        emulator.Stall("cuLaunchKernel", 200);
        Task launch = OwnThread.Start(() => painter.Add(view, 1, stream));
        TestHost.Eventually(() => emulator.Injected.Count > 0, "the launch is in the driver");
        view.Dispose();
        Assert.Equal(Work.Ramp(100, 2), vertices.Read());
        OwnThread.Join(launch, "the launch ends");
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("driver 580 can corrupt the heap when it destroys a context that holds a mipmapped array")]
    public void AfterALostContextEverythingSharedThrowsAndCanBeMadeAgain()
    {
        using var gl = new OpenGl();
        using Vulkan vulkan = Vulkan.Open();
        using CudaInstance gpu = CudaInstance.Open();
        (GlObject vertices, VulkanMemory theirs, VulkanSemaphore timeline) = (gl.Buffer(100), vulkan.Buffer(100), vulkan.Semaphore());
        vertices.Write(Work.Ramp(100));
        GraphicsBuffer<int> buffer = gpu.RegisterOpenGLBuffer<int>(vertices.Name);
        DeviceBuffer<int> view = gpu.RegisterOpenGLBuffer<int>(gl.Buffer(1).Name).Map();
        (ExternalMemory memory, ExternalSemaphore semaphore) = (gpu.Import(theirs), gpu.Import(timeline));
        Task pending = semaphore.WaitAsync(1);

        new Emulator().Reset();
        Action[] uses = [() => buffer.Map(), () => view.Clear(), () => memory.CreateBuffer<int>(0, 1), () => semaphore.Signal(1), () => OwnThread.Join(pending, "the wait ends")];
        Assert.All(uses, use => Assert.Throws<CudaDeviceLostException>(use));
        view.Dispose();
        using DeviceBuffer<int> again = gpu.RegisterOpenGLBuffer<int>(vertices.Name).Map();
        Assert.Equal(Work.Ramp(100), again.ToArray());
    }

    [Fact]
    [EmulatorOnly("needs calls that fail")]
    public void FailingEachDriverCallOfSharingInTurnLeaksNothing()
    {
        using var gl = new OpenGl();
        using Vulkan vulkan = Vulkan.Open();
        using var emulator = new Emulator();
        (uint name, VulkanMemory theirs, VulkanSemaphore timeline) = (gl.Texture(TextureShape.Of2D(4, 4)).Name, vulkan.Image(4, 4), vulkan.Semaphore());
        string[] calls =
        [
            "cuGLGetDevices", "cuGraphicsGLRegister", "cuGraphicsMap", "cuGraphicsResourceGetMapped", "cuMipmappedArrayGetLevel", "cuArray3DGetDescriptor",
            "cuSurfObjectCreate", "cuTexObjectCreate", "cuImportExternal", "cuExternalMemoryGetMapped", "cuSignalExternal",
        ];
        foreach (string call in calls)
        {
            for (int nth = 1; nth <= 3; nth++)
            {
                using CudaInstance gpu = CudaInstance.Open();
                emulator.Fail(call, nth);
                try
                {
                    gpu.RegisterOpenGLTexture<UChar4>(name, OpenGLTarget.Texture2D, Painter.Writable).Map();
                    ExternalMemory memory = gpu.Import(theirs);
                    memory.CreateTexture<UChar4>(0, TextureShape.Of2D(4, 4), Painter.Writable);
                    memory.CreateBuffer<int>(0, 16);
                    ExternalSemaphore semaphore = gpu.Import(timeline);
                    semaphore.Signal(semaphore.Value + 1);
                    gpu.Synchronize();
                    Assert.True(nth > 1 && emulator.Injected.Count == 0, $"the failure of {call} is reported");
                }
                catch (Exception error) when (error is CudaException or ArgumentException)
                {
                    Assert.Equal(1, emulator.Injected.Count);
                }

                emulator.Clear();
            }
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static WeakReference[] Abandon(CudaInstance gpu, Painter painter, uint name)
    {
        GraphicsBuffer<int> buffer = gpu.RegisterOpenGLBuffer<int>(name);
        DeviceBuffer<int> view = buffer.Map();
        painter.Add(view, 1);
        return [new(buffer), new(view)];
    }

    private static void RequireRegistered(int count) => Assert.True(!TestHost.OnEmulator || new Emulator().Alive(Registered).Count == count, $"{count} are registered");
}
