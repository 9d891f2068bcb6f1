using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Lifetime;

/// <summary>A native call whose slices run when the pump says that they will get further.</summary>
internal sealed class AsyncCall
{
    // About what a trip through the pump and the thread pool costs.
    private const uint Brief = 20;

    // Native code polls without sleeping for this long, whichever thread waits.
    private const uint Short = 1000;

    private static int pollingCalls;

    private MooringWait wait;

    /// <summary>A call that takes its place among the stream's work before this returns. An upload has read its source by then.</summary>
    /// <param name="begin">The first slices.</param>
    /// <param name="resume">The slices after that.</param>
    /// <param name="check">Gets the final status, on the thread that made the last slice.</param>
    /// <param name="cancellation">Gives the call up.</param>
    public static Task Start(NativeCall begin, NativeCall resume, Action<MooringStatus> check, CancellationToken cancellation) =>
        new AsyncCall { wait = { flags = NativeMethods.MOORING_WAIT_DETACH } }.Run(begin, resume, check, cancellation);

    /// <summary>A call that needs memory and has no place on a stream. If memory runs out, it collects abandoned resources and tries again.</summary>
    public static async Task<T> Allocating<T>(NativeCall call, string device, Action<MooringStatus> check, Func<T> result, CancellationToken cancellation)
    {
        var collector = new Collector();
        bool repeats = false;
        void Check(MooringStatus status) => check((repeats = status == MooringStatus.OutOfMemory && collector.MayHelp) ? MooringStatus.Ok : status);

        await new AsyncCall().Run(call, call, Check, cancellation).ConfigureAwait(false);
        while (repeats)
        {
            await Task.Factory.StartNew(() => collector.Collect(device), cancellation, TaskCreationOptions.LongRunning, TaskScheduler.Default).ConfigureAwait(false);
            await new AsyncCall().Run(call, call, Check, cancellation).ConfigureAwait(false);
        }

        return result();
    }

    public static async Task<T> Then<T>(Task call, T result)
    {
        await call.ConfigureAwait(false);
        return result;
    }

    private async Task Run(NativeCall begin, NativeCall resume, Action<MooringStatus> check, CancellationToken cancellation)
    {
        try
        {
            cancellation.ThrowIfCancellationRequested();
            MooringStatus status = Slice(begin, Brief);

            // Until a transfer has its place among the stream's work, later work could overtake it. So this blocks.
            while (status == MooringStatus.Pending && wait.flags == NativeMethods.MOORING_WAIT_DETACH)
            {
                cancellation.ThrowIfCancellationRequested();
                SlicedWait.Pause(ref wait);
                status = Slice(begin, SlicedWait.LaterSlice);
            }

            // One call at a time polls on a pool thread, and so goes on without waking another when the work is short.
            if (status == MooringStatus.Pending && Interlocked.CompareExchange(ref pollingCalls, 1, 0) == 0)
            {
                try
                {
                    await default(PoolThread);
                    cancellation.ThrowIfCancellationRequested();
                    status = Slice(resume, Short);
                }
                finally
                {
                    Volatile.Write(ref pollingCalls, 0);
                }
            }

            while (status == MooringStatus.Pending)
            {
                TaskCompletionSource<bool> ready = Pump.Watch(wait.operation);
                using (cancellation.Register(static source => ((TaskCompletionSource<bool>)source!).TrySetResult(false), ready))
                {
                    await ready.Task.ConfigureAwait(false);
                }

                cancellation.ThrowIfCancellationRequested();
                status = Slice(resume, SlicedWait.LaterSlice);
            }

            check(status);
        }
        finally
        {
            SlicedWait.GiveUp(ref wait);
        }
    }

    private unsafe MooringStatus Slice(NativeCall call, uint microseconds)
    {
        wait.microseconds = microseconds;
        fixed (MooringWait* pinned = &wait)
        {
            return call(pinned);
        }
    }

    /// <summary>Unlike <see cref="Task.Yield"/>, this leaves the caller's synchronisation context.</summary>
    [SuppressMessage("Performance", "CA1822", Justification = "The compiler wants instance members.")]
    private readonly struct PoolThread : INotifyCompletion
    {
        public bool IsCompleted => false;

        public PoolThread GetAwaiter() => this;

        public void OnCompleted(Action continuation) => ThreadPool.QueueUserWorkItem(static action => ((Action)action!)(), continuation);

        public void GetResult()
        {
        }
    }
}
