using System.Collections;
using System.Globalization;

namespace Mooring.Cuda.Tests;

[Serializable]
public sealed class AssertionException : Exception
{
    public AssertionException(string message)
        : base(message)
    {
    }

#if !NET
    private AssertionException(System.Runtime.Serialization.SerializationInfo info, System.Runtime.Serialization.StreamingContext context)
        : base(info, context)
    {
    }
#endif
}

/// <summary>The part of xUnit's assertions that the suite uses.</summary>
public static class Assert
{
    public static void Fail(string message) => throw new AssertionException(message);

    public static void True(bool condition, string? message = null)
    {
        if (!condition)
        {
            Fail(message ?? "expected true");
        }
    }

    public static void False(bool condition, string? message = null) => True(!condition, message ?? "expected false");

    public static void Null(object? value) => True(value is null, $"expected null, got {Show(value)}");

    public static void Same(object? expected, object? actual) => True(ReferenceEquals(expected, actual), "expected the same object");

    /// <summary>Compares values, or sequences element by element.</summary>
    public static void Equal<T>(T expected, T actual)
    {
        if (expected is IEnumerable left and not string && actual is IEnumerable right)
        {
            Equal(left.Cast<object>().ToArray(), right.Cast<object>().ToArray());
        }
        else if (!EqualityComparer<T>.Default.Equals(expected, actual))
        {
            Fail($"expected {Show(expected)}, got {Show(actual)}");
        }
    }

    public static void Equal<T>(T[] expected, T[] actual) => Elements(expected, actual, EqualityComparer<T>.Default.Equals);

    public static void Equal<T>(IEnumerable<T> expected, IEnumerable<T> actual) => Equal(expected.ToArray(), actual.ToArray());

    /// <summary>Compares within an absolute tolerance. NaN equals only NaN.</summary>
    public static void Equal(double expected, double actual, double tolerance) =>
        True(Near(expected, actual, tolerance), $"expected {Show(expected)} ± {Show(tolerance)}, got {Show(actual)}");

    public static void Equal(float[] expected, float[] actual, double tolerance) => Elements(expected, actual, (a, b) => Near(a, b, tolerance));

    public static void Equal(double[] expected, double[] actual, double tolerance) => Elements(expected, actual, (a, b) => Near(a, b, tolerance));

    public static void NotEqual<T>(T expected, T actual) =>
        False(EqualityComparer<T>.Default.Equals(expected, actual), $"expected anything but {Show(expected)}");

    public static void InRange<T>(T actual, T low, T high)
        where T : IComparable<T> =>
        True(actual.CompareTo(low) >= 0 && actual.CompareTo(high) <= 0, $"expected {Show(low)} to {Show(high)}, got {Show(actual)}");

    public static void Contains(string part, string? actual) => True(Has(actual, part), $"expected {Show(part)} in {Show(actual)}");

    public static void Contains<T>(T item, IEnumerable<T> items) => True(items.Contains(item), $"expected {Show(item)} in {Show(items)}");

    public static void Empty(IEnumerable items) => False(items.Cast<object>().Any(), $"expected nothing, got {Show(items)}");

    public static void NotEmpty(IEnumerable items) => True(items.Cast<object>().Any(), "expected at least one item");

    public static T Single<T>(IEnumerable<T> items)
    {
        T[] all = [.. items];
        True(all.Length == 1, $"expected one item, got {Show(all)}");
        return all[0];
    }

    public static void All<T>(IEnumerable<T> items, Action<T> check)
    {
        foreach (T item in items)
        {
            check(item);
        }
    }

    public static T IsType<T>(object? value)
    {
        True(value?.GetType() == typeof(T), $"expected {typeof(T).Name}, got {value?.GetType().Name ?? "null"}: {value}");
        return (T)value!;
    }

    /// <summary>Expects exactly <typeparamref name="T"/>.</summary>
    public static T Throws<T>(Action action)
        where T : Exception => IsType<T>(Catch(action));

    public static T Throws<T>(Func<object?> action)
        where T : Exception => IsType<T>(Catch(() => action()));

    /// <summary>Expects <typeparamref name="T"/> or a subclass.</summary>
    public static T ThrowsAny<T>(Action action)
        where T : Exception => Derived<T>(Catch(action));

    public static T ThrowsAny<T>(Func<object?> action)
        where T : Exception => Derived<T>(Catch(() => action()));

    public static async Task<T> ThrowsAsync<T>(Func<Task> action)
        where T : Exception => IsType<T>(await CatchAsync(action).ConfigureAwait(false));

    public static async Task<T> ThrowsAnyAsync<T>(Func<Task> action)
        where T : Exception => Derived<T>(await CatchAsync(action).ConfigureAwait(false));

    internal static string Show(object? value) => value switch
    {
        null => "null",
        string text => $"\"{text}\"",
        float or double => ((IFormattable)value).ToString("R", CultureInfo.InvariantCulture),
        IEnumerable items => $"[{string.Join(", ", items.Cast<object>().Take(20).Select(Show))}]",
        _ => Convert.ToString(value, CultureInfo.InvariantCulture) ?? "",
    };

    private static T Derived<T>(Exception? error)
        where T : Exception => error as T ?? IsType<T>(error);

    private static Exception? Catch(Action action)
    {
        try
        {
            action();
            return null;
        }
        catch (Exception error) when (error is not SkipException)
        {
            return error;
        }
    }

    private static async Task<Exception?> CatchAsync(Func<Task> action)
    {
        try
        {
            await action().ConfigureAwait(false);
            return null;
        }
        catch (Exception error) when (error is not SkipException)
        {
            return error;
        }
    }

    private static bool Has(string? text, string part) => text?.IndexOf(part, StringComparison.Ordinal) >= 0;

    private static bool Near(double expected, double actual, double tolerance) => expected.Equals(actual) || Math.Abs(expected - actual) <= tolerance;

    private static void Elements<T>(T[] expected, T[] actual, Func<T, T, bool> same)
    {
        if (expected.Length != actual.Length)
        {
            Fail($"expected {expected.Length} items {Show(expected)}, got {actual.Length} items {Show(actual)}");
        }

        for (int i = 0; i < expected.Length; i++)
        {
            if (!same(expected[i], actual[i]))
            {
                Fail($"at index {i} of {expected.Length}: expected {Show(expected[i])}, got {Show(actual[i])}");
            }
        }
    }
}
