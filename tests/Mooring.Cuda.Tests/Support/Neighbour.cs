using System.Runtime.InteropServices;
using System.Text;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Tests;

/// <summary>Another library in the process: it calls the driver and cuBLAS directly, on the GPU or the emulator, as the suite does.</summary>
public static unsafe class Neighbour
{
    /// <summary>The ordinal of the suite's device.</summary>
    public static int Device { get; } = int.TryParse(Environment.GetEnvironmentVariable("MOORING_DEVICE")?.Split(':').Last(), out int ordinal) ? ordinal : 0;

    /// <summary>This thread's current context, or zero.</summary>
    public static long CurrentContext => Get("cuCtxGetCurrent");

    public static bool PrimaryContextIsAlive
    {
        get
        {
            int flags, active;
            Call("cuDevicePrimaryCtxGetState", Device, (long)&flags, (long)&active);
            return active != 0;
        }
    }

    /// <summary>Calls a driver or cuBLAS function whose parameters are all integers or pointers, and fails unless it succeeds.</summary>
    public static void Call(string function, params long[] arguments)
    {
        Assert.Equal(0, Invoke("cuInit", [0]));
        int code = Invoke(function, arguments);
        Assert.True(code == 0, $"{function} returned {code}");
    }

    /// <summary>Calls a function whose first parameter is its output, and gives that.</summary>
    public static long Get(string function, params long[] arguments)
    {
        long output = 0;
        Call(function, [(long)&output, .. arguments]);
        return output;
    }

    /// <summary>Takes a reference to the primary context, and makes it current until the result is disposed.</summary>
    public static IDisposable UsePrimaryContext()
    {
        Call("cuCtxPushCurrent_v2", Get("cuDevicePrimaryCtxRetain", Device));
        return new Scope(() =>
        {
            Get("cuCtxPopCurrent_v2");
            Call("cuDevicePrimaryCtxRelease_v2", Device);
        });
    }

    /// <summary>Creates a context, which is current until the result is disposed.</summary>
    public static IDisposable UseOwnContext()
    {
        long context = Get("cuCtxCreate_v2", 0, Device);
        return new Scope(() => Call("cuCtxDestroy_v2", context));
    }

    /// <summary>Releases references that it never took, until the primary context is gone. For an isolated test.</summary>
    public static void DestroyPrimaryContext()
    {
        while (PrimaryContextIsAlive)
        {
            Call("cuDevicePrimaryCtxRelease_v2", Device);
        }
    }

    /// <summary>The device's free memory, as its driver counts it.</summary>
    public static long FreeMemory()
    {
        using IDisposable context = UsePrimaryContext();
        long total;
        return Get("cuMemGetInfo_v2", (long)&total);
    }

    /// <summary>Copies values to new memory of the current context, and gives its address.</summary>
    public static long Upload<T>(T[] values)
        where T : unmanaged
    {
        long address = Get("cuMemAlloc_v2", values.Length * sizeof(T));
        fixed (T* source = values)
        {
            Call("cuMemcpyHtoDAsync_v2", address, (long)source, values.Length * sizeof(T), 0);
            Call("cuStreamSynchronize", 0);
        }

        return address;
    }

    public static T[] Download<T>(long address, int count)
        where T : unmanaged
    {
        var values = new T[count];
        fixed (T* destination = values)
        {
            Call("cuMemcpyDtoHAsync_v2", (long)destination, address, count * sizeof(T), 0);
            Call("cuStreamSynchronize", 0);
        }

        return values;
    }

    /// <summary>Computes <c>c = a·b</c> for square row-major floats, on the default stream.</summary>
    public static void Multiply(long blas, long a, long b, long c, int side)
    {
        const int Plain = 0, Float = 0, FloatArithmetic = 68, AnyAlgorithm = -1;
        float one = 1, zero = 0;
        Call("cublasGemmEx_64", blas, Plain, Plain, side, side, side, (long)&one, b, Float, side, a, Float, side, (long)&zero, c, Float, side, FloatArithmetic, AnyAlgorithm);
    }

    // In both 64-bit calling conventions each such argument has a slot of its own, and the caller removes them,
    // so one signature serves every function.
    private static int Invoke(string function, long[] arguments)
    {
        NativeLoader.EnsureLoaded();
        int failed = mooring_testing_entry(TestHost.OnEmulator ? 1u : 0u, Encoding.UTF8.GetBytes(function + "\0"), out IntPtr entry);
        Assert.True(failed == 0, $"{function} is not in a table, or its library is missing");
        long[] a = new long[19];
        arguments.CopyTo(a, 0);
        return ((delegate* unmanaged[Cdecl]<long, long, long, long, long, long, long, long, long, long, long, long, long, long, long, long, long, long, long, int>)entry)(
            a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14], a[15], a[16], a[17], a[18]);
    }

    [DllImport("mooring", ExactSpelling = true)]
    private static extern int mooring_testing_entry(uint emulated, byte[] name, out IntPtr entry);

    private sealed class Scope(Action end) : IDisposable
    {
        public void Dispose() => end();
    }
}
