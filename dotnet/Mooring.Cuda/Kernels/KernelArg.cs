using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>
/// An argument of a launch. Numbers, vectors, buffers and textures convert to one by themselves. An integer suits any numeric
/// parameter that holds its value exactly, and a floating-point number only one of its own type or a wider one.
/// </summary>
public readonly unsafe partial struct KernelArg
{
    // The largest value that lies in the native argument itself.
    internal const int InlineBytes = 16;

    // The largest value that takes no allocation: a 4 x 4 matrix.
    internal const int WideBytes = 64;

    // A value of up to WideBytes, or a resource's id and offset.
    internal readonly ValueBits Bits;

    // The resource, so that it is not collected before the launch; or the bytes of a value of more than WideBytes.
    internal readonly object? Held;

    // Each field is written and read whole. A load that spans several recent stores would have to wait for them.
    private readonly ulong element;
    private readonly MooringArgumentKind kind;
    private readonly Home home;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal KernelArg(CudaResource resource, MooringArgumentKind kind, ulong byteOffset = 0)
    {
        this = default;
        Bits.First = resource.Id;
        Bits.Second = byteOffset;
        Held = resource;
        this.kind = kind;
    }

    // With `bytes` it is a slice, whose bounds a checking emulator holds the kernel to.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal KernelArg(ulong id, ulong byteOffset, uint bytes, MooringArgumentKind kind, CudaResource? buffer)
    {
        this = default;
        Bits.First = id;
        Bits.Second = byteOffset;
        Held = buffer;
        element = (ulong)bytes << 32;
        this.kind = kind;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private KernelArg(ulong bits, MooringScalar scalar, uint size)
    {
        this = default;
        Bits.First = bits;
        element = (ushort)scalar | (1ul << 16) | ((ulong)size << 32);
        kind = MooringArgumentKind.Value;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private KernelArg(MooringElement type, Home home, byte[]? large)
    {
        this = default;
        element = *(ulong*)&type;
        kind = MooringArgumentKind.Value;
        this.home = home;
        Held = large;
    }

    // Where a value's bytes are.
    private enum Home
    {
        Inline,
        Wide,
        Heap,
    }

    /// <summary>A null pointer.</summary>
    public static KernelArg Null => new(0, 0, 0, MooringArgumentKind.Null, null);

    internal bool IsWide => home == Home.Wide;

    internal bool IsOnHeap => home == Home.Heap;

    // The native argument, which is whole only if it has no large value.
    internal MooringArgument Native
    {
        get
        {
            MooringArgument native;
            CopyTo(&native, null);
            return native;
        }
    }

    /// <summary>Passes a <c>bool</c>.</summary>
    public static implicit operator KernelArg(bool value) => new(value ? 1u : 0u, MooringScalar.Bool, 1);

    /// <summary>Passes a number.</summary>
    public static implicit operator KernelArg(sbyte value) => new((byte)value, MooringScalar.I8, 1);

    /// <summary>Passes a number.</summary>
    public static implicit operator KernelArg(byte value) => new(value, MooringScalar.U8, 1);

    /// <summary>Passes a number.</summary>
    public static implicit operator KernelArg(short value) => new((ushort)value, MooringScalar.I16, 2);

    /// <summary>Passes a number.</summary>
    public static implicit operator KernelArg(ushort value) => new(value, MooringScalar.U16, 2);

    /// <summary>Passes a number.</summary>
    public static implicit operator KernelArg(int value) => new((uint)value, MooringScalar.I32, 4);

    /// <summary>Passes a number.</summary>
    public static implicit operator KernelArg(uint value) => new(value, MooringScalar.U32, 4);

    /// <summary>Passes a number.</summary>
    public static implicit operator KernelArg(long value) => new((ulong)value, MooringScalar.I64, 8);

    /// <summary>Passes a number.</summary>
    public static implicit operator KernelArg(ulong value) => new(value, MooringScalar.U64, 8);

    /// <summary>Passes a number.</summary>
    public static implicit operator KernelArg(Float16 value) => new(value.Bits, MooringScalar.F16, 2);

    /// <summary>Passes a number.</summary>
    public static implicit operator KernelArg(BFloat16 value) => new(value.Bits, MooringScalar.BF16, 2);

    /// <summary>Passes a number.</summary>
    public static implicit operator KernelArg(float value) => new(*(uint*)&value, MooringScalar.F32, 4);

    /// <summary>Passes a number.</summary>
    public static implicit operator KernelArg(double value) => new(*(ulong*)&value, MooringScalar.F64, 8);

    /// <summary>Passes a complex number.</summary>
    public static implicit operator KernelArg(ComplexF value) => Of(value);

    /// <summary>
    /// Passes a struct, an enum or a vector by value. The launch compares a struct's fields with the parameter's. One of more
    /// than 64 bytes is copied to the heap.
    /// </summary>
    /// <exception cref="ArgumentException">.NET may reorder the type's fields, as it does a tuple's.</exception>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static KernelArg Of<T>(T value)
        where T : unmanaged
    {
        MooringElement element = Element<T>.Value;
        return Element<T>.MayBeReordered ? throw Reordered(nameof(value), typeof(T)) : Holding(value, element);
    }

    /// <summary>Passes a value's bytes as they lie in memory. Only their number is checked, and nothing is converted.</summary>
    public static KernelArg Bytes<T>(T value)
        where T : unmanaged => Holding(value, new MooringElement { lanes = 1, size = (uint)sizeof(T) });

    /// <summary>
    /// Names a buffer or texture that the kernel reaches through an address in a struct or a constant, so that it is kept
    /// alive and ordered as an argument is. It takes no parameter's place.
    /// </summary>
    public static KernelArg Uses(CudaResource resource) => new(Require.NotNull(resource), MooringArgumentKind.Uses);

    // A slice has a size too.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal static bool IsLargeValue(in MooringArgument argument) => argument.element.size > InlineBytes && argument.kind == (uint)MooringArgumentKind.Value;

    // `bits` is where Bits is pinned, or a copy of it. The address of a value on the heap is left to the caller.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal void CopyTo(MooringArgument* native, ValueBits* bits)
    {
        native->value = IsWide ? (ulong)bits : Bits.First;
        native->offset = Bits.Second;
        *(ulong*)&native->element = element;
        native->kind = (uint)kind;
    }

    private static ArgumentException Reordered(string name, Type type) =>
        Require.Refusal(name, "a struct with a fixed layout", $"{type}, whose fields .NET may reorder");

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static KernelArg Holding<T>(in T value, MooringElement element)
        where T : unmanaged
    {
        if (sizeof(T) > WideBytes)
        {
            byte[] large = new byte[sizeof(T)];
            fixed (byte* bytes = large)
            {
                *(T*)bytes = value;
            }

            return new KernelArg(element, Home.Heap, large);
        }

        var argument = new KernelArg(element, sizeof(T) > InlineBytes ? Home.Wide : Home.Inline, null);
        *(T*)&argument.Bits = value;
        return argument;
    }

    // The spare word makes an argument three whole vectors, so that the loads which copy it match the stores which cleared it.
    [StructLayout(LayoutKind.Sequential, Size = WideBytes + sizeof(ulong))]
    internal struct ValueBits
    {
        public ulong First;
        public ulong Second;
    }
}
