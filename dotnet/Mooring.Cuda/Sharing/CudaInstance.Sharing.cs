using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

public sealed unsafe partial class CudaInstance
{
    /// <summary>Lends the instance's own stream to foreign code. Waits on it cover that code's work too.</summary>
    public CudaLease LendStream() => Lend(null);

    /// <summary>
    /// Uses foreign device memory as a buffer. Mooring never frees it, so its owner must keep it until the work on it has
    /// ended. Its first use follows what is on CUDA's default stream now.
    /// </summary>
    /// <param name="address">An address in an allocation of this instance's context.</param>
    /// <param name="length">The number of elements, which must fit the allocation.</param>
    public DeviceBuffer<T> BorrowBuffer<T>(IntPtr address, long length)
        where T : unmanaged
    {
        ulong count = (ulong)Require.NotNegative(length);
        return new(this, Create((id, _) => NativeMethods.mooring_buffer_borrow(Handle, (ulong)(long)address, Element<T>.Value, count, id)), length);
    }

    /// <summary>
    /// Uses a foreign stream. Mooring never destroys it. Its owner may, once the result and every lease that names it are disposed.
    /// </summary>
    /// <param name="stream">A <c>CUstream</c> or <c>cudaStream_t</c> of this instance's context, or zero for CUDA's default stream.</param>
    public CudaStream BorrowStream(IntPtr stream) => new(this, Create((id, _) => NativeMethods.mooring_stream_borrow(Handle, (ulong)(long)stream, id)));

    /// <summary>Runs foreign CUDA code on this thread with the instance's context current, then restores the thread's own.</summary>
    /// <param name="action">Synchronous code: what follows an <c>await</c> in it has no context.</param>
    public void RunInContext(Action action)
    {
        Require.NotNull(action);
        MooringStatus pushed = MooringStatus.Internal;
        try
        {
            try
            {
            }
            finally
            {
                // No abort can come between the push and its record here.
                pushed = NativeMethods.mooring_context_push(Handle);
            }

            Check(pushed);
            action();
        }
        finally
        {
            if (pushed == MooringStatus.Ok)
            {
                // This fails only if the action took the context off the stack itself.
                _ = NativeMethods.mooring_context_pop();
            }
        }
    }

    /// <inheritdoc cref="RunInContext(Action)"/>
    public TResult RunInContext<TResult>(Func<TResult> action)
    {
        Require.NotNull(action);
        TResult result = default!;
        RunInContext(() => { result = action(); });
        return result;
    }

    internal CudaLease Lend(CudaStream? stream) => new(Create((id, _) => NativeMethods.mooring_stream_lend(Handle, stream?.Handle, id)), 0);
}
