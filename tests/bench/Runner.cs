using System.Diagnostics;

namespace Mooring.Bench;

/// <summary>The process that measures. It prints one line of JSON as each row ends.</summary>
internal static class Runner
{
    /// <summary>Released builds know it by this word, and <see cref="Comparison"/> starts them with it.</summary>
    internal const string Mode = "--worker";

    internal static readonly OrderedDictionary<string, Func<Rig, IEnumerable<Figure>>> Rows = new()
    {
        ["launch"] = Launches.Single,
        ["typed"] = Launches.Typed,
        ["arguments"] = Loops.Arguments,
        ["constants"] = Loops.Constants,
        ["overlap"] = Overlaps.Streams,
        ["threads"] = Launches.Threads,
        ["graph"] = Launches.Graph,
        ["cycle"] = Lifetimes.Cycle,
        ["allocate"] = Lifetimes.Allocation,
        ["large"] = Transfers.Large,
        ["sizes"] = Transfers.Sizes,
        ["pinned"] = Transfers.Pinned,
        ["strided"] = Images.Strided,
        ["sgemm"] = Products.Sgemm,
        ["opengl"] = Frames.OpenGl,
        ["axpy"] = SmallCalls.Axpy,
        ["fft"] = SmallCalls.Fft,
        ["pipeline"] = Pipelines.Frames,
        ["await"] = Waits.Await,
        ["dispose"] = Lifetimes.Dispose,
        ["crowd"] = Lifetimes.Crowd,
        ["cache"] = Compiles.Cache,
        ["algorithms"] = Primitives.Compare,
        ["worker-idle"] = Workers.Idle,
        ["worker-launch"] = Workers.Launch,
        ["worker-large"] = Workers.Large,
        ["worker-sgemm"] = Workers.Sgemm,
        ["worker-recovery"] = Recoveries.AfterFaults,
    };

    /// <summary>The row of this name, or all of a family: <c>worker</c> selects <c>worker-idle</c> and its like.</summary>
    internal static IEnumerable<string> Select(string name) => Rows.Keys.Where(row => row == name || row.StartsWith($"{name}-", StringComparison.Ordinal));

    /// <summary>Stops at the first row that fails, because it may have left the device unusable.</summary>
    internal static void Run(IEnumerable<string> rows, bool small)
    {
        Rig? rig = null;
        foreach (string row in rows)
        {
            var clock = Stopwatch.StartNew();
            try
            {
                Figure[] figures = [.. Rows[row](rig ??= new Rig(small))];
                Console.WriteLine(Json.Line(new Outcome(row, clock.Elapsed.TotalSeconds, figures, null)));
            }
            catch (Exception error)
            {
                Console.Error.WriteLine(error);
                Console.WriteLine(Json.Line(new Outcome(row, clock.Elapsed.TotalSeconds, [], error.GetBaseException().Message)));
                return;
            }

            GC.Collect();
        }
    }
}
