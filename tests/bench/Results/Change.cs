namespace Mooring.Bench;

internal enum Verdict
{
    WithinNoise,
    Slower,
    Faster,
}

/// <summary>One figure of this build beside the other build's, from rounds in which each measured it once.</summary>
internal sealed class Change(string row, string work, string unit, IReadOnlyList<(double Ours, double Theirs)> rounds)
{
    /// <summary>A smaller change counts as noise, however steady the rounds are.</summary>
    internal const double LeastNoise = 0.02;

    internal string Row => row;

    internal string Work => work;

    internal string Unit => unit;

    internal int Rounds => rounds.Count;

    internal double Ours => rounds.Average(round => round.Ours);

    internal double Theirs => rounds.Average(round => round.Theirs);

    /// <summary>This build's cost over the other's, so more than 1 is worse. The cost of a rate is its inverse.</summary>
    internal double Ratio => Ours == Theirs ? 1 : Costs.Average(cost => cost.Ours) / Costs.Average(cost => cost.Theirs);

    /// <summary>Three standard errors of the rounds' differences, as a share of the other build's cost.</summary>
    internal double Noise
    {
        get
        {
            double[] differences = [.. Costs.Select(cost => cost.Ours - cost.Theirs)];
            double mean = differences.Average();
            double error = Math.Sqrt(differences.Sum(difference => Math.Pow(difference - mean, 2)) / (Rounds - 1) / Rounds);

            // Where the other build's cost is zero, as for bytes allocated, any cost at all is a change.
            double theirs = Costs.Average(cost => cost.Theirs);
            return Math.Max(LeastNoise, theirs == 0 ? 0 : 3 * error / theirs);
        }
    }

    internal Verdict Verdict => Rounds < 2 || Math.Abs(Ratio - 1) <= Noise ? Verdict.WithinNoise : Ratio > 1 ? Verdict.Slower : Verdict.Faster;

    private IEnumerable<(double Ours, double Theirs)> Costs => Figure.IsRate(unit) ? rounds.Select(round => (1 / round.Ours, 1 / round.Theirs)) : rounds;
}
