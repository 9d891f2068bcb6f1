using System.Collections;
using System.Runtime.CompilerServices;

/// <summary>Runs one block of the manual, in which src/manual.rs has turned each stated result into a call of <see cref="Check"/>.</summary>
internal static class Stated
{
    private static readonly StringWriter Printed = new();
    private static readonly HashSet<int> Reached = [];
    private static readonly List<string> Failures = [];

    public static string LastLine => Printed.ToString().TrimEnd().Split('\n')[^1];

    public static void Check(object? value, string stated, [CallerFilePath] string page = "", [CallerLineNumber] int line = 0)
    {
        Reached.Add(line);
        string actual = value is IEnumerable items and not string ? string.Join(", ", items.Cast<object>()) : $"{value}";
        (string[] expected, string[] found) = (stated.Split(", "), actual.Split(", "));
        if (expected.Length != found.Length || !expected.Zip(found, Agree).All(agrees => agrees))
        {
            Failures.Add($"{page}:{line} states {stated}, but the code gives {actual}");
        }
    }

    // A number with a decimal point stands for all that round to it. A whole number is exact.
    private static bool Agree(string stated, string actual) =>
        stated == actual || (decimal.TryParse(stated, out decimal rounded) && rounded.Scale > 0
            && double.TryParse(actual, out double exact) && Math.Abs(exact - (double)rounded) <= 0.5 * Math.Pow(10, -rounded.Scale));

    private static async Task<int> Main(string[] arguments)
    {
        Console.SetOut(Printed);
        Type block = Type.GetType($"{arguments[0]}.Excerpt", throwOnError: true)!;
        await (Task)block.GetMethod("Run")!.Invoke(null, null)!;

        int results = (int)block.GetField("Results")!.GetValue(null)!;
        if (Reached.Count != results)
        {
            Failures.Add($"{arguments[0]}.cs reached {Reached.Count} of the block's {results} stated results");
        }

        Failures.ForEach(Console.Error.WriteLine);
        return Failures.Count == 0 ? 0 : 1;
    }
}
