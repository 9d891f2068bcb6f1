namespace Mooring.Cuda.Algorithms;

/// <summary>
/// Where random numbers start: a sequence of Philox4x32-10, which is the same on every device, and a place in it. An
/// <see cref="int"/> or a <see cref="long"/> converts to the start of its sequence.
/// </summary>
/// <param name="value">Chooses the sequence. All 64 bits count.</param>
/// <param name="offset">How many of the sequence's elements to skip. To go on from an earlier fill, add that one's length.</param>
public readonly struct RandomSeed(long value, long offset) : IEquatable<RandomSeed>
{
    /// <summary>The start of a sequence.</summary>
    public RandomSeed(long value)
        : this(value, 0)
    {
    }

    /// <summary>Chooses the sequence.</summary>
    public long Value { get; } = value;

    /// <summary>How many of the sequence's elements are skipped.</summary>
    public long Offset { get; } = offset >= 0 ? offset : throw Refuse.Argument(nameof(offset), "0 or more", offset);

    /// <summary>The start of a sequence.</summary>
    public static implicit operator RandomSeed(long value) => new(value);

    /// <summary>Compares the values and the offsets.</summary>
    public static bool operator ==(RandomSeed left, RandomSeed right) => left.Equals(right);

    /// <summary>The opposite of <c>==</c>.</summary>
    public static bool operator !=(RandomSeed left, RandomSeed right) => !left.Equals(right);

    /// <inheritdoc/>
    public bool Equals(RandomSeed other) => (Value, Offset) == (other.Value, other.Offset);

    /// <inheritdoc/>
    public override bool Equals(object? obj) => obj is RandomSeed other && Equals(other);

    /// <inheritdoc/>
    public override int GetHashCode() => (Value, Offset).GetHashCode();

    /// <inheritdoc/>
    public override string ToString() => FormattableString.Invariant($"{Value} at {Offset}");
}
