using System.Reflection;
using System.Runtime.CompilerServices;
using System.Security;
using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

public sealed unsafe partial class CudaInstance
{
    private readonly Subscribers<EventHandler> lossHandlers = new();

    // Native code counts the process's lost contexts and faults here, so that a call can look for one with a single read.
    private uint* processIncidents;
    private uint seenProcessIncidents;
    private int seenOwnLosses;

    /// <summary>
    /// Raised once for each time that another library destroys the instance's context, at the end of the instance's next
    /// call and on that call's thread. Modules, constants, streams and restorable textures come back by themselves.
    /// Other memory throws <see cref="CudaDeviceLostException"/>, and has to be created again. A handler's exception goes to
    /// <see cref="CudaDiagnostics.Log"/>.
    /// </summary>
    public event EventHandler? DeviceLost
    {
        [DynamicSecurityMethod]
        [MethodImpl(MethodImplOptions.NoInlining)]
        add => lossHandlers.Add(value, Owner.CanUnloadCallers ? Assembly.GetCallingAssembly() : null);
        remove => lossHandlers.Remove(value);
    }

    private void WatchForIncidents()
    {
        uint* counter;
        Status.Check(NativeMethods.mooring_incident_counter(&counter));
        processIncidents = counter;
        seenProcessIncidents = Volatile.Read(ref *counter);
        MooringInstanceInfo info = seenProcessIncidents == 0 ? default : Info();
        (seenOwnLosses, seenWorkerFaults) = ((int)info.losses, (int)info.worker_faults);
    }

    private void NoticeIncidents(MooringStatus status)
    {
        uint now = Volatile.Read(ref *processIncidents);
        if ((now == seenProcessIncidents && status != MooringStatus.DeviceFaulted) || IsClosed)
        {
            return;
        }

        int own = (int)Info().losses;
        seenProcessIncidents = now;

        // Of the threads that notice together, one claims each loss.
        for (int seen; (seen = Volatile.Read(ref seenOwnLosses)) < own;)
        {
            if (Interlocked.CompareExchange(ref seenOwnLosses, seen + 1, seen) == seen)
            {
                Logger.Write($"Another library destroyed the context of {Device.Name}.");
                Raise(lossHandlers, nameof(DeviceLost));
            }
        }

        NoticeFault();
    }

    private void Raise(Subscribers<EventHandler> handlers, string name) =>
        Array.ForEach(handlers.Current, handler => Logger.Shield($"A handler of {name}", () => handler(this, EventArgs.Empty)));

    private MooringInstanceInfo Info()
    {
        var info = new MooringInstanceInfo { size = (uint)sizeof(MooringInstanceInfo) };
        return !IsClosed && NativeMethods.mooring_instance_info(handle, &info) == MooringStatus.Ok ? info : default;
    }
}
