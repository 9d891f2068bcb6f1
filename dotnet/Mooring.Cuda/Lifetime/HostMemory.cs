using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Lifetime;

/// <summary>The caller's side of a transfer.</summary>
internal static unsafe class HostMemory
{
    public const string NotAnAddress = "A number is not an address. Pass an array or an IntPtr. For a part of a buffer or a view, use Slice.";

    private const int LongestArray = 0x7FEF_FFFF;

    // Windows and Linux keep the memory below this unmapped.
    private const long LowestAddress = 64 << 10;

    /// <summary>An array for a download to fill.</summary>
    public static T[] NewArray<T>(long length)
        where T : unmanaged =>
#if NET
        GC.AllocateUninitializedArray<T>(ArrayLength(length));
#else
        new T[ArrayLength(length)];
#endif

    public static int ArrayLength(long length) =>
        length <= LongestArray ? (int)length : throw TooLong(length);

    /// <summary>Requires the other side of a copy to have <paramref name="expected"/> elements.</summary>
    public static void RequireLength(long expected, long got, string name)
    {
        if (expected != got)
        {
            throw WrongLength(expected, got, name);
        }
    }

    public static T[] RequireLength<T>(long expected, T[] array, [CallerArgumentExpression(nameof(array))] string name = "")
    {
        RequireLength(expected, Require.NotNull(array, name).Length, name);
        return array;
    }

    /// <summary>Refuses an address that no memory can have, unless the memory is empty. It has <paramref name="before"/> bytes below the address.</summary>
    public static IntPtr RequireAddress(IntPtr address, long length, long before = 0, [CallerArgumentExpression(nameof(address))] string name = "") =>
        length <= 0 || (long)address >= LowestAddress + before ? address
        : address == IntPtr.Zero ? throw new ArgumentNullException(name)
        : throw Require.OutOfRange(name, $"an address of at least {LowestAddress + before}{(before > 0 ? $", as {before} bytes lie before the first row" : "")}", address);

    /// <summary>Binds a transfer to an array, which is pinned only while a slice runs.</summary>
    public static NativeCall Over<T>(T[] array, NativeTransfer transfer)
        where T : unmanaged => wait =>
    {
        fixed (T* host = array)
        {
            return transfer(host, (ulong)array.Length * (ulong)sizeof(T), wait);
        }
    };

    /// <summary><see cref="Over{T}(T[], NativeTransfer)"/> for an array of two or three dimensions.</summary>
    public static NativeCall OverRectangular<T>(Array array, NativeTransfer transfer)
        where T : unmanaged => wait =>
    {
        fixed (T* host = &FirstOf<T>(array))
        {
            return transfer(host, (ulong)array.LongLength * (ulong)sizeof(T), wait);
        }
    };

    /// <summary>The first element of an array of two or three dimensions, whose indices need not start at 0. An empty one has a stand-in.</summary>
    public static ref T FirstOf<T>(Array array)
        where T : unmanaged
    {
        if (array.LongLength == 0)
        {
            return ref (new T[1])[0];
        }

        (int first, int second) = (array.GetLowerBound(0), array.GetLowerBound(1));
        return ref array.Rank == 2 ? ref ((T[,])array)[first, second] : ref ((T[,,])array)[first, second, array.GetLowerBound(2)];
    }

    public static (int Width, int Height, int Depth) SizeOf(Array array) =>
        (array.GetLength(array.Rank - 1), array.GetLength(array.Rank - 2), array.Rank == 2 ? 1 : array.GetLength(0));

#if NET
    /// <inheritdoc cref="Over{T}(T[], NativeTransfer)"/>
    public static NativeCall Over<T>(ReadOnlyMemory<T> memory, NativeTransfer transfer)
        where T : unmanaged => wait =>
    {
        fixed (T* host = memory.Span)
        {
            return transfer(host, (ulong)memory.Length * (ulong)sizeof(T), wait);
        }
    };
#endif

    private static InvalidOperationException TooLong(long length) => new($"{length} elements don't fit one array or span. Take a slice at a time.");

    private static ArgumentException WrongLength(long expected, long got, string name) => Require.Refusal(name, $"{expected} elements", got);
}
