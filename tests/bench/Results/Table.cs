using System.Text;

namespace Mooring.Bench;

/// <summary>A run as a Markdown table, padded so that it also reads well in a terminal.</summary>
internal static class Table
{
    internal static string Of(Run run)
    {
        List<string[]> lines = [["Work", "Mooring", "Against", "Result", "Target", "Met"], .. run.Figures.Select(Cells)];
        int[] widths = [.. lines[0].Select((_, column) => lines.Max(line => line[column].Length))];
        lines.Insert(1, [.. widths.Select(width => new string('-', width))]);

        var text = new StringBuilder($"{run.Device}; {run.Host}; {run.Peer}; {run.Date}. ");
        text.Append($"{run.Figures.Count(figure => figure.Met == true)} of {run.Figures.Count(figure => figure.Met is not null)} targets met.\n\n");
        foreach (string[] line in lines)
        {
            text.Append("| ").AppendJoin(" | ", line.Select((cell, column) => cell.PadRight(widths[column]))).Append(" |\n");
        }

        foreach (Outcome failed in run.Outcomes.Where(outcome => outcome.Error is not null))
        {
            text.Append($"\nRow `{failed.Row}` failed: {failed.Error}\n");
        }

        return text.ToString();
    }

    /// <summary>Three significant digits, which is more than runs agree to.</summary>
    internal static string Number(double value) => Math.Abs(value) switch
    {
        0 => "0",
        >= 100 => $"{value:N0}",
        >= 10 => $"{value:F1}",
        _ => $"{value:F2}",
    };

    private static string Quantity(double value, string unit) =>
        unit == Figure.Microseconds && value >= 1000 ? $"{Number(value / 1000)} ms" : $"{Number(value)} {unit}";

    private static string[] Cells(Figure figure)
    {
        (string result, string target) = figure.Goal switch
        {
            Goal.None => (figure.Versus is null ? "" : $"{Number(figure.Speed)} × the speed", ""),
            Goal.CostAtMost => ($"{Number(figure.Score)} × the time", $"≤ {figure.Bound:#,0.##}"),
            Goal.SpeedAtLeast => ($"{Number(figure.Score)} × the speed", $"≥ {figure.Bound:#,0.##}"),
            _ => (figure.Versus is null ? "" : $"{Quantity(figure.Score, figure.Unit)} more", $"≤ {figure.Bound:#,0.##} {figure.Unit}"),
        };
        string against = figure.Versus is null ? "" : $"{figure.Versus}: {Quantity(figure.Theirs, figure.Unit)}";
        return [figure.Work, Quantity(figure.Mooring, figure.Unit), against, result, target, figure.Met switch { true => "yes", false => "**no**", null => "" }];
    }
}
