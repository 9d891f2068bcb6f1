using System.Numerics;

namespace Mooring.Cuda.Tests;

/// <summary>What the BLAS and FFT tests share.</summary>
public abstract class NumericsTest : InstanceTest
{
    /// <summary>A value of each type that all routines take, from which a generic theory gets its type.</summary>
    protected static IEnumerable<object[]> AllTypes => [[0f], [0d], [default(ComplexF)], [Complex.Zero]];

    protected static Complex Sum(int count, Func<int, Complex> term) =>
        Enumerable.Range(0, count).Aggregate(Complex.Zero, (sum, index) => sum + term(index));

    protected static float[] Ramp(int length) => [.. Enumerable.Range(1, length).Select(value => (float)value)];

    private protected void ForEachSeed<T>(Action<Trial<T>> property, int count = 30)
        where T : unmanaged => Trial<T>.Each(Gpu, count, property);
}
