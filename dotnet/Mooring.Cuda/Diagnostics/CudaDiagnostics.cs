using System.Reflection;
using System.Runtime.CompilerServices;
using System.Security;
using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

/// <summary>What Mooring holds and has found, across every domain and load context of the process.</summary>
public static unsafe class CudaDiagnostics
{
    /// <summary>
    /// Messages about rare events in this copy of the assembly: leak reports, lost contexts, faults, collections for want of
    /// memory, work that a recording missed, failed unmaps, exceptions from other handlers, and instances closed by an unload.
    /// A handler may run on any thread and may call Mooring. Its exceptions are ignored, and it is dropped when its own
    /// code, or the code that subscribed it, unloads.
    /// </summary>
    public static event Action<string>? Log
    {
        [DynamicSecurityMethod]
        [MethodImpl(MethodImplOptions.NoInlining)]
        add => Logger.Listeners.Add(value, Owner.CanUnloadCallers ? Assembly.GetCallingAssembly() : null);
        remove => Logger.Listeners.Remove(value);
    }

    /// <summary>Counts what the process holds now.</summary>
    public static CudaSnapshot Snapshot()
    {
        NativeLoader.EnsureLoaded();
        var figures = new MooringSnapshot { size = (uint)sizeof(MooringSnapshot) };
        Status.Check(NativeMethods.mooring_snapshot(&figures));
        return new CudaSnapshot(figures);
    }

    /// <summary>A report for people: devices, versions, and where each library was sought and found.</summary>
    public static string Describe()
    {
        NativeLoader.EnsureLoaded();
        byte* report;
        Status.Check(NativeMethods.mooring_describe(&report));
        return NativeText.Decode(report);
    }
}
