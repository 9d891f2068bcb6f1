using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Mooring.Cuda.Lifetime;

/// <summary>
/// Runs errands that the host's code can block, in order and on one other thread, so that the caller's wait has a limit.
/// An errand that outlasts the wait still runs. It must not throw.
/// </summary>
internal sealed class Courier(string name)
{
    private const int MostErrands = 10_000;

    // The first is the one that is running.
    private readonly Queue<Action> errands = new();
    private long finished;

    /// <summary>The errands that have not ended.</summary>
    public int Unfinished
    {
        get
        {
            lock (errands)
            {
                return errands.Count;
            }
        }
    }

    /// <summary>Queues an errand and waits for it. Gives false, having done neither, if the queue is full or no thread can start.</summary>
    public bool Run(Action errand, int milliseconds)
    {
        lock (errands)
        {
            if (errands.Count == MostErrands || (errands.Count == 0 && BackgroundThread.TryStart(name, Serve) is null))
            {
                return false;
            }

            errands.Enqueue(errand);
            long turn = finished + errands.Count;
            var clock = Stopwatch.StartNew();
            while (finished < turn && milliseconds - clock.ElapsedMilliseconds is > 0 and long left)
            {
                Monitor.Wait(errands, (int)left);
            }

            return true;
        }
    }

    private void Serve()
    {
        while (ServeOnce())
        {
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private bool ServeOnce()
    {
        Action errand;
        lock (errands)
        {
            if (errands.Count == 0)
            {
                // The caller was aborted just after it had started this thread.
                return false;
            }

            errand = errands.Peek();
        }

        errand();
        lock (errands)
        {
            errands.Dequeue();
            finished++;
            Monitor.PulseAll(errands);
            return errands.Count > 0;
        }
    }
}
