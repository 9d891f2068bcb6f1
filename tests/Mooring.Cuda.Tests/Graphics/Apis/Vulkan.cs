using System.Runtime.InteropServices;

namespace Mooring.Cuda.Tests;

/// <summary>An exportable semaphore. <c>Signal</c> is the host's.</summary>
public sealed record VulkanSemaphore(long Raw, Func<IntPtr> Export, Action<ulong> Signal, Func<ulong> Value);

/// <summary>
/// An exportable allocation with one buffer or one RGBA8 image in it. <c>Write</c> then signals a semaphore, and <c>Read</c>
/// first waits for one. On a GPU, Vulkan's queue does both.
/// </summary>
public sealed record VulkanMemory(long Bytes, Func<IntPtr> Export, Action<int[], VulkanSemaphore, ulong> Write, Func<VulkanSemaphore, ulong, int[]> Read);

/// <summary>Vulkan on the suite's GPU, or the stand-in on the emulator.</summary>
public abstract class Vulkan : IDisposable
{
    /// <summary>How every image is made.</summary>
    public static ExternalMemoryOptions ImageOptions => new() { Dedicated = true, RenderTarget = true };

    public static Vulkan Open() => TestHost.OnEmulator ? new Emulated() : new RealVulkan(CudaDevice.Default.Uuid);

    /// <summary>Uses an exported handle, and then requires that it is still there to be closed.</summary>
    public static T With<T>(Func<IntPtr> export, Func<IntPtr, T> use)
    {
        IntPtr handle = export();
        try
        {
            return use(handle);
        }
        finally
        {
            Assert.True(TestHost.OnWindows ? CloseHandle(handle) : close((int)handle) == 0, "the handle is still the caller's");
        }
    }

    public abstract VulkanMemory Buffer(int length);

    public abstract VulkanMemory Image(int width, int height);

    public abstract VulkanSemaphore Semaphore(bool isBinary = false);

    public abstract void Dispose();

    [DllImport("libc")]
    private static extern int close(int descriptor);

    [DllImport("kernel32")]
    private static extern bool CloseHandle(IntPtr handle);

    private sealed class Emulated : Vulkan
    {
        private readonly List<StandIn> objects = [];

        public override VulkanMemory Buffer(int length)
        {
            StandIn made = Own(StandIn.Buffer(length));
            void Write(int[] values, VulkanSemaphore done, ulong value)
            {
                made.Write(values);
                done.Signal(value);
            }

            int[] Read(VulkanSemaphore ready, ulong value)
            {
                TestHost.Eventually(() => ready.Value() >= Math.Max(value, 1), "the semaphore is signalled");
                return made.Read();
            }

            return new(4L * length, made.Export, Write, Read);
        }

        public override VulkanMemory Image(int width, int height) => Buffer(width * height);

        public override VulkanSemaphore Semaphore(bool isBinary = false)
        {
            StandIn made = Own(StandIn.Buffer(2));
            IntPtr number = made.Address;
            return new(0, made.Export, value => Marshal.WriteInt64(number, (long)value), () => (ulong)Marshal.ReadInt64(number));
        }

        public override void Dispose() => objects.ForEach(each => each.Dispose());

        private StandIn Own(StandIn made)
        {
            objects.Add(made);
            return made;
        }
    }
}
