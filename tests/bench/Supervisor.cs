using System.Diagnostics;

namespace Mooring.Bench;

/// <summary>Runs rows in a worker process, and starts another when one fails, crashes or hangs.</summary>
internal static class Supervisor
{
    internal static List<Outcome> Run(IReadOnlyList<string> rows, bool small)
    {
        // The smoke run shares a busy machine, and measures nothing.
        TimeSpan patience = TimeSpan.FromSeconds(small ? 300 : 30);
        DirectoryInfo cache = Directory.CreateTempSubdirectory("mooring-bench-");
        Environment.SetEnvironmentVariable("MOORING_CACHE_DIR", cache.FullName);
        List<Outcome> outcomes = [];
        while (outcomes.Count < rows.Count)
        {
            using Process worker = Start([Worker.Mode, $"{small}", .. rows.Skip(outcomes.Count)]);
            Outcome outcome;
            do
            {
                outcomes.Add(outcome = Next(worker, rows[outcomes.Count], patience));
                Console.Error.WriteLine($"{outcome.Row}: {outcome.Error ?? $"{outcome.Seconds:F1} s"}");
            }
            while (outcome.Error is null && outcomes.Count < rows.Count);

            if (!worker.WaitForExit(TimeSpan.FromSeconds(3)))
            {
                worker.Kill(entireProcessTree: true);
            }
        }

        cache.Delete(recursive: true);
        return outcomes;
    }

    /// <summary>Starts this program again, with its output piped.</summary>
    internal static Process Start(IEnumerable<string> arguments) =>
        Process.Start(new ProcessStartInfo(Environment.ProcessPath!, [typeof(Supervisor).Assembly.Location, .. arguments]) { RedirectStandardOutput = true })!;

    private static Outcome Next(Process worker, string row, TimeSpan patience)
    {
        Task<string?> line = worker.StandardOutput.ReadLineAsync();
        if (!line.Wait(patience))
        {
            return new(row, patience.TotalSeconds, [], $"It did not end within {patience.TotalSeconds} s.");
        }

        return line.Result is { } json ? Json.Read<Outcome>(json) : new(row, 0, [], "The process ended without a result.");
    }
}
