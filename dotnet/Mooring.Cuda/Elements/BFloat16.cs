using System.Globalization;

namespace Mooring.Cuda;

/// <summary>CUDA's <c>__nv_bfloat16</c>: the upper half of a <see cref="float"/>. It is for storage: compute in <see cref="float"/>.</summary>
[Serializable]
public readonly struct BFloat16 : IEquatable<BFloat16>
{
    private BFloat16(ushort bits) => Bits = bits;

    /// <summary>The number's encoding.</summary>
    public ushort Bits { get; }

    /// <summary>Widens exactly.</summary>
    public static implicit operator float(BFloat16 value) => FloatBits.FromBFloat16(value.Bits);

    /// <summary>Rounds to the nearest value, and to even on a tie.</summary>
    public static explicit operator BFloat16(float value) => new(FloatBits.ToBFloat16(value));

    /// <summary>Compares as <see cref="float"/> does: NaN equals nothing.</summary>
    public static bool operator ==(BFloat16 left, BFloat16 right) => (float)left == (float)right;

    /// <summary>The opposite of <c>==</c>.</summary>
    public static bool operator !=(BFloat16 left, BFloat16 right) => !(left == right);

    /// <summary>The number with this encoding.</summary>
    public static BFloat16 FromBits(ushort bits) => new(bits);

    /// <inheritdoc/>
    public bool Equals(BFloat16 other) => ((float)this).Equals(other);

    /// <inheritdoc/>
    public override bool Equals(object? obj) => obj is BFloat16 other && Equals(other);

    /// <inheritdoc/>
    public override int GetHashCode() => FloatBits.Hash(this);

    /// <inheritdoc/>
    public override string ToString() => ((float)this).ToString(CultureInfo.InvariantCulture);
}
