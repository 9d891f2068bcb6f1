using System.Runtime.CompilerServices;

namespace Mooring.Cuda;

// The argument checks that native code can't make. Each returns the value that it passed.
internal static class Require
{
    public static T NotNull<T>(T? value, [CallerArgumentExpression(nameof(value))] string name = "")
        where T : class => value ?? throw new ArgumentNullException(name);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long NotNegative(long value, [CallerArgumentExpression(nameof(value))] string name = "") =>
        value >= 0 ? value : throw Negative(name, value);

    // Requires a value from 0 to `most`.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long InRange(long value, long most, [CallerArgumentExpression(nameof(value))] string name = "") =>
        (ulong)value <= (ulong)most ? value : throw OutOfRange(name, most, value);

    // These are never inlined, so that their callers stay small and quick to compile.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static ArgumentException Refusal(string name, object expected, object got) => new(Message(name, expected, got), name);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static ArgumentOutOfRangeException OutOfRange(string name, string expected, object got) => new(name, Message(name, expected, got));

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static ArgumentOutOfRangeException OutOfRange(string name, long most, long got) => OutOfRange(name, $"0 to {most}", got);

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static ArgumentOutOfRangeException Negative(string name, long got) => OutOfRange(name, "0 or more", got);

    private static string Message(string name, object expected, object got) => FormattableString.Invariant($"{name}: expected {expected}, got {got}.");

    [MethodImpl(Jit.Unoptimised)]
    public static ulong SizeOrZero(long? option, string name) =>
        option is not long bytes ? 0 : bytes > 0 ? (ulong)bytes : throw OutOfRange(name, "a positive size", bytes);

    public static uint MillisecondsOrZero(TimeSpan? option, string name) => option switch
    {
        null => 0,
        { Ticks: > 0 } limit => (uint)Math.Min(Math.Ceiling(limit.TotalMilliseconds), uint.MaxValue),
        TimeSpan limit => throw new ArgumentOutOfRangeException(name, limit, "Expected a positive time, or null for no limit."),
    };
}
