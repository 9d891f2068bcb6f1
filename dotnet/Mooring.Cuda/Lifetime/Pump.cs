using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Lifetime;

/// <summary>
/// One thread that waits in native code for every pending await, because native code never calls managed code.
/// A live thread keeps its load context loaded, so this one ends when it is idle.
/// </summary>
/// <remarks>
/// Each round asks about the newest waiters and the next few of the others, in rotation. So what one await costs does
/// not grow with the number that are pending.
/// </remarks>
internal static class Pump
{
    private const int IdleMilliseconds = 1000;
    private const int MostNewest = 32;
    private const int MostInRound = 256;
    private const uint MicrosecondsBetweenRotations = 1000;

    // Native code watches this word, and returns early when there are new waiters.
    private static readonly uint[] Wake = new uint[1];

    // Its lock also covers `running`.
    private static readonly Queue<Waiter> Arrivals = new();
    private static bool running;

    static Pump() => Owner.Library.Add(() =>
    {
        lock (Arrivals)
        {
            Monitor.Pulse(Arrivals);
        }
    });

    /// <summary>Completes once the operation would get further or fail, or has been released.</summary>
    public static TaskCompletionSource<bool> Watch(ulong operation)
    {
        var waiter = new Waiter(operation);
        lock (Arrivals)
        {
            if (!running)
            {
                BackgroundThread.Start("Mooring pump", new Rounds().Serve);
                running = true;
            }

            Arrivals.Enqueue(waiter);
            Volatile.Write(ref Wake[0], 1);
            Monitor.Pulse(Arrivals);
        }

        return waiter;
    }

    /// <summary>The waiters that the thread has taken over. No other thread touches them.</summary>
    private sealed class Rounds
    {
        private readonly Queue<Waiter> newest = new();
        private readonly Queue<Waiter> others = new();
        private readonly List<Waiter> round = [];
        private int leftInRotation;

        public void Serve()
        {
            while (TakeArrivals())
            {
                ServeRound();
            }
        }

        // This and the next have frames of their own, so that the idle thread refers to no waiter.
        [MethodImpl(MethodImplOptions.NoInlining)]
        private bool TakeArrivals()
        {
            lock (Arrivals)
            {
                bool isIdle = newest.Count + others.Count == 0;
                if (isIdle && Arrivals.Count == 0 && !Owner.Library.HasUnloaded)
                {
                    Monitor.Wait(Arrivals, IdleMilliseconds);
                }

                if (isIdle && Arrivals.Count == 0)
                {
                    return running = false;
                }

                Wake[0] = 0;
                while (Arrivals.Count > 0)
                {
                    newest.Enqueue(Arrivals.Dequeue());
                }
            }

            while (newest.Count > MostNewest)
            {
                others.Enqueue(newest.Dequeue());
            }

            return true;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        private unsafe void ServeRound()
        {
            int newestCount = newest.Count;
            while (round.Count < MostInRound && newest.Count + others.Count > 0)
            {
                round.Add((newest.Count > 0 ? newest : others).Dequeue());
            }

            ulong* operations = stackalloc ulong[MostInRound];
            byte* ready = stackalloc byte[MostInRound];
            for (int i = 0; i < round.Count; i++)
            {
                operations[i] = round[i].Operation;
            }

            bool failed;
            fixed (uint* wake = Wake)
            {
                // On a failure every waiter repeats its own call, and learns the cause from that.
                failed = NativeMethods.mooring_operations_wait(operations, ready, (uint)round.Count, Patience(round.Count - newestCount), wake) != MooringStatus.Ok;
            }

            for (int i = 0; i < round.Count; i++)
            {
                if (failed || ready[i] != 0)
                {
                    round[i].TrySetResult(true);
                }
                else if (!round[i].Task.IsCompleted)
                {
                    (i < newestCount ? newest : others).Enqueue(round[i]);
                }
            }

            round.Clear();
        }

        /// <summary>How long a round may wait, in microseconds. One that leaves waiters out waits only at the end of a rotation.</summary>
        private uint Patience(int othersInRound)
        {
            if (others.Count == 0)
            {
                return SlicedWait.LaterSlice;
            }

            if ((leftInRotation -= othersInRound) > 0)
            {
                return 0;
            }

            leftInRotation = others.Count + othersInRound;
            return MicrosecondsBetweenRotations;
        }
    }

    private sealed class Waiter(ulong operation) : TaskCompletionSource<bool>(TaskCreationOptions.RunContinuationsAsynchronously)
    {
        public ulong Operation { get; } = operation;
    }
}
