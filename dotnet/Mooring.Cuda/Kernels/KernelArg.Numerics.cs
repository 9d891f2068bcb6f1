using System.Numerics;

namespace Mooring.Cuda;

// .NET's own numbers. Of these, netstandard2.0 has only Complex.
public readonly partial struct KernelArg
{
    /// <summary>Passes a <c>cuDoubleComplex</c> or a <c>double2</c>.</summary>
    public static implicit operator KernelArg(Complex value) => Of(value);

#if NET
    /// <summary>Passes a number.</summary>
    public static implicit operator KernelArg(Half value) => (Float16)value;

    /// <summary>Passes a <c>float2</c>.</summary>
    public static implicit operator KernelArg(Vector2 value) => Of(value);

    /// <summary>Passes a <c>float3</c>.</summary>
    public static implicit operator KernelArg(Vector3 value) => Of(value);

    /// <summary>Passes a <c>float4</c>.</summary>
    public static implicit operator KernelArg(Vector4 value) => Of(value);

    /// <summary>Passes a <c>float4</c>, or a struct of four floats.</summary>
    public static implicit operator KernelArg(Quaternion value) => Of(value);

    /// <summary>Passes a struct of six floats, row after row.</summary>
    public static implicit operator KernelArg(Matrix3x2 value) => Of(value);

    /// <summary>Passes a struct of sixteen floats, row after row.</summary>
    public static implicit operator KernelArg(Matrix4x4 value) => Of(value);
#endif
}
