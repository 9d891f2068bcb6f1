namespace Mooring.Cuda.Tests;

public sealed class RunnerTests
{
    [Fact]
    public void ADifferenceIsReportedWithItsIndex()
    {
        Assert.Contains("index 2", Assert.Throws<AssertionException>(() => Assert.Equal([1, 2, 3], new[] { 1, 2, 4 })).Message);
        Assert.Throws<AssertionException>(() => Assert.Equal(1.0, double.NaN, 10));
        Assert.Throws<AssertionException>(() => Assert.Throws<ArgumentException>(() => { }));
    }

    [Fact]
    public void AChildGetsItsArgumentsAndEnvironmentAndReturnsItsCode()
    {
        using var child = Child.Start(Echo, new Dictionary<string, string?> { ["ECHOED"] = "set" }, "two \"quoted\" words");
        (int code, string output) = child.Wait();
        Assert.Equal(5, code);
        Assert.Equal("set: two \"quoted\" words", output.Trim());
    }

#if NET
    // A host may be set to roll forward, and the net8.0 build would then prove nothing about .NET 8.
    [Fact]
    public void TheSuiteAndItsChildrenRunOnTheRuntimeThatItWasBuiltFor()
    {
        Assert.Equal($".NETCoreApp,Version=v{Environment.Version.ToString(2)}", AppContext.TargetFrameworkName);
        Assert.Equal($"{Environment.Version}", Child.Run(PrintRuntime));
    }

    private static void PrintRuntime() => Console.Write(Environment.Version);
#endif

    private static int Echo(string text)
    {
        Console.WriteLine($"{Environment.GetEnvironmentVariable("ECHOED")}: {text}");
        return 5;
    }
}
