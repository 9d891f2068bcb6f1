#if NET
using System.Diagnostics.Metrics;
using System.Runtime.CompilerServices;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

// Publishes the snapshot's figures. They are read only when a listener asks, so calls pay nothing.
internal static class Metrics
{
    private static int started;

    public static void Start()
    {
        if (Volatile.Read(ref started) == 0 && Interlocked.Exchange(ref started, 1) == 0)
        {
            Publish();
        }
    }

    [MethodImpl(Jit.Unoptimised)]
    private static void Publish()
    {
        // Listeners are called as each instrument is made, and again when the meter is disposed.
        const string Listener = "A metrics listener";
        var meter = new Meter("Mooring.Cuda");
        Action[] instruments =
        [
            () => meter.CreateObservableUpDownCounter("mooring.instances", () => CudaDiagnostics.Snapshot().LiveInstances, "{instance}", "Open instances"),
            () => meter.CreateObservableUpDownCounter("mooring.resources", () => CudaDiagnostics.Snapshot().LiveResources, "{resource}", "Live resources"),
            () => meter.CreateObservableUpDownCounter("mooring.memory", Memory, "By", "Memory by state: live, pooled, pending, kept, staging or scratch"),
            () => meter.CreateObservableCounter("mooring.compilations", () => CudaDiagnostics.Snapshot().Compilations, "{compilation}", "Runs of NVRTC"),
        ];
        Array.ForEach(instruments, create => Logger.Shield(Listener, create));

        // The runtime's list of meters would otherwise keep this assembly loaded.
        Owner.Library.Add(() => Logger.Shield(Listener, meter.Dispose));
    }

    private static IEnumerable<Measurement<long>> Memory()
    {
        static Measurement<long> State(string state, long bytes) => new(bytes, new KeyValuePair<string, object?>("state", state));
        CudaSnapshot now = CudaDiagnostics.Snapshot();
        return
        [
            State("live", now.DeviceBytes), State("pooled", now.PooledBytes), State("pending", now.PendingBytes),
            State("kept", now.KeptBytes), State("staging", now.StagingBytes), State("scratch", now.ScratchBytes),
        ];
    }
}
#endif
