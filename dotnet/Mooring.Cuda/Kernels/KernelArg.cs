using System.Runtime.CompilerServices;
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

    internal readonly MooringArgument Native;

    // The resource, so that it is not collected before the launch; or the bytes of a value of more than WideBytes.
    internal readonly object? Held;

    // What a value of up to WideBytes has after those in the native argument.
    private readonly Rest rest;

    internal KernelArg(CudaResource resource, MooringArgumentKind kind, ulong byteOffset = 0)
        : this(new MooringArgument { value = resource.Id, offset = byteOffset, kind = (uint)kind }, resource)
    {
    }

    // A slice, whose bounds a checking emulator holds the kernel to.
    internal KernelArg(CudaResource buffer, ulong byteOffset, uint bytes)
        : this(new MooringArgument { value = buffer.Id, offset = byteOffset, element = { size = bytes }, kind = (uint)MooringArgumentKind.Slice }, buffer)
    {
    }

    private KernelArg(ulong bits, MooringScalar scalar, uint size)
        : this(new MooringArgument { value = bits, element = { scalar = (ushort)scalar, lanes = 1, size = size }, kind = (uint)MooringArgumentKind.Value }, null)
    {
    }

    private KernelArg(MooringArgument native, object? held)
    {
        Native = native;
        Held = held;
    }

    private KernelArg(MooringElement element, WideValue value)
        : this(new MooringArgument { value = value.First, offset = value.Second, element = element, kind = (uint)MooringArgumentKind.Value }, null) =>
        rest = value.Rest;

    /// <summary>A null pointer.</summary>
    public static KernelArg Null => new(new MooringArgument { kind = (uint)MooringArgumentKind.Null }, null);

    // Whether it is a value that is too large for the native argument, and not on the heap.
    internal bool IsWide => Held is null && IsLargeValue(Native);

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
    public static KernelArg Of<T>(T value)
        where T : unmanaged
    {
        MooringElement element = Element<T>.Value;
        return Element<T>.MayBeReordered
            ? throw Require.Refusal(nameof(value), "a struct with a fixed layout", $"{typeof(T)}, whose fields .NET may reorder")
            : Holding(value, element);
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

    // The native argument. A value that does not fit in it is put in `room`, unless it is on the heap.
    internal MooringArgument Unfold(WideValue* room)
    {
        if (!IsWide)
        {
            return Native;
        }

        *room = new WideValue { First = Native.value, Second = Native.offset, Rest = rest };
        return Native with { value = (ulong)room };
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static KernelArg Holding<T>(in T value, MooringElement element)
        where T : unmanaged
    {
        if (sizeof(T) is > InlineBytes and <= WideBytes)
        {
            WideValue wide = default;
            *(T*)&wide = value;
            return new KernelArg(element, wide);
        }

        var native = new MooringArgument { element = element, kind = (uint)MooringArgumentKind.Value };
        byte[]? large = sizeof(T) > InlineBytes ? new byte[sizeof(T)] : null;
        fixed (byte* bytes = large)
        {
            *(T*)(large is null ? &native : (void*)bytes) = value;
        }

        return new KernelArg(native, large);
    }

    internal struct WideValue
    {
        public ulong First;
        public ulong Second;
        public Rest Rest;
    }

    internal struct Rest
    {
        private fixed ulong words[(WideBytes - InlineBytes) / sizeof(ulong)];
    }
}
