using System.Text;

namespace Mooring.Bench;

/// <summary>A run or a comparison as a Markdown table, padded so that it also reads well in a terminal.</summary>
internal static class Table
{
    internal static string Of(Run run)
    {
        var text = new StringBuilder($"{run.Device}; {run.Host}; {run.Peer}; {run.Date}.\n\n");
        text.Append(Grid([["Work", "Mooring", "Against", "Result", "Target", "Met"], .. run.Figures.Select(Cells)]));
        foreach (Outcome failed in run.Outcomes.Where(outcome => outcome.Error is not null))
        {
            text.Append($"\nRow `{failed.Row}` failed: {failed.Error}\n");
        }

        return text.ToString();
    }

    internal static string Of(IReadOnlyList<Change> changes, string device) =>
        Grid([["Work", "This build", "The other", "Cost ratio ± noise", "Rounds", "Verdict"], .. changes.Select(Cells)]) +
        $"\nOn {device}, {changes.Count(change => change.Verdict == Verdict.Slower)} of {changes.Count} figures are slower beyond the noise, " +
        $"and {changes.Count(change => change.Verdict == Verdict.Faster)} are faster.\n";

    /// <summary>Three significant digits, which is more than runs agree to.</summary>
    internal static string Number(double value) => Math.Abs(value) switch
    {
        0 => "0",
        >= 100 => $"{value:N0}",
        >= 10 => $"{value:F1}",
        _ => $"{value:F2}",
    };

    private static string Grid(List<string[]> lines)
    {
        int[] widths = [.. lines[0].Select((_, column) => lines.Max(line => line[column].Length))];
        lines.Insert(1, [.. widths.Select(width => new string('-', width))]);
        return string.Concat(lines.Select(line => $"| {string.Join(" | ", line.Select((cell, column) => cell.PadRight(widths[column])))} |\n"));
    }

    private static string[] Cells(Change change) =>
    [
        change.Work,
        Quantity(change.Ours, change.Unit),
        Quantity(change.Theirs, change.Unit),
        $"{change.Ratio:F2} ± {(change.Rounds > 1 ? $"{change.Noise:F2}" : "?")}",
        $"{change.Rounds}",
        change.Verdict switch { Verdict.Slower => "**slower**", Verdict.Faster => "faster", _ => "" },
    ];

    private static string Quantity(double value, string unit) =>
        unit == Figure.Microseconds && value >= 1000 ? $"{Number(value / 1000)} ms" : $"{Number(value)} {unit}";

    private static string[] Cells(Figure figure)
    {
        (string result, string target) = figure.Goal switch
        {
            Goal.None when figure is { Versus: not null, Speed: < 1 } && !Figure.IsRate(figure.Unit) => ($"{Number(1 / figure.Speed)} × the time", ""),
            Goal.None => (figure.Versus is null ? "" : $"{Number(figure.Speed)} × the speed", ""),
            Goal.CostAtMost => ($"{Number(figure.Score)} × the time", $"≤ {figure.Bound:#,0.##}"),
            Goal.SpeedAtLeast => ($"{Number(figure.Score)} × the speed", $"≥ {figure.Bound:#,0.##}"),
            _ => (figure.Versus is null ? "" : $"{Quantity(figure.Score, figure.Unit)} more", $"≤ {figure.Bound:#,0.##} {figure.Unit}"),
        };
        string against = figure.Versus is null ? "" : $"{figure.Versus}: {Quantity(figure.Theirs, figure.Unit)}";
        return [figure.Work, Quantity(figure.Mooring, figure.Unit), against, result, target, figure.Met switch { true => "yes", false => "**no**", null => "" }];
    }
}
