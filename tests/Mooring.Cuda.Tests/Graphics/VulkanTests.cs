namespace Mooring.Cuda.Tests;

[InProcess(InProcessAttribute.Refused)]
public sealed class VulkanTests : InstanceTest
{
    [Fact]
    public async Task KernelsReadWhatVulkanWroteAndVulkanReadsWhatTheyWrote()
    {
        using Vulkan vulkan = Vulkan.Open();
        (VulkanMemory theirBuffer, VulkanMemory theirImage, VulkanSemaphore timeline) = (vulkan.Buffer(5000), vulkan.Image(301, 77), vulkan.Semaphore());
        (ExternalSemaphore semaphore, var painter, CudaStream stream) = (Gpu.Import(timeline), new Painter(Gpu), Gpu.CreateStream());
        DeviceBuffer<int> tail;
        Texture<UChar4> image;
        using (ExternalMemory first = Gpu.Import(theirBuffer), second = Gpu.Import(theirImage, Vulkan.ImageOptions))
        {
            (tail, image) = (first.CreateBuffer<int>(4 * 1001, 3999), second.CreateTexture<UChar4>(0, TextureShape.Of2D(301, 77), Painter.Writable));
        }

        DeviceBuffer<int> reds = Gpu.Allocate<int>(301);
        painter.Module.BindTexture("source", image);
        for (ulong start = 0; start < 9; start += 3)
        {
            (int[] values, int[] texels) = (Painter.Noise(5000, (int)start), Painter.Noise(301 * 77, (int)start + 1));
            Task written = semaphore.WaitAsync(start + 2);
            theirBuffer.Write(values, timeline, start + 1);
            semaphore.Wait(start + 1);
            Assert.False(written.IsCompleted);
            theirImage.Write(texels, timeline, start + 2);
            await written;

            painter.Module.GetKernel("reds").Launch(stream, new LaunchShape(1, 301), reds);
            painter.Sleep(20, stream);
            painter.Add(tail, 5, stream);
            painter.Add(image, 7, stream);
            semaphore.Signal(start + 3, stream);
            Assert.Equal(Painter.Plus(texels, 7), theirImage.Read(timeline, start + 3));
            Assert.Equal(values.Select((value, at) => at < 1001 ? value : value + 5), theirBuffer.Read(timeline, start + 3));
            Assert.Equal(texels.Take(301).Select(texel => texel & 255), reds.ToArray());
            Assert.Equal(start + 3, semaphore.Value);
        }
    }

    [Fact]
    public void ABinarySemaphoreIsSignalledButNotWaitedFor()
    {
        using Vulkan vulkan = Vulkan.Open();
        (VulkanMemory theirs, VulkanSemaphore binary) = (vulkan.Buffer(100), vulkan.Semaphore(isBinary: true));
        (DeviceBuffer<int> buffer, ExternalSemaphore semaphore) = (Gpu.Import(theirs).CreateBuffer<int>(0, 100), Gpu.Import(binary, ExternalSemaphoreKind.VulkanBinary));
        Refusal.Says(() => semaphore.Wait(0), "binary", "timeline");
        Refusal.Says(() => semaphore.Signal(1), "pass 0");
        new Painter(Gpu).Sleep(20);
        buffer.CopyFrom(Work.Ramp(100));
        semaphore.Signal(0);
        semaphore.Dispose();
        Assert.Equal(Work.Ramp(100), theirs.Read(binary, 0));
    }

