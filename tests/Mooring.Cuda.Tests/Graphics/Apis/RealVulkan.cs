using System.Runtime.InteropServices;

namespace Mooring.Cuda.Tests;

/// <summary>A Vulkan device on Linux. A structure is written as its fields in the header's order, with the header's numbers.</summary>
internal sealed unsafe class RealVulkan : Vulkan
{
    private const string Library = "libvulkan.so.1";
    private const long Null = 0;
    private const int OpaqueFd = 1, DeviceLocal = 1, HostCoherent = 6, TransferBothWays = 3, ColorAttachment = 16, General = 1, AllCommands = 0x10000;

    private readonly List<IntPtr> structures = [];
    private readonly Stack<Action> destructors = new();
    private readonly long instance, physical, device, queue, commands;

    public RealVulkan(Guid uuid)
    {
        Skip.If(TestHost.OnWindows, "the tests' Vulkan exports file descriptors");
        try
        {
            long application = Struct(0, Null, Null, 0, Null, 0, (1 << 22) | (2 << 12));
            Skip.Unless(vkCreateInstance(Struct(1, Null, 0, application, 0, Null, 0, Null), Null, out instance) == 0, "Vulkan finds no driver");
        }
        catch (DllNotFoundException)
        {
            throw new SkipException($"needs {Library}");
        }

        destructors.Push(() => vkDestroyInstance(instance, Null));
        (long[] all, int count) = (new long[16], 16);
        Check(vkEnumeratePhysicalDevices(instance, ref count, all));
        physical = Assert.Single(all.Take(count).Where(each => UuidOf(each) == uuid));
        long extensions = Struct(Text("VK_KHR_external_memory_fd"), Text("VK_KHR_external_semaphore_fd"));
        long queues = Struct(2, Null, 0, 0, 1, Struct(0));
        Check(vkCreateDevice(physical, Struct(3, Struct(1000207000, Null, 1), 0, 1, queues, 0, Null, 2, extensions, Null), Null, out device));
        destructors.Push(() => vkDestroyDevice(device, Null));
        vkGetDeviceQueue(device, 0, 0, out queue);
        Check(vkCreateCommandPool(device, Struct(39, Null, 2, 0), Null, out long pool));
        destructors.Push(() => vkDestroyCommandPool(device, pool, Null));
        Check(vkAllocateCommandBuffers(device, Struct(40, Null, pool, 0, 1), out commands));
    }

    private delegate int GetDescriptor(long device, long info, out int descriptor);

    public override VulkanMemory Buffer(int length)
    {
        long exported = Struct(1000072002, Null, OpaqueFd), region = Struct(0L, 0L, 4L * length);
        (long buffer, long memory, long bytes) = NewBuffer(length, Struct(1000072000, Null, OpaqueFd), exported, DeviceLocal);
        return Exported(memory, bytes, length, staging => vkCmdCopyBuffer(commands, staging, buffer, 1, region), staging => vkCmdCopyBuffer(commands, buffer, staging, 1, region));
    }

    public override VulkanMemory Image(int width, int height)
    {
        long info = Struct(14, Struct(1000072001, Null, OpaqueFd), 0, 1, 37, width, height, 1, 1, 1, 1, 0, TransferBothWays | ColorAttachment, 0, 0, Null, 0);
        Check(vkCreateImage(device, info, Null, out long image));
        destructors.Push(() => vkDestroyImage(device, image, Null));
        long[] needs = new long[3];
        vkGetImageMemoryRequirements(device, image, needs);
        long memory = Allocate(needs, Struct(1000072002, Struct(1000127001, Null, image, Null), OpaqueFd), DeviceLocal);
        Check(vkBindImageMemory(device, image, memory, 0));
        long barrier = Struct(45, Null, 0, 0, 0, General, -1, -1, image, 1, 0, 1, 0, 1), region = Struct(0L, 0, 0, 1, 0, 0, 1, 0, 0, 0, width, height, 1);
        Submit(() => vkCmdPipelineBarrier(commands, AllCommands, AllCommands, 0, 0, Null, 0, Null, 1, barrier), null, 0, waits: false);
        return Exported(
            memory,
            needs[0],
            width * height,
            staging => vkCmdCopyBufferToImage(commands, staging, image, General, 1, region),
            staging => vkCmdCopyImageToBuffer(commands, image, General, staging, 1, region));
    }

