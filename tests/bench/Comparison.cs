using System.Diagnostics;

namespace Mooring.Bench;

/// <summary>
/// Runs this build's benchmarks and another build's in turns. A round is a new process of each, because figures differ
/// more between processes than within one. Every row gets a few rounds, and the time left goes to rows that look slower.
/// </summary>
internal sealed class Comparison(string theirs, bool small)
{
    private const int LeastRounds = 3, MostRounds = 12;

    private readonly List<(Outcome Ours, Outcome Theirs)> pairs = [];

    internal List<string> Failures { get; } = [];

    /// <summary>Begins no round that would end after <paramref name="seconds"/>, but for the first.</summary>
    internal void Run(IReadOnlyList<string> rows, double seconds)
    {
        var clock = Stopwatch.StartNew();
        for (int round = 1; rows.Count > 0 && round <= MostRounds; round++)
        {
            double began = clock.Elapsed.TotalSeconds;
            Dictionary<string, double> costs = Round(rows, oursFirst: round % 2 == 1);
            double now = clock.Elapsed.TotalSeconds;
            Console.Error.WriteLine($"Round {round}, {now - began:F0} s: {string.Join(' ', rows)}");

            // Starting the two processes will take as long again, and the cheapest rows get the rest.
            double left = seconds - now - Math.Max(0, now - began - costs.Values.Sum());
            HashSet<string> suspects = [.. Changes().Where(change => change.Ratio > 1 + Change.LeastNoise).Select(change => change.Row)];
            IEnumerable<string> wanted = costs.Keys.Where(row => round < LeastRounds || suspects.Contains(row));
            HashSet<string> next = [.. wanted.OrderBy(row => costs[row]).TakeWhile(row => (left -= costs[row]) >= 0)];
            rows = [.. rows.Where(next.Contains)];
        }
    }

    /// <summary>Each figure that both builds gave. A row may give one figure several times, against different baselines.</summary>
    internal List<Change> Changes() =>
    [
        .. from pair in pairs
           from ours in pair.Ours.Figures.DistinctBy(figure => figure.Work)
           from other in pair.Theirs.Figures.Where(figure => figure.Work == ours.Work && figure.Unit == ours.Unit).Take(1)
           group (ours.Mooring, other.Mooring) by (pair.Ours.Row, ours.Work, ours.Unit) into rounds
           select new Change(rounds.Key.Row, rounds.Key.Work, rounds.Key.Unit, [.. rounds]),
    ];

    /// <summary>Gives the seconds that each row took in both builds together, unless it failed.</summary>
    private Dictionary<string, double> Round(IReadOnlyList<string> rows, bool oursFirst)
    {
        List<Outcome> Take(string program) => Supervisor.Run(program, rows, small, outcome =>
        {
            if (outcome.Error is not null)
            {
                Failures.Add($"Row `{outcome.Row}` failed in {program}: {outcome.Error}");
            }
        });

        List<Outcome> first = Take(oursFirst ? Supervisor.Self : theirs), second = Take(oursFirst ? theirs : Supervisor.Self);
        (Outcome Ours, Outcome Theirs)[] ended = [.. (oursFirst ? first.Zip(second) : second.Zip(first)).Where(pair => pair is ({ Error: null }, { Error: null }))];
        pairs.AddRange(ended);
        return ended.ToDictionary(pair => pair.Ours.Row, pair => pair.Ours.Seconds + pair.Theirs.Seconds);
    }
}
