using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

// How every feature reaches native code. A call that uses a resource ends in Check, which also keeps the instance alive.
public sealed unsafe partial class CudaInstance
{
    /// <summary>Ends a call that does not wait: raises <see cref="DeviceLost"/> if it is due, and throws on a failure.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal void Check(MooringStatus status)
    {
        if (status != MooringStatus.Ok || *processLosses != seenProcessLosses)
        {
            Report(status);
        }
    }

    /// <summary>Makes a call that may wait.</summary>
    internal void Call(NativeCall call) => Check(SlicedWait.Run(call));

    /// <summary>Makes or resumes a call that needs memory. If that runs out, it collects abandoned resources and tries once more.</summary>
    internal void CallAllocating(NativeCall call, MooringWait begun)
    {
        MooringStatus status = SlicedWait.Resume(call, begun);
        if (status == MooringStatus.OutOfMemory)
        {
            CudaDiagnostics.Write($"{Device.Name} is out of memory, so abandoned resources are being collected.");
            GC.Collect();
            GC.WaitForPendingFinalizers();
            status = SlicedWait.Run(call);
        }

        Check(status);
    }

    /// <summary>Makes an id, as <see cref="CallAllocating"/> does.</summary>
    /// <param name="factory">The native call.</param>
    /// <param name="bytes">The memory behind the id, for the collector to know of.</param>
    internal ResourceHandle Create(NativeFactory factory, long bytes = 0)
    {
        var created = new ResourceHandle();
        CallAllocating(wait => created.Fill(factory, wait), default);
        if (bytes > 0)
        {
            created.Weigh(bytes);
        }

        return created;
    }

    /// <summary>Copies to or from an array.</summary>
    internal void Transfer<T>(T[] host, NativeTransfer transfer)
        where T : unmanaged => Call(HostMemory.Over(host, transfer));

    /// <summary>Copies to or from memory that the caller has pinned.</summary>
    internal void Transfer(void* host, long bytes, NativeTransfer transfer) => Call(wait => transfer(host, (ulong)bytes, wait));

    internal Task UploadAsync<T>(T[] source, NativeTransfer write, CancellationToken cancellation)
        where T : unmanaged => AsyncCall.Upload(this, HostMemory.Over(source, write), cancellation);

    internal Task DownloadAsync<T>(T[] destination, NativeTransfer read, CancellationToken cancellation)
        where T : unmanaged =>
        AsyncCall.Detach(this, HostMemory.Over(destination, read), HostMemory.Over(destination, NativeMethods.mooring_operation_finish), cancellation);

#if NET
    internal Task DownloadAsync<T>(Memory<T> destination, NativeTransfer read, CancellationToken cancellation)
        where T : unmanaged =>
        AsyncCall.Detach(this, HostMemory.Over<T>(destination, read), HostMemory.Over<T>(destination, NativeMethods.mooring_operation_finish), cancellation);
#endif

    internal T[] DownloadArray<T>(long length, NativeTransfer read)
        where T : unmanaged
    {
        T[] values = HostMemory.NewArray<T>(length);
        Transfer(values, read);
        return values;
    }

    internal Task<T[]> DownloadArrayAsync<T>(long length, NativeTransfer read, CancellationToken cancellation)
        where T : unmanaged
    {
        T[] values = HostMemory.NewArray<T>(length);
        return AsyncCall.Then(DownloadAsync(values, read, cancellation), values);
    }

    /// <summary>Awaits a native synchronisation.</summary>
    internal Task AwaitCall(NativeCall synchronize, CancellationToken cancellation) =>
        AsyncCall.Detach(this, synchronize, static wait => NativeMethods.mooring_operation_finish(null, 0, wait), cancellation);

    private void Report(MooringStatus status)
    {
        // First, because a handler's own calls replace this thread's last failure.
        Exception? failure = status == MooringStatus.Ok ? null : Status.ToException(status);
        NoticeLoss();
        if (failure is not null)
        {
            throw failure;
        }
    }
}