    public override VulkanSemaphore Semaphore(bool isBinary = false)
    {
        long type = Struct(1000207002, Struct(1000077000, Null, OpaqueFd), isBinary ? 0 : 1, 0L);
        Check(vkCreateSemaphore(device, Struct(9, type, 0), Null, out long semaphore));
        destructors.Push(() => vkDestroySemaphore(device, semaphore, Null));
        ulong Value()
        {
            Check(vkGetSemaphoreCounterValue(device, semaphore, out ulong value));
            return value;
        }

        return new(semaphore, () => Export("vkGetSemaphoreFdKHR", 1000079001, semaphore), value => Check(vkSignalSemaphore(device, Struct(1000207005, Null, semaphore, (long)value))), Value);
    }

    public override void Dispose()
    {
        while (destructors.Count > 0)
        {
            destructors.Pop()();
        }

        structures.ForEach(Marshal.FreeHGlobal);
    }

    private static void Check(int result) => Assert.True(result >= 0, $"VkResult {result}");

    private Guid UuidOf(long each)
    {
        long identity = Struct(1000071004, Null);
        vkGetPhysicalDeviceProperties2(each, Struct(1000059001, identity));
        byte[] uuid = new byte[16];
        Marshal.Copy(new IntPtr(identity + 16), uuid, 0, 16);
        return new Guid(uuid);
    }

    // Each field is an int or a long. The rest of the kilobyte is zero, and is room for an output.
    private long Struct(params object[] fields)
    {
        IntPtr start = Marshal.AllocHGlobal(1024);
        structures.Add(start);
        Marshal.Copy(new byte[1024], 0, start, 1024);
        int at = 0;
        foreach (object field in fields)
        {
            at = field is long ? (at + 7) / 8 * 8 : at;
            Marshal.WriteInt64(start, at, field is long wide ? wide : (uint)(int)field);
            at += field is long ? 8 : 4;
        }

        return (long)start;
    }

    private long Text(string text)
    {
        structures.Add(Marshal.StringToHGlobalAnsi(text));
        return (long)structures[structures.Count - 1];
    }

    private IntPtr Export(string function, int tag, long source)
    {
        GetDescriptor get = Marshal.GetDelegateForFunctionPointer<GetDescriptor>(vkGetDeviceProcAddr(device, Text(function)));
        Check(get(device, Struct(tag, Null, source, OpaqueFd), out int descriptor));
        return new IntPtr(descriptor);
    }

    private long Allocate(long[] needs, long next, int flags)
    {
        int[] properties = new int[130];
        vkGetPhysicalDeviceMemoryProperties(physical, properties);
        int type = Enumerable.Range(0, properties[0]).First(each => ((needs[2] >> each) & 1) == 1 && (properties[1 + (2 * each)] & flags) == flags);
        Check(vkAllocateMemory(device, Struct(5, next, needs[0], type), Null, out long memory));
        destructors.Push(() => vkFreeMemory(device, memory, Null));
        return memory;
    }

    private (long Buffer, long Memory, long Bytes) NewBuffer(int length, long next, long nextOfMemory, int flags)
    {
        Check(vkCreateBuffer(device, Struct(12, next, 0, 4L * length, TransferBothWays, 0, 0, Null), Null, out long buffer));
        destructors.Push(() => vkDestroyBuffer(device, buffer, Null));
        long[] needs = new long[3];
        vkGetBufferMemoryRequirements(device, buffer, needs);
        long memory = Allocate(needs, nextOfMemory, flags);
        Check(vkBindBufferMemory(device, buffer, memory, 0));
        return (buffer, memory, needs[0]);
    }

    private VulkanMemory Exported(long memory, long bytes, int length, Action<long> copyIn, Action<long> copyOut)
    {
        (long staging, long visible, _) = NewBuffer(length, Null, Null, HostCoherent);
        Check(vkMapMemory(device, visible, 0, -1, 0, out IntPtr host));
        void Write(int[] values, VulkanSemaphore done, ulong value)
        {
            Marshal.Copy(values, 0, host, length);
            Submit(() => copyIn(staging), done, value, waits: false);
        }

        int[] Read(VulkanSemaphore ready, ulong value)
        {
            Submit(() => copyOut(staging), ready, value, waits: true);
            int[] values = new int[length];
            Marshal.Copy(host, values, 0, length);
            return values;
        }

        return new(bytes, () => Export("vkGetMemoryFdKHR", 1000074002, memory), Write, Read);
    }

