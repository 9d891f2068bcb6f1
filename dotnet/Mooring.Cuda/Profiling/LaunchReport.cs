using System.Globalization;

namespace Mooring.Cuda;

/// <summary>The times that a <see cref="LaunchTimer"/> had at one moment. It is plain data, which outlives the timer and the instance.</summary>
public sealed class LaunchReport
{
    internal LaunchReport(IEnumerable<LaunchTimes> rows) =>
        Rows = Array.AsReadOnly(rows.OrderByDescending(row => row.Total).ThenBy(row => row.Name, StringComparer.Ordinal).ToArray());

    /// <summary>One row for each name, with the largest total first.</summary>
    public IReadOnlyList<LaunchTimes> Rows { get; }

    /// <summary>The rows as a table for people to read, in milliseconds.</summary>
    public override string ToString()
    {
        List<string[]> lines = [["Kernel", "Count", "Total ms", "Mean ms", "Min ms", "Max ms", "Untimed"], .. Rows.Select(Cells)];
        int columns = lines[0].Length - (Rows.Any(row => row.Untimed > 0) ? 0 : 1);
        int[] widths = [.. Enumerable.Range(0, columns).Select(column => lines.Max(line => line[column].Length))];
        string Align(string[] line) => string.Join("  ", widths.Select((width, column) => column == 0 ? line[0].PadRight(width) : line[column].PadLeft(width)));
        return string.Join(Environment.NewLine, lines.Select(Align));
    }

    private static string[] Cells(LaunchTimes row)
    {
        string Time(TimeSpan time) => row.Count == 0 ? "-" : time.TotalMilliseconds.ToString("F4", CultureInfo.InvariantCulture);
        static string Number(long number) => number.ToString(CultureInfo.InvariantCulture);
        return [row.Name, Number(row.Count), Time(row.Total), Time(row.Mean), Time(row.Min), Time(row.Max), Number(row.Untimed)];
    }
}
