using System.Globalization;

namespace Mooring.Cuda;

/// <summary>CUDA's <c>half</c>: an IEEE 754 number of 16 bits. It is for storage: compute in <see cref="float"/>.</summary>
[Serializable]
public readonly struct Float16 : IEquatable<Float16>
{
    private Float16(ushort bits) => Bits = bits;

    /// <summary>The number's encoding.</summary>
    public ushort Bits { get; }

    /// <summary>Widens exactly.</summary>
    public static implicit operator float(Float16 value) => FloatBits.FromFloat16(value.Bits);

    /// <summary>Rounds to the nearest value, and to even on a tie.</summary>
    public static explicit operator Float16(float value) => new(FloatBits.ToFloat16(value));

#if NET
    /// <summary>Converts exactly.</summary>
    public static implicit operator Float16(Half value) => new(BitConverter.HalfToUInt16Bits(value));

    /// <summary>Converts exactly.</summary>
    public static explicit operator Half(Float16 value) => BitConverter.UInt16BitsToHalf(value.Bits);
#endif

    /// <summary>Compares as <see cref="float"/> does: NaN equals nothing.</summary>
    public static bool operator ==(Float16 left, Float16 right) => (float)left == (float)right;

    /// <summary>The opposite of <c>==</c>.</summary>
    public static bool operator !=(Float16 left, Float16 right) => !(left == right);

    /// <summary>The number with this encoding.</summary>
    public static Float16 FromBits(ushort bits) => new(bits);

    /// <inheritdoc/>
    public bool Equals(Float16 other) => ((float)this).Equals(other);

    /// <inheritdoc/>
    public override bool Equals(object? obj) => obj is Float16 other && Equals(other);

    /// <inheritdoc/>
    public override int GetHashCode() => FloatBits.Hash(this);

    /// <inheritdoc/>
    public override string ToString() => ((float)this).ToString(CultureInfo.InvariantCulture);
}
