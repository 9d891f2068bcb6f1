namespace Mooring.Cuda;

/// <summary>The sizes of the signals in a Fourier transform. Elements along the width are adjacent, and there are no gaps.</summary>
/// <remarks>For a real transform these are the real side's sizes. Its complex side is <see cref="Width"/> / 2 + 1 wide.</remarks>
public readonly struct FftShape : IEquatable<FftShape>
{
    private FftShape(long width, long height, long depth, long count)
    {
        Width = Require.NotNegative(width);
        Height = Require.NotNegative(height);
        Depth = Require.NotNegative(depth);
        BatchCount = Require.NotNegative(count);
    }

    /// <summary>The number of elements in a row.</summary>
    public long Width { get; }

    /// <summary>The number of rows in a plane.</summary>
    public long Height { get; }

    /// <summary>The number of planes.</summary>
    public long Depth { get; }

    /// <summary>The number of signals.</summary>
    public long BatchCount { get; }

    /// <summary>Compares the sizes and the numbers of signals.</summary>
    public static bool operator ==(FftShape left, FftShape right) => left.Equals(right);

    /// <summary>The opposite of <c>==</c>.</summary>
    public static bool operator !=(FftShape left, FftShape right) => !left.Equals(right);

    /// <summary>One signal of one dimension.</summary>
    public static FftShape Of1D(long width) => new(width, 1, 1, 1);

    /// <summary>One signal of two dimensions.</summary>
    public static FftShape Of2D(long width, long height) => new(width, height, 1, 1);

    /// <summary>One signal of three dimensions.</summary>
    public static FftShape Of3D(long width, long height, long depth) => new(width, height, depth, 1);

    /// <summary><paramref name="count"/> signals of this shape, each directly after the last.</summary>
    public FftShape Batched(long count) => new(Width, Height, Depth, count);

    /// <inheritdoc/>
    public bool Equals(FftShape other) => (Width, Height, Depth, BatchCount) == (other.Width, other.Height, other.Depth, other.BatchCount);

    /// <inheritdoc/>
    public override bool Equals(object? obj) => obj is FftShape other && Equals(other);

    /// <inheritdoc/>
    public override int GetHashCode() => (Width, Height, Depth, BatchCount).GetHashCode();

    /// <inheritdoc/>
    public override string ToString() => FormattableString.Invariant($"{BatchCount} of {Width} x {Height} x {Depth}");
}
