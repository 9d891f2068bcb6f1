namespace Mooring.Bench;

/// <summary>Puts a run's tables and chart into the documentation.</summary>
internal static class Page
{
    internal static void Refresh(Run run, string page)
    {
        ILookup<bool, Outcome> ofAlgorithms = run.Outcomes.ToLookup(outcome => outcome.Row == "algorithms");
        if (ofAlgorithms.Contains(true))
        {
            Replace(Path.Combine(Path.GetDirectoryName(page)!, "algorithms.md"), "results", Table.Of(run with { Outcomes = [.. ofAlgorithms[true]] }));
        }

        ILookup<bool, Outcome> inWorkers = ofAlgorithms[false].ToLookup(outcome => outcome.Row.StartsWith("worker-", StringComparison.Ordinal));
        if (inWorkers.Contains(true))
        {
            Replace(page, "worker results", Table.Of(run with { Outcomes = [.. inWorkers[true]] }));
        }

        if (inWorkers.Contains(false))
        {
            (Run rest, string chart) = (run with { Outcomes = [.. inWorkers[false]] }, Path.ChangeExtension(page, ".svg"));
            Replace(page, "results", $"{Table.Of(rest)}\n![Speed against C and ILGPU]({Path.GetFileName(chart)})\n");
            File.WriteAllText(chart, Chart.Of(rest));
        }
    }

    private static void Replace(string page, string part, string content)
    {
        (string text, string first, string last) = (File.ReadAllText(page), $"<!-- {part} -->", $"<!-- end of {part} -->");
        int start = text.IndexOf(first, StringComparison.Ordinal), end = text.IndexOf(last, StringComparison.Ordinal);
        if (start < 0 || end < start)
        {
            throw new IOException($"{page} must contain {first} and then {last}.");
        }

        File.WriteAllText(page, $"{text[..start]}{first}\n{content}{text[end..]}");
    }
}
