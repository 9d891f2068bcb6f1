using System.Runtime.InteropServices;
using System.Text.Json;
using Mooring.Bench;
using Mooring.Cuda;

switch (args)
{
    case [Worker.Mode, string small, .. string[] rows]:
        Worker.Run(rows, bool.Parse(small));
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

static int Measure(List<string> rows)
{
    bool small = rows.Remove("--small");
    string folder = Path.Combine("target", "bench");
    if (rows.IndexOf("--out") is >= 0 and int at && at + 1 < rows.Count)
    {
        folder = rows[at + 1];
        rows.RemoveRange(at, 2);
    }

    if (rows.Find(row => !Worker.Rows.ContainsKey(row)) is { } unknown)
    {
        Console.Error.WriteLine($"""
            {(unknown == "--help" ? "" : $"`{unknown}` is not a row or an option. ")}Usage:
              [ROW...] [--out FOLDER]   measure on a GPU; write bench.json and bench.svg (default: {folder})
              [ROW...] --small          only check that the rows work, on any device
              --publish bench.json      put a result into docs/performance.md
            Rows: {string.Join(' ', Worker.Rows.Keys)}
            """);
        return 2;
    }

    if (!small && (CudaDevice.All.Count == 0 || CudaDevice.Default.IsEmulator))
    {
        Console.Error.WriteLine("The benchmarks need an NVIDIA GPU, and there is none in use. With MOORING_DEVICE=emulator, --small checks that they still run.");
        return 1;
    }

    string host = $"{Environment.ProcessorCount} cores, {RuntimeInformation.FrameworkDescription}, {RuntimeInformation.RuntimeIdentifier}";
    var run = new Run(CudaDevice.Default.Name, host, $"{DateTime.UtcNow:yyyy-MM-dd}", Peer.Description, Supervisor.Run(rows.Count > 0 ? rows : Worker.Rows.Keys, small));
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
