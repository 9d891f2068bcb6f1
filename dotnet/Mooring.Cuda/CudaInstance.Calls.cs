using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

// How every feature reaches native code. A call that uses a resource ends in Check, which also keeps the instance alive.
public sealed unsafe partial class CudaInstance
{
    // Ends a call that does not wait: raises DeviceLost and Faulted if they are due, and throws on a failure.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal void Check(MooringStatus status)
    {
        if (status != MooringStatus.Ok || *processIncidents != seenProcessIncidents)
        {
            Report(status);
        }
    }

    // Makes a call that may wait.
    internal void Call(NativeCall call) => Check(SlicedWait.Run(call));

    // Makes or resumes a call that needs memory. If that runs out, it collects abandoned resources and tries again.
    internal void CallAllocating(NativeCall call, MooringWait begun)
    {
        var collector = new Collector();
        MooringStatus status = SlicedWait.Resume(call, begun);
        Check(status == MooringStatus.OutOfMemory ? CollectAndRepeat(call, collector) : status);
    }

    // Makes an id, as CallAllocating does.
    [MethodImpl(MethodImplOptions.NoInlining)]
    internal ResourceHandle Create(NativeFactory factory)
    {
        var created = new ResourceHandle();
        MemoryPressure.Update();
        CallAllocating(wait => created.Fill(factory, wait), default);
        MemoryPressure.Update();
        return created;
    }

    // Starts a call that takes its place among the stream's work before this returns.
    internal Task CallAsync(NativeCall begin, NativeCall resume, CancellationToken cancellation) => AsyncCall.Start(begin, resume, Check, cancellation);

    // Awaits a native synchronisation.
    internal Task CallAsync(NativeCall synchronize, CancellationToken cancellation) =>
        CallAsync(synchronize, static wait => NativeMethods.mooring_operation_finish(null, 0, wait), cancellation);

    // CallAllocating, while no thread waits for it.
    internal Task<TResult> CallAllocatingAsync<TResult>(NativeCall call, Func<TResult> result, CancellationToken cancellation) =>
        AsyncCall.Allocating(call, Device.Name, Check, result, cancellation);

    // Makes an id as Create does, while no thread waits for it.
    private Task<TResult> CreateAsync<TResult>(NativeFactory factory, Func<ResourceHandle, TResult> wrap, CancellationToken cancellation)
    {
        var created = new ResourceHandle();
        return CallAllocatingAsync(wait => created.Fill(factory, wait), () => wrap(created), cancellation);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private MooringStatus CollectAndRepeat(NativeCall call, Collector collector)
    {
        MooringStatus status = MooringStatus.OutOfMemory;
        while (status == MooringStatus.OutOfMemory && collector.MayHelp)
        {
            collector.Collect(Device.Name);
            status = SlicedWait.Run(call);
        }

        return status;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void Report(MooringStatus status)
    {
        // First, because a handler's own calls replace this thread's last failure.
        Exception? failure = status == MooringStatus.Ok ? null : Status.ToException(status);
        NoticeIncidents(status);
        if (failure is not null)
        {
            throw failure;
        }
    }
}
