using System.Globalization;
using System.Reflection;
using System.Runtime.ExceptionServices;

namespace Mooring.Cuda.Tests;

/// <summary>One test method, with all its rows.</summary>
internal sealed class TestCase(MethodInfo method)
{
    public const BindingFlags AnyStatic = BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic;

    public Type Class { get; } = method.DeclaringType!;

    public string Name => $"{Class.Name}.{method.Name}";

    public int Timeout => (method.GetCustomAttribute<FactAttribute>() ?? new()).Timeout;

    public string? SkipReason => Attributes<ConditionAttribute>().Select(condition => condition.SkipReason).FirstOrDefault(reason => reason is not null);

    public static IEnumerable<TestCase> Discover() =>
        typeof(TestCase).Assembly.GetTypes()
            .OrderBy(type => type.Name, StringComparer.Ordinal)
            .SelectMany(type => type.GetMethods(AnyStatic | BindingFlags.Instance | BindingFlags.DeclaredOnly).OrderBy(method => method.MetadataToken))
            .Where(method => method.IsDefined(typeof(FactAttribute)))
            .Select(method => new TestCase(method));

    /// <summary>Calls a method, waits for its task, and lets its own exception through.</summary>
    public static object? Invoke(Func<object?> call)
    {
        try
        {
            object? result = call();
            (result as Task)?.GetAwaiter().GetResult();
            return result;
        }
        catch (TargetInvocationException error) when (error.InnerException is not null)
        {
            ExceptionDispatchInfo.Capture(error.InnerException).Throw();
            throw;
        }
    }

    public bool Has<T>()
        where T : Attribute => Attributes<T>().Any();

    public IEnumerable<T> Attributes<T>()
        where T : Attribute => method.GetCustomAttributes<T>().Concat(Class.GetCustomAttributes<T>());

    /// <summary>Runs the test and then the check. Gives null if both pass.</summary>
    public Exception? Execute(LeakCheck check)
    {
        Exception? outcome = OnNewThread("the test", Run);
        if (outcome is HungException)
        {
            return outcome;
        }

        // After a failure the check still runs, so that the next test starts clean.
        Exception? finding = OnNewThread("the check for leaks", () => check.Require(this));
        return finding is not null && (outcome is null or SkipException || finding is HungException) ? finding : outcome;
    }

    /// <summary>Runs every row. A theory is skipped only if each of its rows is.</summary>
    public void Run()
    {
        object?[][] rows = method.IsDefined(typeof(TheoryAttribute)) ? [.. Rows()] : [[]];
        Assert.NotEmpty(rows);
        var skips = new List<string>();
        foreach (object?[] row in rows)
        {
            try
            {
                RunRow(row);
            }
            catch (SkipException skip)
            {
                skips.Add(row.Length == 0 ? skip.Message : $"{Assert.Show(row)} {skip.Message}");
            }
            catch (Exception error) when (row.Length > 0)
            {
                throw new AssertionException($"with {Assert.Show(row)}: {error}");
            }
        }

        Skip.If(skips.Count == rows.Length, skips.FirstOrDefault()!);
        skips.ForEach(reason => Console.WriteLine($"  row skipped: {reason}"));
    }

    private static object? Coerce(object? value, ParameterInfo parameter) =>
        value is IConvertible && parameter.ParameterType.IsPrimitive ? Convert.ChangeType(value, parameter.ParameterType, CultureInfo.InvariantCulture) : value;

    private void RunRow(object?[] row)
    {
        object? fixture = method.IsStatic ? null : Invoke(() => Activator.CreateInstance(Class, nonPublic: true));
        using (fixture as IDisposable)
        {
            // A generic theory takes its type arguments from the first values of its row.
            MethodInfo target = method.IsGenericMethod ? method.MakeGenericMethod([.. method.GetGenericArguments().Zip(row, (_, value) => value!.GetType())]) : method;
            Invoke(() => target.Invoke(fixture, [.. row.Zip(target.GetParameters(), Coerce)]));
        }
    }

    // With a thread for each step, nothing thread-local carries over, and Mono, which scans stacks conservatively,
    // finds no stale reference to what the test abandoned.
    private Exception? OnNewThread(string name, Action step)
    {
        Exception? outcome = null;
        var thread = new Thread(() =>
        {
            try
            {
                step();
            }
            catch (Exception error)
            {
                outcome = error;
            }
        })
        { IsBackground = true };
        thread.Start();
        return thread.Join(Timeout) ? outcome : new HungException($"{name} is still running after {Timeout} ms, so the run ends here");
    }

    private IEnumerable<object?[]> Rows() =>
        method.GetCustomAttributes<InlineDataAttribute>().Select(row => row.Data).Concat(
            method.GetCustomAttributes<MemberDataAttribute>().SelectMany(source => (IEnumerable<object?[]>)Class.InvokeMember(
                source.Member, AnyStatic | BindingFlags.GetProperty | BindingFlags.GetField | BindingFlags.InvokeMethod, null, null, null, CultureInfo.InvariantCulture)!));
}

internal sealed class HungException(string message) : Exception(message);