    // Runs commands after a wait for the semaphore, or before its signal.
    private void Submit(Action record, VulkanSemaphore? semaphore, ulong value, bool waits)
    {
        Check(vkBeginCommandBuffer(commands, Struct(42, Null, 0, Null)));
        record();
        Check(vkEndCommandBuffer(commands));
        (int waited, int signalled) = semaphore is null ? (0, 0) : waits ? (1, 0) : (0, 1);
        (long named, long values) = (Struct(semaphore?.Raw ?? Null), Struct((long)value));
        long timeline = Struct(1000207003, Null, waited, values, signalled, values);
        Check(vkQueueSubmit(queue, 1, Struct(4, timeline, waited, named, Struct(AllCommands), 1, Struct(commands), signalled, named), Null));
        Check(vkQueueWaitIdle(queue));
    }

    [DllImport(Library)] private static extern int vkCreateInstance(long info, long allocator, out long instance);
    [DllImport(Library)] private static extern void vkDestroyInstance(long instance, long allocator);
    [DllImport(Library)] private static extern int vkEnumeratePhysicalDevices(long instance, ref int count, [Out] long[] devices);
    [DllImport(Library)] private static extern void vkGetPhysicalDeviceProperties2(long physical, long properties);
    [DllImport(Library)] private static extern void vkGetPhysicalDeviceMemoryProperties(long physical, [Out] int[] properties);
    [DllImport(Library)] private static extern IntPtr vkGetDeviceProcAddr(long device, long name);
    [DllImport(Library)] private static extern void vkGetDeviceQueue(long device, int family, int index, out long queue);
    [DllImport(Library)] private static extern int vkCreateDevice(long physical, long info, long allocator, out long device);
    [DllImport(Library)] private static extern void vkDestroyDevice(long device, long allocator);
    [DllImport(Library)] private static extern int vkCreateCommandPool(long device, long info, long allocator, out long made);
    [DllImport(Library)] private static extern void vkDestroyCommandPool(long device, long made, long allocator);
    [DllImport(Library)] private static extern int vkCreateBuffer(long device, long info, long allocator, out long made);
    [DllImport(Library)] private static extern void vkDestroyBuffer(long device, long made, long allocator);
    [DllImport(Library)] private static extern int vkCreateImage(long device, long info, long allocator, out long made);
    [DllImport(Library)] private static extern void vkDestroyImage(long device, long made, long allocator);
    [DllImport(Library)] private static extern int vkCreateSemaphore(long device, long info, long allocator, out long made);
    [DllImport(Library)] private static extern void vkDestroySemaphore(long device, long made, long allocator);
    [DllImport(Library)] private static extern void vkGetBufferMemoryRequirements(long device, long buffer, [Out] long[] needs);
    [DllImport(Library)] private static extern int vkBindBufferMemory(long device, long buffer, long memory, long offset);
    [DllImport(Library)] private static extern void vkGetImageMemoryRequirements(long device, long image, [Out] long[] needs);
    [DllImport(Library)] private static extern int vkBindImageMemory(long device, long image, long memory, long offset);
    [DllImport(Library)] private static extern int vkAllocateMemory(long device, long info, long allocator, out long memory);
    [DllImport(Library)] private static extern void vkFreeMemory(long device, long memory, long allocator);
    [DllImport(Library)] private static extern int vkMapMemory(long device, long memory, long offset, long bytes, int flags, out IntPtr host);
    [DllImport(Library)] private static extern int vkSignalSemaphore(long device, long info);
    [DllImport(Library)] private static extern int vkGetSemaphoreCounterValue(long device, long semaphore, out ulong value);
    [DllImport(Library)] private static extern int vkAllocateCommandBuffers(long device, long info, out long commands);
    [DllImport(Library)] private static extern int vkBeginCommandBuffer(long commands, long info);
    [DllImport(Library)] private static extern int vkEndCommandBuffer(long commands);
    [DllImport(Library)] private static extern void vkCmdCopyBuffer(long commands, long from, long to, int count, long regions);
    [DllImport(Library)] private static extern void vkCmdCopyBufferToImage(long commands, long from, long to, int layout, int count, long regions);
    [DllImport(Library)] private static extern void vkCmdCopyImageToBuffer(long commands, long from, int layout, long to, int count, long regions);
    [DllImport(Library)] private static extern void vkCmdPipelineBarrier(long commands, int from, int to, int flags, int count, long memory, int bufferCount, long buffers, int imageCount, long images);
    [DllImport(Library)] private static extern int vkQueueSubmit(long queue, int count, long submits, long fence);
    [DllImport(Library)] private static extern int vkQueueWaitIdle(long queue);
}
