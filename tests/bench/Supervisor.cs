using System.Diagnostics;

namespace Mooring.Bench;

/// <summary>Runs rows in a runner process, and starts another when one fails, crashes or hangs.</summary>
internal static class Supervisor
{
    /// <summary>This program's assembly.</summary>
    internal static string Self => typeof(Supervisor).Assembly.Location;

    /// <summary>Has a build of the benchmarks run the rows, and calls <paramref name="ended"/> after each.</summary>
    internal static List<Outcome> Run(string program, IReadOnlyList<string> rows, bool small, Action<Outcome> ended)
    {
        // The smoke run shares a busy machine, and measures nothing.
        TimeSpan patience = TimeSpan.FromSeconds(small ? 300 : 60);
        DirectoryInfo cache = Directory.CreateTempSubdirectory("mooring-bench-");
        Environment.SetEnvironmentVariable("MOORING_CACHE_DIR", cache.FullName);
        List<Outcome> outcomes = [];
        while (outcomes.Count < rows.Count)
        {
            using Process runner = Start(program, [Runner.Mode, $"{small}", .. rows.Skip(outcomes.Count)]);
            Outcome outcome;
            do
            {
                outcomes.Add(outcome = Next(runner, rows[outcomes.Count], patience));
                ended(outcome);
            }
            while (outcome.Error is null && outcomes.Count < rows.Count);

            if (!runner.WaitForExit(TimeSpan.FromSeconds(3)))
            {
                runner.Kill(entireProcessTree: true);
            }
        }

        cache.Delete(recursive: true);
        return outcomes;
    }

    /// <summary>Starts a build of the benchmarks, with its output piped.</summary>
    internal static Process Start(string program, IEnumerable<string> arguments) =>
        Process.Start(new ProcessStartInfo(Environment.ProcessPath!, [program, .. arguments]) { RedirectStandardOutput = true })!;

    /// <summary>The rows that a build has. Its usage text is the only list that every release gives.</summary>
    internal static string[] RowsOf(string program)
    {
        const string Label = "Rows: ";
        using Process help = Process.Start(new ProcessStartInfo(Environment.ProcessPath!, [program, "--help"]) { RedirectStandardError = true })!;
        string usage = help.StandardError.ReadToEnd();
        string? line = usage.Split('\n', StringSplitOptions.TrimEntries).FirstOrDefault(line => line.StartsWith(Label, StringComparison.Ordinal));
        return line?[Label.Length..].Split(' ') ?? throw new IOException($"{program} does not list its rows. It printed: {usage}");
    }

    private static Outcome Next(Process runner, string row, TimeSpan patience)
    {
        Task<string?> line = runner.StandardOutput.ReadLineAsync();
        if (!line.Wait(patience))
        {
            return new(row, patience.TotalSeconds, [], $"It did not end within {patience.TotalSeconds} s.");
        }

        return line.Result is { } json ? Json.Read<Outcome>(json) : new(row, 0, [], "The process ended without a result.");
    }
}
