using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

/// <summary>A GPU, or an emulator. There is one object for each device.</summary>
public sealed unsafe partial class CudaDevice
{
    private static readonly List<CudaDevice> Known = [];

    [MethodImpl(Jit.Unoptimised)]
    private CudaDevice(MooringDeviceInfo info)
    {
        Number = info.device;
        Name = NativeText.Decode(info.name);
        TotalMemory = (long)info.total_bytes;
        ComputeCapability = new Version((int)info.compute / 10, (int)info.compute % 10);
        MultiprocessorCount = (int)info.multiprocessors;
        MaxSharedBytes = (int)info.shared_bytes;
    }

    /// <summary>The GPUs. The list is empty without a driver, and never holds the emulator.</summary>
    public static IReadOnlyList<CudaDevice> All
    {
        get
        {
            NativeLoader.EnsureLoaded();
            uint count;
            Status.Check(NativeMethods.mooring_device_count(&count));
            return [.. Enumerable.Range(0, (int)count).Select(ordinal => Find((uint)ordinal))];
        }
    }

    /// <summary>GPU 0, or what the environment variable <c>MOORING_DEVICE</c> names: an ordinal, or <c>emulator</c>.</summary>
    /// <exception cref="CudaLibraryMissingException">There is no driver or no GPU.</exception>
    public static CudaDevice Default => Find(NativeMethods.MOORING_DEVICE_DEFAULT);

    /// <summary>A CUDA device in software, which runs the same code without a GPU and checks every address. The whole process
    /// shares it. For tests, <see cref="CreateEmulator()"/> makes a separate one that checks more.</summary>
    public static CudaDevice Emulator => Emulated(0);

    /// <summary>The product's name.</summary>
    public string Name { get; }

    /// <summary>CUDA's number for the device. It is 0 for a created emulator.</summary>
    public int Ordinal => created is null ? (int)(Number % NativeMethods.MOORING_DEVICE_EMULATOR) : 0;

    /// <summary>Whether this is an emulator.</summary>
    public bool IsEmulator => Number >= NativeMethods.MOORING_DEVICE_EMULATOR;

    /// <summary>The architecture, such as 9.0.</summary>
    public Version ComputeCapability { get; }

    /// <summary>The number of streaming multiprocessors.</summary>
    public int MultiprocessorCount { get; }

    /// <summary>The most shared memory that a block can have.</summary>
    public int MaxSharedBytes { get; }

    /// <summary>The device's memory, in bytes.</summary>
    public long TotalMemory { get; }

    internal uint Number { get; }

    /// <summary>The bytes that no process holds, as the driver counts them. What Mooring has pooled counts as held.</summary>
    public long GetFreeMemory()
    {
        ulong bytes;
        Check(NativeMethods.mooring_device_free_bytes(Number, &bytes));
        return (long)bytes;
    }

    /// <summary>Waits for pending releases, and gives all idle pooled memory back to the driver. It also finishes the releases of graphics resources that wait for this thread.</summary>
    /// <exception cref="CudaException">Unmapping or unregistering one has failed on this thread.</exception>
    public void Trim() => Check(SlicedWait.Run(wait => NativeMethods.mooring_device_trim(Number, wait)));

    /// <inheritdoc/>
    public override string ToString() => $"{Name} ({(IsEmulator ? "software" : $"GPU {Ordinal}")}, compute {ComputeCapability}, {TotalMemory >> 20} MiB)";

    // One of the emulator's devices.
    internal static CudaDevice Emulated(int ordinal) => Find(NativeMethods.MOORING_DEVICE_EMULATOR + (uint)ordinal);

    [MethodImpl(Jit.Unoptimised)]
    private static CudaDevice Find(uint number)
    {
        NativeLoader.EnsureLoaded();
        var info = new MooringDeviceInfo { size = (uint)sizeof(MooringDeviceInfo) };
        Status.Check(NativeMethods.mooring_device_info(number, &info));
        lock (Known)
        {
            foreach (CudaDevice known in Known)
            {
                if (known.Number == info.device)
                {
                    return known;
                }
            }

            var device = new CudaDevice(info);
            Known.Add(device);
            return device;
        }
    }
}
