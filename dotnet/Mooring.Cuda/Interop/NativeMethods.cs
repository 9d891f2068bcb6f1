using System.Runtime.InteropServices;

namespace Mooring.Cuda.Interop;

/// <summary>One slice of a native call. It is repeated with the same <paramref name="wait"/> while it gives <c>Pending</c>.</summary>
internal unsafe delegate MooringStatus NativeCall(MooringWait* wait);

/// <summary>A <see cref="NativeCall"/> that makes an id.</summary>
internal unsafe delegate MooringStatus NativeFactory(ulong* id, MooringWait* wait);

/// <summary>A <see cref="NativeCall"/> that reads or writes host memory, which is pinned for that slice only.</summary>
internal unsafe delegate MooringStatus NativeTransfer(void* host, ulong bytes, MooringWait* wait);

internal static partial class NativeMethods
{
    // For an id that no handle owns.
    [DllImport(__DllName, CallingConvention = CallingConvention.Cdecl, ExactSpelling = true)]
    internal static extern MooringStatus mooring_release(ulong id);

    [DllImport(__DllName, CallingConvention = CallingConvention.Cdecl, ExactSpelling = true)]
    internal static extern MooringStatus mooring_abandon(ulong id);
}