    [Fact]
    public async Task AWaitThatIsNeverSignalledHoldsUpNothingAndCanBeEnded()
    {
        using Vulkan vulkan = Vulkan.Open();
        VulkanSemaphore timeline = vulkan.Semaphore();
        ExternalSemaphore semaphore = Gpu.Import(timeline);
        using var cancellation = new CancellationTokenSource();
        Task[] cancelled = [semaphore.WaitAsync(1, cancellation.Token), OwnThread.Start(() => semaphore.Wait(1, cancellation.Token))];
        Task[] disposed = [semaphore.WaitAsync(1), OwnThread.Start(() => semaphore.Wait(1))];

        // A free and a module's load each wait for all that is on the device.
        OwnThread.Run(
            () =>
            {
                using (CudaInstance other = CudaInstance.Open())
                {
                    DeviceBuffer<int> values = other.Upload(Work.Ramp(1 << 18));
                    new Work(other).Add(values, values, 1);
                    Assert.Equal(1 << 18, values.ToArray().Last());
                }

                Gpu.Synchronize();
                Gpu.Device.Trim();
                Assert.Equal(0, CudaDiagnostics.Snapshot().PendingReleases);
            },
            "another instance works and is released");
        Assert.False(cancelled.Concat(disposed).Any(wait => wait.IsCompleted));

        cancellation.Cancel();
        foreach (Task wait in cancelled)
        {
            await Assert.ThrowsAnyAsync<OperationCanceledException>(() => wait);
        }

        semaphore.Dispose();
        Assert.All(disposed, wait => Assert.Throws<ObjectDisposedException>(() => OwnThread.Join(wait, "the wait ends")));
        Assert.Equal(0ul, timeline.Value());
    }

    [Fact]
    [Isolated]
    [FaultsTheDevice]
    [EmulatorOnly("faults the device")]
    public void AFaultThatCutsASignalOffEndsTheWait()
    {
        using Vulkan vulkan = Vulkan.Open();
        using var emulator = new Emulator();
        (ExternalSemaphore semaphore, var painter) = (Gpu.Import(vulkan.Semaphore()), new Painter(Gpu));
        emulator.HoldCompute();
        painter.Sleep(0);
        semaphore.Signal(1);
        Task reply = semaphore.WaitAsync(2);
        emulator.Fault(700);
        Assert.Throws<CudaDeviceFaultedException>(() => OwnThread.Join(reply, "the wait ends"));
    }

    [Fact]
    public void ImportedMemoryWorksInAGraphAndCanBeKept()
    {
        using Vulkan vulkan = Vulkan.Open();
        (VulkanMemory theirs, VulkanSemaphore timeline) = (vulkan.Buffer(100), vulkan.Semaphore());
        theirs.Write(Work.Ramp(100), timeline, 1);
        using (CudaInstance first = CudaInstance.Open())
        {
            first.GetOrKeep("imported", "1", () => first.Import(theirs).CreateBuffer<int>(0, 100));
        }

        DeviceBuffer<int> buffer = Gpu.GetOrKeep<int>("imported", "1", DeviceBuffer<int> () => throw new InvalidOperationException());
        Gpu.Device.Forget("imported");
        (var painter, ExternalSemaphore semaphore) = (new Painter(Gpu), Gpu.Import(timeline));
        Refusal.Says(() => Gpu.Record(stream => semaphore.Signal(2, stream)), "cannot be recorded");
        CudaGraph graph = Gpu.Record(stream => painter.Add(buffer, 1, stream));
        graph.Launch();
        graph.Launch();
        semaphore.Signal(2);
        Assert.Equal(Work.Ramp(100, 2), theirs.Read(timeline, 2));
    }

