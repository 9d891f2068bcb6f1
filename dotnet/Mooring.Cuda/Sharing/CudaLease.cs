using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>
/// A buffer or a stream on loan to foreign code. It stays alive, even after it is disposed or its instance closes, until
/// the lease is disposed or collected. Keep the lease for as long as the foreign code may enqueue work with it.
/// </summary>
public sealed unsafe class CudaLease : IDisposable
{
    private readonly ResourceHandle handle;
    private readonly ulong offset;

    internal CudaLease(ResourceHandle handle, ulong offset) => (this.handle, this.offset) = (handle, offset);

    /// <summary>The buffer's device address, or the stream as a <c>CUstream</c>, which is also a <c>cudaStream_t</c>.</summary>
    /// <exception cref="CudaDeviceLostException">Other code has destroyed the context, so the pointer is stale.</exception>
    public IntPtr Pointer
    {
        get
        {
            ulong value;
            Status.Check(NativeMethods.mooring_lease_value(handle.IsClosed ? throw new ObjectDisposedException(nameof(CudaLease)) : handle, &value));
            return new IntPtr((void*)(value + offset));
        }
    }

    /// <summary>Ends the loan, and returns at once. Foreign work that is already enqueued is still waited for.</summary>
    public void Dispose() => handle.Dispose();

    /// <inheritdoc/>
    public override string ToString() => $"{nameof(CudaLease)}{(handle.IsClosed ? " (disposed)" : "")}";
}
