using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Lifetime;

/// <summary>
/// One thread that waits in native code for every pending await, because native code never calls managed code.
/// A live thread keeps its load context loaded, so this one ends when it is idle.
/// </summary>
internal static class Pump
{
    private const int IdleMilliseconds = 1000;

    private static readonly List<Waiter> Waiters = [];

    // Native code watches this word, and returns early when there are new waiters.
    private static readonly uint[] Wake = new uint[1];
    private static bool running;

    static Pump() => Owner.Library.Add(() =>
    {
        lock (Waiters)
        {
            Monitor.Pulse(Waiters);
        }
    });

    /// <summary>Completes once the operation would get further or fail, or has been released.</summary>
    public static TaskCompletionSource<bool> Watch(ulong operation)
    {
        var waiter = new Waiter(operation);
        lock (Waiters)
        {
            if (!running)
            {
                Start();
                running = true;
            }

            Waiters.Add(waiter);
            Volatile.Write(ref Wake[0], 1);
            Monitor.Pulse(Waiters);
        }

        return waiter;
    }

    // Without the caller's execution context, whose values may belong to a plug-in.
    private static void Start()
    {
        var thread = new Thread(Serve) { IsBackground = true, Name = "Mooring pump" };
        using AsyncFlowControl? flow = ExecutionContext.IsFlowSuppressed() ? null : ExecutionContext.SuppressFlow();
        thread.Start();
    }

    private static void Serve()
    {
        while (ServeOnce())
        {
        }
    }

    // A frame of its own, so that the idle thread refers to no waiter.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static unsafe bool ServeOnce()
    {
        ulong[] operations;
        lock (Waiters)
        {
            if (Waiters.Count == 0 && !Owner.Library.HasUnloaded)
            {
                Monitor.Wait(Waiters, IdleMilliseconds);
            }

            if (Waiters.Count == 0)
            {
                return running = false;
            }

            Wake[0] = 0;
            operations = [.. Waiters.Select(waiter => waiter.Operation)];
        }

        byte[] ready = new byte[operations.Length];
        bool failed;
        fixed (ulong* ids = operations)
        fixed (byte* flags = ready)
        fixed (uint* wake = Wake)
        {
            // On a failure every waiter repeats its own call, and learns the cause from that.
            failed = NativeMethods.mooring_operations_wait(ids, flags, (uint)operations.Length, SlicedWait.LaterSlice, wake) != MooringStatus.Ok;
        }

        lock (Waiters)
        {
            // Only this thread removes waiters, so the first ones are still those that it asked about.
            for (int i = 0; i < ready.Length; i++)
            {
                if (failed || ready[i] != 0)
                {
                    Waiters[i].TrySetResult(true);
                }
            }

            Waiters.RemoveAll(waiter => waiter.Task.IsCompleted);
        }

        return true;
    }

    private sealed class Waiter(ulong operation) : TaskCompletionSource<bool>(TaskCreationOptions.RunContinuationsAsynchronously)
    {
        public ulong Operation { get; } = operation;
    }
}
