using System.Numerics;

namespace Mooring.Cuda;

// These are explicit, because an implicit conversion would change which of a user's overloads a call chooses.
public partial struct Float2
{
    /// <summary>The real part and the imaginary one.</summary>
    public static explicit operator Float2(ComplexF value) => new(value.Real, value.Imaginary);

    /// <summary>The number whose real part is <see cref="X"/>.</summary>
    public static explicit operator ComplexF(Float2 value) => new(value.X, value.Y);

#if NET
    /// <summary>The same lanes.</summary>
    public static explicit operator Float2(Vector2 value) => new(value.X, value.Y);

    /// <summary>The same lanes.</summary>
    public static explicit operator Vector2(Float2 value) => new(value.X, value.Y);
#endif
}

public partial struct Double2
{
    /// <summary>The real part and the imaginary one.</summary>
    public static explicit operator Double2(Complex value) => new(value.Real, value.Imaginary);

    /// <summary>The number whose real part is <see cref="X"/>.</summary>
    public static explicit operator Complex(Double2 value) => new(value.X, value.Y);
}

#if NET
public partial struct Float3
{
    /// <summary>The same lanes.</summary>
    public static explicit operator Float3(Vector3 value) => new(value.X, value.Y, value.Z);

    /// <summary>The same lanes.</summary>
    public static explicit operator Vector3(Float3 value) => new(value.X, value.Y, value.Z);
}

public partial struct Float4
{
    /// <summary>The same lanes.</summary>
    public static explicit operator Float4(Vector4 value) => new(value.X, value.Y, value.Z, value.W);

    /// <summary>The same lanes.</summary>
    public static explicit operator Vector4(Float4 value) => new(value.X, value.Y, value.Z, value.W);
}
#endif
