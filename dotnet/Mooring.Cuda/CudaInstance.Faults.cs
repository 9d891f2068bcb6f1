using System.Diagnostics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Security;
using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

public sealed partial class CudaInstance
{
    // How long the call that finds a fault waits for all the handlers together.
    private const int FaultHandlerMilliseconds = 1000;

    // The open instances whose Faulted has had a subscriber. They hear of a fault without making a call.
    private static readonly LinkedList<WeakReference<CudaInstance>> FaultListeners = [];

    private readonly Subscribers<EventHandler> faultHandlers = new();
    private LinkedListNode<WeakReference<CudaInstance>>? amongFaultListeners;
    private int hasFaulted;
    private int seenWorkerFaults;

    /// <summary>
    /// Raised when a call or an await of any instance finds that this one's device has faulted: once without a worker,
    /// and in a worker whenever a process has ended since the last time. Handlers run on a thread of their own, and
    /// that call waits up to a second for them. They may call Mooring, and their exceptions go to
    /// <see cref="CudaDiagnostics.Log"/>, as does the fault's description. A handler that is added afterwards is not called.
    /// </summary>
    public event EventHandler? Faulted
    {
        [DynamicSecurityMethod]
        [MethodImpl(MethodImplOptions.NoInlining)]
        add
        {
            faultHandlers.Add(value, Owner.CanUnloadCallers ? Assembly.GetCallingAssembly() : null);
            ListenForFaults();
        }

        remove => faultHandlers.Remove(value);
    }

    /// <summary>
    /// Whether all work throws <see cref="CudaDeviceFaultedException"/>: the device has faulted, or no worker can start.
    /// It looks at running work but does not wait for it. A closed instance gives what it last knew.
    /// </summary>
    public bool IsFaulted
    {
        get
        {
            NoticeFault();
            return Volatile.Read(ref hasFaulted) != 0;
        }
    }

    private void ListenForFaults()
    {
        lock (FaultListeners)
        {
            if (amongFaultListeners is not null)
            {
                return;
            }

            amongFaultListeners = FaultListeners.AddLast(new WeakReference<CudaInstance>(this));
            handle.Released += _ => StopListeningForFaults();
        }

        if (handle.IsClosed)
        {
            StopListeningForFaults();
        }
    }

    private void StopListeningForFaults()
    {
        lock (FaultListeners)
        {
            amongFaultListeners?.List?.Remove(amongFaultListeners);
        }
    }

    private void NoticeFault()
    {
        if (ClaimFault() is not string cause)
        {
            return;
        }

        CudaInstance?[] others;
        lock (FaultListeners)
        {
            others = [.. FaultListeners.Select(weak => weak.TryGetTarget(out CudaInstance? other) ? other : null)];
        }

        // Every claim comes before any handler, or each handler's own calls would go through all the instances again.
        (CudaInstance Instance, string? Cause)[] hit = [.. others.OfType<CudaInstance>().Select(other => (other, other.ClaimFault())).Where(claim => claim.Item2 is not null)];
        var logged = new HashSet<string?> { cause };
        Thread?[] raising = [RaiseFaulted(cause), .. hit.Select(claim => claim.Instance.RaiseFaulted(logged.Add(claim.Cause) ? claim.Cause : null))];
        var clock = Stopwatch.StartNew();
        Array.ForEach(raising, thread => thread?.Join((int)Math.Max(0, FaultHandlerMilliseconds - clock.ElapsedMilliseconds)));
    }

    // Gives the fault's description to the first thread that finds this instance faulted.
    private string? ClaimFault()
    {
        MooringInstanceInfo info = Info();
        if (info.in_worker != 0)
        {
            return ClaimWorkerFault((int)info.worker_faults);
        }

        if (Volatile.Read(ref hasFaulted) != 0
            || IsClosed
            || NativeMethods.mooring_instance_check(handle) != MooringStatus.DeviceFaulted
            || Interlocked.Exchange(ref hasFaulted, 1) != 0)
        {
            return null;
        }

        StopListeningForFaults();
        return Status.ToException(MooringStatus.DeviceFaulted).Message;
    }

    // Processes that end between two looks are reported together.
    private string? ClaimWorkerFault(int faults)
    {
        Volatile.Write(ref hasFaulted, NativeMethods.mooring_instance_check(handle) == MooringStatus.DeviceFaulted ? 1 : 0);
        int seen = Volatile.Read(ref seenWorkerFaults);
        return seen < faults
            && Interlocked.CompareExchange(ref seenWorkerFaults, faults, seen) == seen
            && NativeMethods.mooring_instance_last_fault(handle) == MooringStatus.DeviceFaulted
            ? Status.ToException(MooringStatus.DeviceFaulted).Message
            : null;
    }

    // Not on the finder's thread: that may be another plug-in's, hold a lock, or be completing a task that a handler waits for.
    private Thread? RaiseFaulted(string? cause)
    {
        void Work()
        {
            if (cause is not null)
            {
                Logger.Write(cause);
            }

            Raise(faultHandlers, nameof(Faulted));
        }

        Thread? thread = BackgroundThread.TryStart("Mooring fault", Work);
        if (thread is null)
        {
            Work();
        }

        return thread;
    }
}
