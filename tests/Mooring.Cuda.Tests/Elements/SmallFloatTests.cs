namespace Mooring.Cuda.Tests;

public sealed class SmallFloatTests
{
    [Fact]
    public void Float16WidensExactlyAndRoundsToNearestEven() =>
        CheckEveryEncoding(10, 15, bits => Float16.FromBits((ushort)bits), value => ((Float16)value).Bits);

    [Fact]
    public void BFloat16WidensExactlyAndRoundsToNearestEven() =>
        CheckEveryEncoding(7, 127, bits => BFloat16.FromBits((ushort)bits), value => ((BFloat16)value).Bits);

    [Fact]
    public void EqualValuesHaveEqualHashes()
    {
        Assert.Equal(Float16.FromBits(0), Float16.FromBits(0x8000));
        Assert.Equal(Float16.FromBits(0).GetHashCode(), Float16.FromBits(0x8000).GetHashCode());
        Assert.True((BFloat16)float.NaN != (BFloat16)float.NaN);
        Assert.Equal(new System.Numerics.Complex(1, -2), new ComplexF(1, -2));
    }

    private static void CheckEveryEncoding(int fractionBits, int bias, Func<int, float> widen, Func<float, int> narrow)
    {
        double Value(int bits)
        {
            int exponent = bits >> fractionBits;
            double fraction = (double)(bits - (exponent << fractionBits)) / (1 << fractionBits);
            return exponent == 0 ? fraction * Math.Pow(2, 1 - bias) : (1 + fraction) * Math.Pow(2, exponent - bias);
        }

        int infinity = ((2 * bias) + 1) << fractionBits;
        for (int bits = 0; bits < infinity; bits++)
        {
            double step = Value(bits + 1) - Value(bits);
            Assert.Equal(Value(bits), widen(bits));
            Assert.Equal(-Value(bits), widen(bits | 0x8000));
            Assert.Equal(bits | 0x8000, narrow((float)-(Value(bits) + (0.49 * step))));
            Assert.Equal(bits + (bits & 1), narrow((float)(Value(bits) + (0.5 * step))));
            Assert.Equal(bits + 1, narrow((float)(Value(bits) + (0.51 * step))));
        }

        Assert.Equal(float.PositiveInfinity, widen(infinity));
        Assert.Equal(infinity, narrow(float.MaxValue));
        Assert.True(float.IsNaN(widen(narrow(float.NaN))));
    }
}
