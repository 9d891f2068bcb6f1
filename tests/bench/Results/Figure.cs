using System.Text.Json.Serialization;

namespace Mooring.Bench;

/// <summary>How a figure is held to its bound.</summary>
internal enum Goal
{
    /// <summary>There is no target.</summary>
    None,

    /// <summary>Mooring's cost over the other's is at most the bound.</summary>
    CostAtMost,

    /// <summary>Mooring's speed over the other's is at least the bound.</summary>
    SpeedAtLeast,

    /// <summary>Mooring's value less the other's, if there is one, is at most the bound.</summary>
    ExcessAtMost,
}

/// <summary>One line of the table: a median for Mooring, one for what it is compared with, and the target.</summary>
internal sealed record Figure(string Work, string Unit, double Mooring, string? Versus, double Theirs, Goal Goal, double Bound)
{
    internal const string Microseconds = "µs";
    internal const string Milliseconds = "ms";
    internal const string GigabytesPerSecond = "GB/s";

    /// <summary>How many times as fast as the other Mooring is.</summary>
    [JsonIgnore]
    public double Speed => IsRate(Unit) ? Mooring / Theirs : Theirs / Mooring;

    /// <summary>The value that the bound applies to.</summary>
    public double Score => Goal switch
    {
        Goal.CostAtMost => 1 / Speed,
        Goal.SpeedAtLeast => Speed,
        _ => Mooring - Theirs,
    };

    public bool? Met => Goal switch
    {
        Goal.None => null,
        Goal.SpeedAtLeast => Score >= Bound,
        _ => Score <= Bound,
    };

    /// <summary>Whether more of this unit is better.</summary>
    internal static bool IsRate(string unit) => unit.EndsWith("/s", StringComparison.Ordinal);

    internal static Figure Limit(string work, string unit, double value, double bound) =>
        new(work, unit, value, null, 0, Goal.ExcessAtMost, bound);
}

/// <summary>What one row gave: its figures, or why it has none.</summary>
internal sealed record Outcome(string Row, double Seconds, IReadOnlyList<Figure> Figures, string? Error);

/// <summary>A whole run, as the result file holds it.</summary>
internal sealed record Run(string Device, string Host, string Date, string Peer, IReadOnlyList<Outcome> Outcomes)
{
    [JsonIgnore]
    public IEnumerable<Figure> Figures => Outcomes.SelectMany(outcome => outcome.Figures);
}
