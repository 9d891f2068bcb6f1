using System.Numerics;
using System.Runtime.InteropServices;

namespace Mooring.Cuda;

/// <summary>CUDA's <c>cuFloatComplex</c>. Its double-precision counterpart is <see cref="Complex"/>.</summary>
/// <param name="real">The real part.</param>
/// <param name="imaginary">The imaginary part.</param>
[Serializable]
[StructLayout(LayoutKind.Explicit)]
[Lanes(typeof(float), 2)]
public readonly struct ComplexF(float real, float imaginary) : IEquatable<ComplexF>
{
    // Aligns the struct to 8 bytes inside others, as CUDA does.
    [FieldOffset(0)]
    [NonSerialized]
    private readonly long alignment;

    /// <summary>The real part.</summary>
    [field: FieldOffset(0)]
    public float Real { get; } = real;

    /// <summary>The imaginary part.</summary>
    [field: FieldOffset(4)]
    public float Imaginary { get; } = imaginary;

    /// <summary>The distance from zero.</summary>
    public float Magnitude => (float)((Complex)this).Magnitude;

    /// <summary>The angle in radians, from -π to π.</summary>
    public float Phase => (float)Math.Atan2(Imaginary, Real);

    /// <summary>The number with this real part and no imaginary one.</summary>
    public static implicit operator ComplexF(float real) => new(real, 0);

    /// <summary>Widens exactly.</summary>
    public static implicit operator Complex(ComplexF value) => new(value.Real, value.Imaginary);

    /// <summary>Rounds both parts.</summary>
    public static explicit operator ComplexF(Complex value) => new((float)value.Real, (float)value.Imaginary);

    /// <summary>Negates both parts.</summary>
    public static ComplexF operator -(ComplexF value) => new(-value.Real, -value.Imaginary);

    /// <summary>Adds.</summary>
    public static ComplexF operator +(ComplexF left, ComplexF right) => new(left.Real + right.Real, left.Imaginary + right.Imaginary);

    /// <summary>Subtracts.</summary>
    public static ComplexF operator -(ComplexF left, ComplexF right) => new(left.Real - right.Real, left.Imaginary - right.Imaginary);

    /// <summary>Multiplies in double precision, so that nothing overflows on the way, and rounds.</summary>
    public static ComplexF operator *(ComplexF left, ComplexF right) => (ComplexF)((Complex)left * (Complex)right);

    /// <summary>Scales both parts.</summary>
    public static ComplexF operator *(ComplexF left, float right) => new(left.Real * right, left.Imaginary * right);

    /// <summary>Scales both parts.</summary>
    public static ComplexF operator *(float left, ComplexF right) => right * left;

    /// <summary>Divides in double precision, so that nothing overflows on the way, and rounds.</summary>
    public static ComplexF operator /(ComplexF left, ComplexF right) => (ComplexF)((Complex)left / (Complex)right);

    /// <summary>Divides both parts.</summary>
    public static ComplexF operator /(ComplexF left, float right) => new(left.Real / right, left.Imaginary / right);

    /// <summary>Compares both parts as <see cref="float"/> does.</summary>
    public static bool operator ==(ComplexF left, ComplexF right) => left.Real == right.Real && left.Imaginary == right.Imaginary;

    /// <summary>The opposite of <c>==</c>.</summary>
    public static bool operator !=(ComplexF left, ComplexF right) => !(left == right);

    /// <summary>The number with the opposite imaginary part.</summary>
    public static ComplexF Conjugate(ComplexF value) => new(value.Real, -value.Imaginary);

    /// <inheritdoc/>
    public bool Equals(ComplexF other) => Real.Equals(other.Real) && Imaginary.Equals(other.Imaginary);

    /// <inheritdoc/>
    public override bool Equals(object? obj) => obj is ComplexF other && Equals(other);

    /// <inheritdoc/>
    public override int GetHashCode() => unchecked((FloatBits.Hash(Real) * 31) + FloatBits.Hash(Imaginary));

    /// <inheritdoc/>
    public override string ToString() => FormattableString.Invariant($"({Real}, {Imaginary})");
}
