namespace Mooring.Cuda;

/// <summary>The size of a grid in blocks, or of a block in threads. A number or a tuple converts to one.</summary>
/// <param name="x">The size along x.</param>
/// <param name="y">The size along y.</param>
/// <param name="z">The size along z.</param>
public readonly struct Dim3(int x, int y, int z) : IEquatable<Dim3>
{
    /// <summary>A size in two dimensions.</summary>
    public Dim3(int x, int y)
        : this(x, y, 1)
    {
    }

    /// <summary>A size in one dimension.</summary>
    public Dim3(int x)
        : this(x, 1, 1)
    {
    }

    /// <summary>The size along x.</summary>
    public int X { get; } = x;

    /// <summary>The size along y.</summary>
    public int Y { get; } = y;

    /// <summary>The size along z.</summary>
    public int Z { get; } = z;

    /// <summary>A size in one dimension.</summary>
    public static implicit operator Dim3(int x) => new(x);

    /// <summary>A size in two dimensions.</summary>
    public static implicit operator Dim3((int X, int Y) size) => new(size.X, size.Y);

    /// <summary>A size in three dimensions.</summary>
    public static implicit operator Dim3((int X, int Y, int Z) size) => new(size.X, size.Y, size.Z);

    /// <summary>Compares the sizes.</summary>
    public static bool operator ==(Dim3 left, Dim3 right) => left.Equals(right);

    /// <summary>The opposite of <c>==</c>.</summary>
    public static bool operator !=(Dim3 left, Dim3 right) => !left.Equals(right);

    /// <summary>The three sizes.</summary>
    public void Deconstruct(out int x, out int y, out int z) => (x, y, z) = (X, Y, Z);

    /// <inheritdoc/>
    public bool Equals(Dim3 other) => (X, Y, Z) == (other.X, other.Y, other.Z);

    /// <inheritdoc/>
    public override bool Equals(object? obj) => obj is Dim3 other && Equals(other);

    /// <inheritdoc/>
    public override int GetHashCode() => (X, Y, Z).GetHashCode();

    /// <inheritdoc/>
    public override string ToString() => $"({X}, {Y}, {Z})";
}
