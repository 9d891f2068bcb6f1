namespace Mooring.Cuda.Algorithms;

// A number type, as the kernels know it.
internal sealed class Number(NumberType type, int bytes, string name)
{
    public NumberType Type => type;

    public int Bytes => bytes;

    // As numbers.cuh and the project's template instances spell it.
    public string Name => name;

    public bool IsInteger => type < NumberType.Float16;

    // The unsigned integer of the same width.
    public string Word => bytes switch { 1 => "u8", 2 => "u16", 4 => "u32", _ => "u64" };

    public static implicit operator KernelArg(Number number) => (int)number.Type;

    // Null for any other type.
    public static Number? Find<T>() => Known<T>.Value;

    public static Number Of<T>(string parameter) => Find<T>() ?? throw Refuse.Elements<T>(parameter, "integers or floating-point numbers");

    public static Number Of<T>(string parameter, string expected, Func<Number, bool> suits) =>
        Find<T>() is { } number && suits(number) ? number : throw Refuse.Elements<T>(parameter, expected);

    // For counts and indices, up to `most`.
    public static Number Counting<T>(string parameter, long most)
    {
        Number number = Of<T>(parameter, "integers of 32 or 64 bits", static number => number is { IsInteger: true, Bytes: >= 4 });
        return number.Bytes == 8 || most <= (number.Type == NumberType.Int32 ? int.MaxValue : (long)uint.MaxValue)
            ? number
            : throw Refuse.Elements<T>(parameter, FormattableString.Invariant($"integers of 64 bits, to hold up to {most}"));
    }

    // By name, because netstandard2.0 lacks Half.
    private static Number? Describe(Type type) => type.FullName switch
    {
        "System.SByte" => new(NumberType.Int8, 1, "i8"),
        "System.Int16" => new(NumberType.Int16, 2, "i16"),
        "System.Int32" => new(NumberType.Int32, 4, "i32"),
        "System.Int64" => new(NumberType.Int64, 8, "i64"),
        "System.Byte" => new(NumberType.Uint8, 1, "u8"),
        "System.UInt16" => new(NumberType.Uint16, 2, "u16"),
        "System.UInt32" => new(NumberType.Uint32, 4, "u32"),
        "System.UInt64" => new(NumberType.Uint64, 8, "u64"),
        "System.Half" or "Mooring.Cuda.Float16" => new(NumberType.Float16, 2, "float16"),
        "Mooring.Cuda.BFloat16" => new(NumberType.Bfloat16, 2, "bfloat16"),
        "System.Single" => new(NumberType.Float32, 4, "float"),
        "System.Double" => new(NumberType.Float64, 8, "double"),
        _ => null,
    };

    private static class Known<T>
    {
        public static readonly Number? Value = Describe(typeof(T));
    }
}
