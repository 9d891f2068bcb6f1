namespace Mooring.Cuda;

// Conversions between float and the 16-bit encodings.
internal static unsafe class FloatBits
{
    private const uint Infinity = 0x7F80_0000;

    // The difference between the exponent biases, 127 and 15, in a float's exponent field.
    private const uint Rebias = 112u << 23;

    // A half's subnormals are the multiples of 2^-24.
    private const float SubnormalsPerUnit = 1 << 24;

    public static float FromBFloat16(ushort bits) => Float((uint)bits << 16);

    public static ushort ToBFloat16(float value) => (ushort)(float.IsNaN(value) ? (Bits(value) >> 16) | 0x40 : ShiftToEven(Bits(value), 16));

    public static float FromFloat16(ushort bits)
    {
        uint magnitude = bits & 0x7FFFu;
        uint widened = magnitude switch
        {
            < 0x0400 => Bits(magnitude / SubnormalsPerUnit),
            < 0x7C00 => (magnitude << 13) + Rebias,
            _ => (magnitude << 13) | Infinity,
        };
        return Float(((bits & 0x8000u) << 16) | widened);
    }

    public static ushort ToFloat16(float value)
    {
        uint magnitude = Bits(value) & 0x7FFF_FFFF;
        uint narrowed = magnitude switch
        {
            < Rebias + (1 << 23) => (uint)Math.Round(Float(magnitude) * (double)SubnormalsPerUnit),
            <= Infinity => Math.Min(ShiftToEven(magnitude - Rebias, 13), 0x7C00),
            _ => 0x7E00,
        };
        return (ushort)(((Bits(value) >> 16) & 0x8000) | narrowed);
    }

    // A hash that is the same for both zeros and for all NaNs, on every runtime.
    public static int Hash(float value) => value == 0 || float.IsNaN(value) ? 0 : (int)Bits(value);

    private static uint ShiftToEven(uint value, int places) => (value + (1u << (places - 1)) - 1 + ((value >> places) & 1)) >> places;

    private static uint Bits(float value) => *(uint*)&value;

    private static float Float(uint bits) => *(float*)&bits;
}
