using System.Diagnostics;
using System.Globalization;
using System.Reflection;
using System.Text.RegularExpressions;

namespace Mooring.Cuda.Tests;

/// <summary>
/// Runs the tests whose <c>Class.Method</c> name contains one of the arguments, or all. <c>--exact</c> matches whole
/// names, <c>--list</c> only prints them, and <c>--jobs N</c> spreads the classes over N processes.
/// </summary>
internal static class Program
{
    public const int SkippedCode = 77;

    private static int passed;
    private static int failed;
    private static int skipped;

    private static string Summary => $"{passed} passed, {failed} failed, {skipped} skipped";

    private static int Main(string[] arguments)
    {
        if (arguments.FirstOrDefault() == "--scenario")
        {
            return RunScenario(arguments[1], arguments[2], [.. arguments.Skip(3)]);
        }

        List<string> filters = [.. arguments];
        bool list = filters.Remove("--list");
        bool exact = filters.Remove("--exact");
        int jobs = 1;
        if (filters.IndexOf("--jobs") is >= 0 and int at)
        {
            jobs = int.Parse(filters[at + 1], CultureInfo.InvariantCulture);
            filters.RemoveRange(at, 2);
        }

        TestCase[] tests = [.. TestCase.Discover().Where(test => filters.Count == 0 || filters.Any(filter => exact ? test.Name == filter : test.Name.Contains(filter)))];
        if (list)
        {
            Array.ForEach(tests, test => Console.WriteLine(test.Name));
            return 0;
        }

        if (tests.Length == 0)
        {
            Console.Error.WriteLine($"No test matches {string.Join(" or ", filters)}.");
            return 2;
        }

        ILookup<bool, TestCase> spread = tests.ToLookup(test => jobs > 1 && !test.Has<ExclusiveAttribute>());
        RunInParallel(spread[true], jobs);
        foreach (TestCase test in spread[false])
        {
            if (test.Has<IsolatedAttribute>() && tests.Length > 1 && test.SkipReason is null)
            {
                RunInChild([test]);
            }
            else
            {
                Run(test);
            }
        }

        Console.WriteLine(Summary);
        return failed == 0 ? 0 : 1;
    }

    private static int RunScenario(string type, string method, object[] arguments)
    {
        try
        {
            MethodInfo scenario = Type.GetType(type, throwOnError: true)!.GetMethod(method, TestCase.AnyStatic)!;
            object? result = TestCase.Invoke(() => scenario.Invoke(null, arguments));
            LeakCheck.FromNothing.Require(new TestCase(scenario));
            return result as int? ?? (result as Task<int>)?.Result ?? 0;
        }
        catch (Exception error)
        {
            Console.WriteLine(error is SkipException ? error.Message : error.ToString());
            return error is SkipException ? SkippedCode : 1;
        }
    }

    private static void Run(TestCase test)
    {
        var clock = Stopwatch.StartNew();
        Exception? outcome = test.SkipReason is string reason ? new SkipException(reason) : test.Execute(LeakCheck.FromNow());
        if (outcome is null)
        {
            passed++;
            Console.WriteLine($"ok {test.Name} ({clock.ElapsedMilliseconds} ms)");
        }
        else if (outcome is SkipException)
        {
            skipped++;
            Console.WriteLine($"skipped {test.Name}: {outcome.Message}");
        }
        else
        {
            failed++;
            Console.WriteLine($"FAILED {test.Name}\n  {outcome.ToString().Replace("\n", "\n  ")}");
        }

        if (outcome is HungException)
        {
            Console.WriteLine(Summary);
            Environment.Exit(1);
        }
    }

    private static void RunInParallel(IEnumerable<TestCase> tests, int jobs) =>
        Parallel.ForEach(
            System.Collections.Concurrent.Partitioner.Create(tests.GroupBy(test => test.Class), System.Collections.Concurrent.EnumerablePartitionerOptions.NoBuffering),
            new ParallelOptions { MaxDegreeOfParallelism = jobs },
            group => RunInChild([.. group]));

    private static void RunInChild(TestCase[] tests)
    {
        using var child = Child.StartRunner(["--exact", .. tests.Select(test => test.Name)]);
        (int code, string output) = child.Wait(Timeout.Infinite);
        Match counts = Regex.Match(output, @"^(\d+) passed, (\d+) failed, (\d+) skipped\r?\n", RegexOptions.Multiline);
        int Count(int group) => counts.Success ? int.Parse(counts.Groups[group].Value, CultureInfo.InvariantCulture) : 0;
        bool crashed = !counts.Success || (code != 0 && Count(2) == 0);
        Interlocked.Add(ref passed, Count(1));
        Interlocked.Add(ref failed, Count(2) + (crashed ? 1 : 0));
        Interlocked.Add(ref skipped, Count(3));
        string name = tests.Length == 1 ? tests[0].Name : tests[0].Class.Name;
        Console.Write(output.Remove(counts.Index, counts.Length) + (crashed ? $"FAILED {name}\n  its process ended with code {code}\n" : ""));
    }
}
