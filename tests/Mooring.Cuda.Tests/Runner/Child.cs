using System.Diagnostics;
using System.Reflection;
using System.Text;

namespace Mooring.Cuda.Tests;

/// <summary>Another process of the test program, for whatever could crash, hang or spoil this one.</summary>
public sealed class Child : IDisposable
{
    private readonly Process process;
    private readonly Task<string> errors;

    private Child(IEnumerable<string> arguments, IReadOnlyDictionary<string, string?>? environment)
    {
        using var self = Process.GetCurrentProcess();
        string host = self.MainModule!.FileName!;
        string assembly = typeof(Child).Assembly.Location;
        bool hosted = !Path.GetFileName(host).StartsWith(typeof(Child).Assembly.GetName().Name!, StringComparison.OrdinalIgnoreCase);
        var start = new ProcessStartInfo(host, string.Join(" ", (hosted ? arguments.Prepend(assembly) : arguments).Select(Quote)))
        {
            UseShellExecute = false,
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
            StandardOutputEncoding = Encoding.UTF8,
        };
        foreach (KeyValuePair<string, string?> variable in environment ?? new Dictionary<string, string?>())
        {
            if (variable.Value is null)
            {
                start.EnvironmentVariables.Remove(variable.Key);
            }
            else
            {
                start.EnvironmentVariables[variable.Key] = variable.Value;
            }
        }

        process = Process.Start(start)!;
        errors = Task.Factory.StartNew(process.StandardError.ReadToEnd, TaskCreationOptions.LongRunning);
    }

    /// <summary>Without this, Mono can crash when it aborts a thread that calls any native library. docs/survival.md states that limit.</summary>
    public static IReadOnlyDictionary<string, string?> Preemptive { get; } = new Dictionary<string, string?> { ["MONO_THREADS_SUSPEND"] = "preemptive" };

    public int Id => process.Id;

    /// <summary>Runs a static method as the child's <c>Main</c>, and fails unless the child ends with code 0.</summary>
    /// <param name="scenario">A static method with string parameters, which returns nothing, an exit code or a task.</param>
    /// <param name="arguments">The method's arguments.</param>
    /// <returns>What the child printed.</returns>
    public static string Run(Delegate scenario, params string[] arguments) => Run(scenario, null, arguments);

    /// <summary>The same, with environment variables set, or removed where the value is null.</summary>
    public static string Run(Delegate scenario, IReadOnlyDictionary<string, string?>? environment, params string[] arguments)
    {
        using Child child = Start(scenario, environment, arguments);
        (int code, string output) = child.Wait();
        Skip.If(code == Program.SkippedCode, output.Trim());
        Assert.True(code == 0, $"the child ended with code {code}:\n{output}");
        return output;
    }

    /// <summary>Starts a scenario, for a test that wants its exit code or talks to it.</summary>
    public static Child Start(Delegate scenario, IReadOnlyDictionary<string, string?>? environment = null, params string[] arguments)
    {
        MethodInfo method = scenario.Method;
        Assert.True(method.IsStatic, "a scenario must be a static method, not a lambda");
        return new Child(["--scenario", method.DeclaringType!.FullName!, method.Name, .. arguments], environment);
    }

    public string? ReadLine() => process.StandardOutput.ReadLine();

    /// <summary>Lets a child that waits in <see cref="Console.ReadLine"/> go on.</summary>
    public void Proceed() => process.StandardInput.WriteLine();

    /// <summary>Waits for the child to end, and gives its exit code and all that it printed.</summary>
    public (int ExitCode, string Output) Wait(int timeoutMilliseconds = 280_000)
    {
        Task<string> output = Task.Factory.StartNew(process.StandardOutput.ReadToEnd, TaskCreationOptions.LongRunning);
        if (!process.WaitForExit(timeoutMilliseconds))
        {
            process.Kill();
            Assert.Fail($"the child hung:\n{output.Result}{errors.Result}");
        }

        return (process.ExitCode, output.Result + errors.Result);
    }

    public void Dispose()
    {
        if (!process.HasExited)
        {
            process.Kill();
        }

        process.Dispose();
    }

    internal static Child StartRunner(params string[] arguments) => new(arguments, null);

    private static string Quote(string argument) =>
        '"' + System.Text.RegularExpressions.Regex.Replace(argument, @"(\\*)(""|$)", m => m.Groups[1].Value + m.Groups[1].Value + (m.Groups[2].Length > 0 ? "\\\"" : "")) + '"';
}
