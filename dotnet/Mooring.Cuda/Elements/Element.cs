using System.Reflection;
using System.Runtime.CompilerServices;
using Mooring.Cuda.CompilerServices;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

// A .NET type as argument checks see it.
internal static class Element<T>
    where T : unmanaged
{
    // A struct is opaque here.
    private static readonly unsafe MooringElement Plain = Element.Describe(typeof(T), sizeof(T));

    public static readonly bool MayBeReordered = Plain.scalar == (ushort)MooringScalar.Opaque && typeof(T).IsAutoLayout;

    // A struct's element, as one word so that it cannot tear. Describing it may fail, which a type's initialiser must not.
    private static long described;

    public static unsafe MooringElement Value
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get
        {
            if (Plain.scalar != (ushort)MooringScalar.Opaque)
            {
                return Plain;
            }

            long word = Volatile.Read(ref described) is not 0 and var known ? known : Describe();
            return *(MooringElement*)&word;
        }
    }

    [MethodImpl(Jit.Unoptimised)]
    private static unsafe long Describe()
    {
        MooringElement element = Plain;
        if (typeof(T).GetCustomAttribute<CudaLayoutAttribute>() is { } generated)
        {
            element = generated.ToElement(sizeof(T));
        }
        else if (StructLayouts.NewArray(typeof(T), sizeof(T)) is T[] samples)
        {
            fixed (T* first = samples)
            {
                element = StructLayouts.Describe(samples, (byte*)first, sizeof(T));
            }
        }

        Volatile.Write(ref described, *(long*)&element);
        return *(long*)&element;
    }
}

internal static class Element
{
    [MethodImpl(Jit.Unoptimised)]
    public static MooringElement Describe(Type type, int size)
    {
        // By name, because netstandard2.0 has few of these.
        (MooringScalar scalar, int lanes) = ScalarOf(type) is var single and not MooringScalar.Opaque ? (single, 1) : type.FullName switch
        {
            "System.Half" => (MooringScalar.F16, 1),
            "System.Numerics.Complex" => (MooringScalar.F64, 2),
            "System.Numerics.Vector2" => (MooringScalar.F32, 2),
            "System.Numerics.Vector3" => (MooringScalar.F32, 3),
            "System.Numerics.Vector4" => (MooringScalar.F32, 4),
            _ => type.GetCustomAttribute<LanesAttribute>() is { } vector ? (ScalarOf(vector.Scalar), vector.Count) : (MooringScalar.Opaque, 1),
        };
        return new MooringElement { scalar = (ushort)scalar, lanes = (ushort)lanes, size = (uint)size };
    }

    // An enum has its underlying type's code.
    [MethodImpl(Jit.Unoptimised)]
    private static MooringScalar ScalarOf(Type type) => Type.GetTypeCode(type) switch
    {
        TypeCode.Boolean => MooringScalar.Bool,
        TypeCode.SByte => MooringScalar.I8,
        TypeCode.Byte => MooringScalar.U8,
        TypeCode.Int16 => MooringScalar.I16,
        TypeCode.UInt16 or TypeCode.Char => MooringScalar.U16,
        TypeCode.Int32 => MooringScalar.I32,
        TypeCode.UInt32 => MooringScalar.U32,
        TypeCode.Int64 => MooringScalar.I64,
        TypeCode.UInt64 => MooringScalar.U64,
        TypeCode.Single => MooringScalar.F32,
        TypeCode.Double => MooringScalar.F64,
        _ when type == typeof(IntPtr) => MooringScalar.I64,
        _ when type == typeof(UIntPtr) => MooringScalar.U64,
        _ when type == typeof(Float16) => MooringScalar.F16,
        _ when type == typeof(BFloat16) => MooringScalar.BF16,
        _ => MooringScalar.Opaque,
    };
}
