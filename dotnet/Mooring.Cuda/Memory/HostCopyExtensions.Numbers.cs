using System.ComponentModel;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

// C# converts an int to an IntPtr by itself. These take such a call first, and make it an error.
public static partial class HostCopyExtensions
{
    /// <summary>Does not compile: a number is not an address.</summary>
    [Obsolete(HostMemory.NotAnAddress, error: true)]
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static DeviceBuffer<T> Upload<T>(this CudaInstance instance, int values, long length, CudaStream? stream = null)
        where T : unmanaged => throw new NotSupportedException(HostMemory.NotAnAddress);

    /// <summary>Does not compile: a number is not an address.</summary>
    [Obsolete(HostMemory.NotAnAddress, error: true)]
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static Texture<T> CreateTexture<T>(
        this CudaInstance instance, int texels, long length, TextureShape shape, TextureOptions? options = null, CudaStream? stream = null)
        where T : unmanaged => throw new NotSupportedException(HostMemory.NotAnAddress);

    /// <summary>Does not compile: a number is not an address.</summary>
    [Obsolete(HostMemory.NotAnAddress, error: true)]
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static void CopyFrom<T>(this DeviceMemory<T> memory, int source, long length, CudaStream? stream = null)
        where T : unmanaged => throw new NotSupportedException(HostMemory.NotAnAddress);

    /// <summary>Does not compile: a number is not an address.</summary>
    [Obsolete(HostMemory.NotAnAddress, error: true)]
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static void CopyTo<T>(this DeviceMemory<T> memory, int destination, long length, CudaStream? stream = null)
        where T : unmanaged => throw new NotSupportedException(HostMemory.NotAnAddress);
}
