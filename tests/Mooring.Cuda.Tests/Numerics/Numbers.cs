using System.Numerics;

namespace Mooring.Cuda.Tests;

/// <summary>Converts an element type to and from the double-precision complex numbers that references compute in.</summary>
internal static class Numbers<T>
    where T : unmanaged
{
    public static readonly bool IsComplex = default(T) is ComplexF or Complex;

    /// <summary>The spacing of the type's numbers just above 1.</summary>
    public static readonly double Epsilon = Math.Pow(2, default(T) switch { double or Complex => -52, Float16 => -10, BFloat16 => -7, _ => -23 });

    public static T Narrow(Complex value) => (T)(default(T) switch
    {
        float => (object)(float)value.Real,
        double => value.Real,
        ComplexF => (ComplexF)value,
        Float16 => (Float16)(float)value.Real,
        BFloat16 => (BFloat16)(float)value.Real,
        _ => value,
    });

    public static Complex Widen(T value) => value switch
    {
        float real => (Complex)real,
        double real => (Complex)real,
        ComplexF complex => (Complex)complex,
        Float16 half => (Complex)(float)half,
        BFloat16 half => (Complex)(float)half,
        _ => (Complex)(object)value,
    };

    /// <summary>A value of the type whose parts are between -1 and 1.</summary>
    public static Complex Draw(Random random) =>
        Widen(Narrow(new Complex((2 * random.NextDouble()) - 1, (2 * random.NextDouble()) - 1)));

    /// <summary>Requires a result to be within the rounding error of <paramref name="terms"/> operations on numbers near 1.</summary>
    public static void Near(Complex expected, Complex actual, double terms, string where = "result")
    {
        if (!((expected - actual).Magnitude <= 4 * Epsilon * (terms + expected.Magnitude)))
        {
            Assert.Fail($"{where}: expected {expected}, got {actual}");
        }
    }
}
