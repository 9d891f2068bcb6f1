using System.Diagnostics;
using Mooring.Cuda;

namespace Mooring.Bench;

/// <summary>What the rows share: the sides, the sizes and the way samples are taken.</summary>
internal sealed class Rig
{
    private readonly Lazy<ISide?> peer;
    private readonly List<CudaInstance> workers = [];

    internal Rig(bool small)
    {
        Small = small;
        Gpu = CudaInstance.Open();

        // No cache has this text, so NVRTC is loaded when the baseline looks for it.
        Module = Gpu.Compile($"{Source}// {Guid.NewGuid()}");
        if (Gpu.Device.IsEmulator)
        {
            // C and ILGPU can't reach the emulator. Mooring stands in for C, so that every row's code runs.
            Mooring = Driver = new MooringSide(Gpu, Module, instance => instance.Compile(Source));
            peer = new(() => null);
        }
        else
        {
            var driver = new DriverSide(Gpu.Device.Ordinal, Source);
            (Mooring, Driver) = (new MooringSide(Gpu, Module, instance => instance.LoadModule(driver.Cubin)), driver);
            peer = new(OpenPeer);
        }
    }

    internal static string Source { get; } = Embedded("kernels.cu");

    internal bool Small { get; }

    internal CudaInstance Gpu { get; }

    internal CudaModule Module { get; }

    internal IFullSide Mooring { get; }

    internal IFullSide Driver { get; }

    /// <summary>Mooring, C and, if it is there, ILGPU, in that order.</summary>
    internal ISide[] Sides => peer.Value is { } other ? [Mooring, Driver, other] : [Mooring, Driver];

    /// <summary>Mooring in a worker with the default options. It starts when a row first asks for it.</summary>
    internal MooringSide Worker => field ??= OpenWorker(new WorkerOptions());

    internal static string Embedded(string name) => new StreamReader(typeof(Rig).Assembly.GetManifestResourceStream(name)!).ReadToEnd();

    internal static double Microseconds(Action work)
    {
        long start = Stopwatch.GetTimestamp();
        work();
        return Since(start);
    }

    internal static double Since(long start) => (Stopwatch.GetTimestamp() - start) * 1e6 / Stopwatch.Frequency;

    internal static double Median(IEnumerable<double> samples)
    {
        double[] sorted = [.. samples.Order()];
        return (sorted[sorted.Length / 2] + sorted[(sorted.Length - 1) / 2]) / 2;
    }

    internal static void Require(bool holds, string claim)
    {
        if (!holds)
        {
            throw new InvalidDataException($"Wrong result: it is not true that {claim}.");
        }
    }

    /// <summary>Waits for Mooring's deferred releases, which must not run during another side's sample.</summary>
    internal static void Settle() =>
        Require(SpinWait.SpinUntil(() => CudaDiagnostics.Snapshot().PendingReleases == 0, TimeSpan.FromSeconds(20)), "releases end");

    /// <summary>A count, or a token one in the smoke run.</summary>
    internal int Count(int full, int small = 2) => Small ? small : full;

    /// <summary>
    /// Each sampler's median. They take turns, so that a change in clocks or load falls on all alike, and the
    /// first round is a warm-up that does not count.
    /// </summary>
    internal double[] Medians(int rounds, params IEnumerable<Func<double>> samplers)
    {
        (Func<double> Take, List<double> Samples)[] all = [.. samplers.Select(sampler => (sampler, new List<double>()))];
        for (int round = 0; round <= Count(rounds, 1); round++)
        {
            for (int turn = 0; turn < all.Length; turn++)
            {
                (Func<double> take, List<double> samples) = all[(round + turn) % all.Length];
                samples.Add(take());
                Settle();
            }
        }

        return [.. all.Select(sampler => Median(sampler.Samples.Skip(1)))];
    }

    /// <summary>The worker stays until this process ends, so that its exit falls in no row's samples.</summary>
    internal MooringSide OpenWorker(WorkerOptions options)
    {
        CudaInstance gpu = CudaInstance.Open(Gpu.Device, new InstanceOptions { Worker = options });
        workers.Add(gpu);
        return new MooringSide(gpu, gpu.Compile(Source), instance => instance.Compile(Source));
    }

    private ISide? OpenPeer()
    {
        try
        {
            return Peer.Open(Gpu.Device.Ordinal);
        }
        catch (Exception error)
        {
            Console.Error.WriteLine($"{Peer.Label} is left out, because it did not start: {error}");
            return null;
        }
    }
}
