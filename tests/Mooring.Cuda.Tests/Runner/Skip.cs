namespace Mooring.Cuda.Tests;

/// <summary>Ends the running test as skipped, with a reason.</summary>
public static class Skip
{
    public static void If(bool condition, string reason)
    {
        if (condition)
        {
            throw new SkipException(reason);
        }
    }

    public static void Unless(bool condition, string reason) => If(!condition, reason);
}

public sealed class SkipException(string reason) : Exception(reason);
