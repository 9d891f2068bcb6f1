using System.Reflection;
using System.Runtime.CompilerServices;
using System.Security;
using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

/// <summary>
/// A use of one device, and the owner of all that is made through it. Instances are cheap, and any thread may use one.
/// An instance closes when it is disposed or collected, or when the domain or load context that opened it unloads.
/// </summary>
public sealed unsafe partial class CudaInstance : IDisposable
{
    private readonly ResourceHandle handle = new();
    private readonly Owner owner;

    [MethodImpl(Jit.Unoptimised)]
    private CudaInstance(CudaDevice device, InstanceOptions? options, Assembly? caller)
    {
        Device = device;
        owner = Owner.Of(options?.Owner ?? caller);
        Leaks = options?.ReportLeaks == true ? new LeakReport() : null;
        var native = new MooringInstanceOptions
        {
            size = (uint)sizeof(MooringInstanceOptions),
            private_context = options?.PrivateContext == true ? 1u : 0u,
            memory_limit = Require.SizeOrZero(options?.MemoryLimit, nameof(options.MemoryLimit)),
            heap_bytes = Require.SizeOrZero(options?.HeapBytes, nameof(options.HeapBytes)),
            stack_bytes = Require.SizeOrZero(options?.StackBytes, nameof(options.StackBytes)),
            printf_bytes = Require.SizeOrZero(options?.PrintfBytes, nameof(options.PrintfBytes)),
        };
        if (options?.Worker is WorkerOptions worker)
        {
            native.worker = NativeMethods.MOORING_WORKER | (worker.Standby ? NativeMethods.MOORING_WORKER_STANDBY : 0);
            native.worker_time_limit_ms = worker.TimeLimitMilliseconds;
        }

        fixed (byte* name = options?.Worker?.Name is string text ? NativeText.Encode(text, nameof(WorkerOptions.Name)) : null)
        {
            native.worker_name = name;
            MooringInstanceOptions* pointer = &native;
            Status.Check(handle.Fill((id, _) => NativeMethods.mooring_instance_open(device.Number, pointer, id), null));
        }

        WatchForIncidents();
        Closer.Attach(handle, owner, Leaks);
        if (SystemLoader.IsWindows)
        {
            ExitNotice.Subscribe();
        }

#if NET
        Metrics.Start();
#endif
    }

    /// <summary>The device that the instance uses.</summary>
    public CudaDevice Device { get; }

    /// <summary>The id of the worker's process, which changes after each fault. It is null without a worker, and while one is starting.</summary>
    public int? WorkerProcessId => Info().worker_process is not 0 and uint id ? (int)id : null;

    internal ResourceHandle Handle
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => handle.IsClosed ? throw new ObjectDisposedException(nameof(CudaInstance)) : handle;
    }

    /// <summary>Whether the instance has been disposed, or closed by the unload of its AppDomain or load context.</summary>
    public bool IsClosed => handle.IsClosed || owner.HasUnloaded;

    internal LeakReport? Leaks { get; }

    /// <summary>Opens <see cref="CudaDevice.Default"/>. It never falls back to the emulator by itself.</summary>
    /// <exception cref="CudaLibraryMissingException">There is no driver or no GPU. The message says what to do.</exception>
    [DynamicSecurityMethod]
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static CudaInstance Open() => new(CudaDevice.Default, null, Owner.CanUnloadCallers ? Assembly.GetCallingAssembly() : null);

    /// <summary>Opens a device.</summary>
    [DynamicSecurityMethod]
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static CudaInstance Open(CudaDevice device) => new(Require.NotNull(device), null, Owner.CanUnloadCallers ? Assembly.GetCallingAssembly() : null);

    /// <summary>Opens <see cref="CudaDevice.Default"/>, with options.</summary>
    [DynamicSecurityMethod]
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static CudaInstance Open(InstanceOptions options) =>
        new(CudaDevice.Default, Require.NotNull(options), Owner.CanUnloadCallers ? Assembly.GetCallingAssembly() : null);

    /// <summary>Opens a device, with options.</summary>
    [DynamicSecurityMethod]
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static CudaInstance Open(CudaDevice device, InstanceOptions options) =>
        new(Require.NotNull(device), Require.NotNull(options), Owner.CanUnloadCallers ? Assembly.GetCallingAssembly() : null);

    /// <summary>Retires all that the instance owns, and returns at once. Work that is already enqueued still runs. Only unregistering a Direct3D resource waits for it.</summary>
    public void Dispose()
    {
        if (handle.DisposeOnRequest() is string failure)
        {
            Logger.Write(failure);
        }
    }

    /// <inheritdoc/>
    public override string ToString() => $"{nameof(CudaInstance)} on {Device}{(IsClosed ? " (closed)" : "")}";
}
