namespace Mooring.Cuda.Tests.Algorithms;

/// <summary>Plain C# for the element types, which .NET Framework has no generic maths for.</summary>
internal static unsafe class Numbers
{
    public static readonly Type[] All =
    [
        typeof(float), typeof(byte), typeof(long), typeof(Float16), typeof(double), typeof(int),
        typeof(sbyte), typeof(short), typeof(ushort), typeof(uint), typeof(ulong), typeof(BFloat16),
    ];

    private static readonly double[] Special =
        [double.NaN, -double.NaN, 0.0, -0.0, double.PositiveInfinity, double.NegativeInfinity, double.Epsilon, float.Epsilon, 1, -1];

    public static bool IsInteger<T>() => Type.GetTypeCode(typeof(T)) is >= TypeCode.SByte and <= TypeCode.UInt64;

    public static ulong Bits<T>(T value)
        where T : unmanaged
    {
        ulong bits = 0;
        *(T*)&bits = value;
        return bits;
    }

    public static T FromBits<T>(ulong bits)
        where T : unmanaged => *(T*)&bits;

    public static double Real<T>(T value) => value switch
    {
        Float16 half => (float)half,
        BFloat16 half => (float)half,

        // Mono's own conversion rounds twice.
        ulong whole => ((whole >> 32) * 4294967296.0) + (uint)whole,
        _ => Convert.ToDouble(value),
    };

    /// <summary>An integer's exact value.</summary>
    public static decimal Whole<T>(T value) => Convert.ToDecimal(value);

    /// <summary>An integer's bits, extended by its sign.</summary>
    public static ulong Extended<T>(T value) => value is ulong whole ? whole : (ulong)Convert.ToInt64(value);

    public static int Compare<T>(T a, T b) => IsInteger<T>() ? Comparer<T>.Default.Compare(a, b) : Real(a).CompareTo(Real(b));

    /// <summary>The nearest value. An integer saturates.</summary>
    public static T Nearest<T>(double value)
        where T : unmanaged => default(T) switch
        {
            Float16 => (T)(object)(Float16)(float)value,
            BFloat16 => (T)(object)(BFloat16)(float)value,
            float => (T)(object)(float)value,
            double => (T)(object)value,
            _ => Saturate<T>(double.IsNaN(value) ? 0 : Exactly(Math.Round(Math.Max(-1e20, Math.Min(value, 1e20)), MidpointRounding.ToEven))),
        };

    public static T Saturate<T>(decimal value)
        where T : unmanaged
    {
        ulong ones = ulong.MaxValue >> (64 - (8 * sizeof(T)));
        decimal most = Whole(FromBits<T>(ones)) < 0 ? ones / 2 : ones, least = most - ones;
        return (T)Convert.ChangeType(Math.Max(least, Math.Min(value, most)), typeof(T));
    }

    /// <summary>Any bits at all, with repeats, the extremes, both zeros, infinities and NaNs of both signs.</summary>
    public static T[] Wild<T>(this Random random, int length)
        where T : unmanaged
    {
        var values = new T[length];
        ulong top = 1ul << ((8 * sizeof(T)) - 1);
        for (int i = 0; i < length; i++)
        {
            values[i] = random.Next(16) switch
            {
                < 4 when i > 0 => values[random.Next(i)],
                4 => IsInteger<T>() ? FromBits<T>((top * (ulong)random.Next(2)) - (ulong)random.Next(2)) : Nearest<T>(Special[random.Next(Special.Length)]),
                _ => FromBits<T>(random.Word()),
            };
        }

        return values;
    }

    /// <summary>Any integers, or floating-point numbers from -100 to 300.</summary>
    public static T[] Tame<T>(this Random random, int length)
        where T : unmanaged => IsInteger<T>() ? random.Wild<T>(length) : [.. Enumerable.Range(0, length).Select(_ => Nearest<T>((400 * random.NextDouble()) - 100))];

    public static ulong Word(this Random random) => ((ulong)random.Next() << 44) ^ ((ulong)random.Next() << 22) ^ (ulong)random.Next();

    public static void SameBits<T>(T[] expected, T[] actual)
        where T : unmanaged
    {
        Assert.Equal(expected.Length, actual.Length);
        fixed (T* left = expected, right = actual)
        {
            for (long at = 0; at < (long)expected.Length * sizeof(T); at++)
            {
                if (((byte*)left)[at] != ((byte*)right)[at])
                {
                    Assert.Fail($"at index {at / sizeof(T)}: expected {Assert.Show(left[at / sizeof(T)])}, got {Assert.Show(right[at / sizeof(T)])}");
                }
            }
        }
    }

    // A cast to decimal keeps only 15 digits.
    private static decimal Exactly(double whole)
    {
        const long Split = 1L << 32;
        double high = Math.Truncate(whole / Split);
        return ((decimal)(long)high * Split) + (long)(whole - (high * Split));
    }
}