    [Fact]
    public void ARangePastTheMemoryOrAFallingValueIsRefusedByName()
    {
        using Vulkan vulkan = Vulkan.Open();
        VulkanMemory theirs = vulkan.Buffer(1 << 14);
        ExternalMemory memory = Gpu.Import(theirs);
        Refusal.Says(() => memory.CreateBuffer<int>(4, 1 << 14), "65536 bytes at offset 4", "allocation of 65536 bytes");
        Refusal.Says(() => memory.CreateBuffer<int>(long.MaxValue, 1), "do not fit");
        Refusal.Says(() => memory.CreateBuffer<int>(2, 1), "not aligned");
        Refusal.Says(() => memory.CreateBuffer<Float4>(4, 2), "not aligned", "multiple of 16");
        Assert.Equal(2, memory.CreateBuffer<Float3>(4, 2).Length);
        Refusal.Says(() => memory.CreateTexture<float>(0, TextureShape.Of2D(128, 129)), "do not fit");
        Refusal.Says(() => memory.CreateTexture<float>(4, TextureShape.Of2D(4, 4)), "multiple of 512");
        Refusal.Says(() => memory.CreateTexture<Float3>(0, TextureShape.Of2D(4, 4)), "1, 2 or 4 channels");
        Refusal.Says(() => Gpu.Import(theirs with { Bytes = 0 }), "is 0");
        if (!TestHost.OnWindows)
        {
            // The driver accepts a size that is too large. On Windows, the emulator can't imitate that.
            Refusal.Says(() => Gpu.Import(theirs with { Bytes = 64 << 20 }).CreateBuffer<byte>(0, 64 << 20), "does not fit the imported memory");
        }

        Assert.Empty(memory.CreateBuffer<int>(65536, 0).ToArray());

        ExternalSemaphore semaphore = Gpu.Import(vulkan.Semaphore());
        semaphore.Signal(5);
        Refusal.Says(() => semaphore.Signal(5), "expected more than 5, got 5");
        semaphore.Wait(5);
    }

    [Fact]
    public void AHandleOfTheWrongKindIsRefusedByNameAndStaysTheCallers()
    {
        Skip.If(TestHost.OnWindows, "it passes file descriptors");
        using Vulkan vulkan = Vulkan.Open();
        Gpu.Import(vulkan.Semaphore());
        using var folder = new TemporaryFolder();
        using FileStream file = File.Create(Path.Combine(folder.Path, "no memory"));
        IntPtr handle = file.SafeFileHandle.DangerousGetHandle();
        Refusal.Says(() => Gpu.ImportMemory(ExternalMemoryKind.Vulkan, handle, 4096), "not Vulkan memory", "another kind", "another GPU's");
        Refusal.Says(() => Gpu.ImportSemaphore(ExternalSemaphoreKind.VulkanTimeline, handle), "not a VulkanTimeline semaphore");
        Refusal.Says(() => Gpu.ImportSemaphore(ExternalSemaphoreKind.VulkanBinary, handle), "not a VulkanBinary semaphore");
        Refusal.Says(() => Gpu.ImportMemory(ExternalMemoryKind.Direct3D12Heap, handle, 4096), "Direct3D12Heap", "only on Windows");
        Refusal.Says(() => Gpu.ImportSemaphore(ExternalSemaphoreKind.Direct3D11Fence, handle), "Direct3D11Fence", "only on Windows");
        Refusal.Says(() => Gpu.ImportMemory((ExternalMemoryKind)9, handle, 4096), "no kind of memory handle 9");
        Refusal.Says(() => Gpu.ImportMemory(ExternalMemoryKind.Vulkan, new IntPtr(-1), 4096), "-1", "not an open file descriptor");

        // The caller's descriptor is open, and no copy of it is.
        Assert.Equal(1, Handles.OfFile(file.Name));
    }

    [Fact]
    public void AWorkerRefusesEveryWayOfSharing()
    {
        using CudaInstance gpu = CudaInstance.Open(new InstanceOptions { Worker = new WorkerOptions() });
        Action[] ways =
        [
            () => gpu.ImportMemory(ExternalMemoryKind.Vulkan, new IntPtr(1), 1),
            () => gpu.ImportSemaphore(ExternalSemaphoreKind.VulkanTimeline, new IntPtr(1)),
            () => gpu.RegisterOpenGLBuffer<int>(1),
        ];
        Assert.All(ways, way => Refusal.Says(way, "does not work in a worker"));
        Assert.Equal(TestHost.OnWindows && !TestHost.OnEmulator, gpu.Device.Luid.HasValue);
    }
}
