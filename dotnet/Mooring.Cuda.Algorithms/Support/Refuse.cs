namespace Mooring.Cuda.Algorithms;

// Refusals, in the core's words.
internal static class Refuse
{
    public static ArgumentException Argument(string name, object expected, object got) =>
        new(FormattableString.Invariant($"{name}: expected {expected}, got {got}."), name);

    public static ArgumentException Range(string name, double lower, double upper) =>
        Argument(name, "a finite range that does not end below its start", FormattableString.Invariant($"{lower} to {upper}"));

    public static ArgumentException Elements<T>(string name, string expected) => Argument(name, $"a buffer of {expected}", $"one of {typeof(T).Name}");
}
