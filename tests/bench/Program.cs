using System.Runtime.InteropServices;
using System.Text.Json;
using Mooring.Bench;
using Mooring.Cuda;

switch (args)
{
    case [Runner.Mode, string small, .. string[] rows]:
        Runner.Run(rows, bool.Parse(small));
        return 0;
    case [Compiles.Mode, string first, string count]:
        Console.WriteLine(Compiles.Time(CudaInstance.Open(), int.Parse(first), int.Parse(count)));
        return 0;
}

try
{
    return args is ["--publish", string result] ? Publish(result) : Measure([.. args]);
}
catch (Exception error) when (error is IOException or JsonException or UnauthorizedAccessException or CudaException)
{
    Console.Error.WriteLine(error.Message);
    return 1;
}

static int Publish(string result)
{
    Page.Refresh(Json.Read<Run>(File.ReadAllText(result)), Path.Combine("docs", "performance.md"));
    return 0;
}

// Removes an option and its value from the arguments.
static string? Take(List<string> arguments, string option)
{
    if (arguments.IndexOf(option) is not (>= 0 and int at) || at + 1 == arguments.Count)
    {
        return null;
    }

    string value = arguments[at + 1];
    arguments.RemoveRange(at, 2);
    return value;
}

static int Compare(string theirs, IReadOnlyList<string> rows, bool small, string limit)
{
    if (!File.Exists(theirs) || !uint.TryParse(limit, out uint seconds))
    {
        Console.Error.WriteLine(File.Exists(theirs) ? $"--seconds takes a whole number, not `{limit}`." : $"There is no file {theirs}.");
        return 2;
    }

    var comparison = new Comparison(theirs, small);
    string[] shared = [.. rows.Intersect(Supervisor.RowsOf(theirs))];
    if (shared.Length < rows.Count)
    {
        Console.Error.WriteLine($"Left out, because the other build lacks them: {string.Join(' ', rows.Except(shared))}");
    }

    if (shared.Length == 0)
    {
        return 2;
    }

    comparison.Run(shared, seconds);
    Console.Write(Table.Of(comparison.Changes(), CudaDevice.Default.Name));
    Console.Write(small ? "These are the token sizes of --small, so the ratios say nothing about a GPU.\n" : "");
    comparison.Failures.ForEach(Console.WriteLine);
    return comparison.Failures.Count == 0 ? 0 : 1;
}

static int Measure(List<string> rows)
{
    bool small = rows.Remove("--small");
    string folder = Take(rows, "--out") ?? Path.Combine("target", "bench");
    string? theirs = Take(rows, "--against");
    string seconds = (theirs is null ? null : Take(rows, "--seconds")) ?? "170";
    if (rows.Find(row => !Runner.Select(row).Any()) is { } unknown)
    {
        Console.Error.WriteLine($"""
            {(unknown == "--help" ? "" : $"`{unknown}` is not a row or an option. ")}Usage:
              [ROW...] [--out FOLDER]   measure on a GPU; write bench.json and bench.svg (default: {folder})
              [ROW...] --small          only check that the rows work, on any device
              [ROW...] --against Mooring.Bench.dll [--seconds N]
                                        take turns with another build for N seconds (default: {seconds}), and print the ratios
              --publish bench.json      put a result into docs/performance.md
            Rows: {string.Join(' ', Runner.Rows.Keys)}
            `worker` selects every row that begins with it.
            """);
        return 2;
    }

    if (!small && (CudaDevice.All.Count == 0 || CudaDevice.Default.IsEmulator))
    {
        Console.Error.WriteLine("The benchmarks need an NVIDIA GPU, and there is none in use. With MOORING_DEVICE=emulator, --small checks that they still run.");
        return 1;
    }

    IReadOnlyList<string> chosen = rows.Count > 0 ? [.. rows.SelectMany(Runner.Select).Distinct()] : Runner.Rows.Keys;
    if (theirs is not null)
    {
        return Compare(theirs, chosen, small, seconds);
    }

    List<Outcome> outcomes = Supervisor.Run(Supervisor.Self, chosen, small, outcome => Console.Error.WriteLine($"{outcome.Row}: {outcome.Error ?? $"{outcome.Seconds:F1} s"}"));
    string host = $"{Environment.ProcessorCount} cores, {RuntimeInformation.FrameworkDescription}, {RuntimeInformation.RuntimeIdentifier}";
    var run = new Run(CudaDevice.Default.Name, host, $"{DateTime.UtcNow:yyyy-MM-dd}", Peer.Description, outcomes);
    (string table, string chart) = (Table.Of(run), Chart.Of(run));
    int failed = run.Outcomes.Count(outcome => outcome.Error is not null);
    if (small)
    {
        Console.WriteLine($"{run.Outcomes.Count - failed} of {run.Outcomes.Count} rows gave right results on {run.Device}. Nothing was measured.");
    }
    else
    {
        Console.Write(table);
        Directory.CreateDirectory(folder);
        File.WriteAllText(Path.Combine(folder, "bench.json"), Json.Document(run));
        File.WriteAllText(Path.Combine(folder, "bench.svg"), chart);
    }

    return failed == 0 ? 0 : 1;
}
