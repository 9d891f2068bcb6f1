using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

public sealed unsafe partial class DeviceBuffer<T>
{
    /// <summary>
    /// Lends the memory to foreign code. The stream follows the buffer's earlier uses, and Mooring's later uses, on any
    /// stream, follow the foreign work on it.
    /// </summary>
    /// <param name="stream">The stream that the foreign code uses, or null for both the instance's own and CUDA's default stream.</param>
    public CudaLease Lend(CudaStream? stream = null) =>
        new(Instance.Create((id, _) => NativeMethods.mooring_buffer_lend(Handle, stream?.Handle, id)), ByteOffset);
}
