using Mooring.Cuda;
using static Mooring.Bench.Figure;

namespace Mooring.Bench;

/// <summary>The rows about loops that set constants, bind textures and launch. Each sample is a batch of rounds and one wait.</summary>
internal sealed class Loops : IDisposable
{
    private const int Width = 16;
    private static readonly LaunchShape Block = new(1, Width);
    private static readonly string[] Eight = ["c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7"];

    private readonly Rig rig;
    private readonly CudaModule module;
    private readonly DeviceBuffer<int> sums;
    private readonly int[][] texels = [.. Enumerable.Range(0, 2).Select(_ => Enumerable.Range(0, Width).Select(_ => Random.Shared.Next()).ToArray())];
    private readonly Texture<int>[] textures;
    private readonly nint stream;
    private readonly int rounds;

    private Loops(Rig rig)
    {
        (this.rig, rounds, module, sums) = (rig, rig.Count(200), Compile(rig.Gpu), rig.Gpu.Allocate<int>(Width));
        textures = [.. texels.Select(values => rig.Gpu.CreateTexture(values, TextureShape.Of2D(Width, 1)))];
        if (!rig.Gpu.Device.IsEmulator)
        {
            Baseline.Check(Baseline.baseline_loops_load(Rig.Embedded("loops.cu")));
            Baseline.Check(Baseline.baseline_stream_create(out stream));
        }
    }

    /// <summary>As baseline_loops.h numbers them.</summary>
    private enum InC { Index, Word, Settings, Eight, Struct, Texel }

    internal static CudaModule Compile(CudaInstance gpu) => gpu.Compile($"#define REFERENCES\n{Rig.Embedded("loops.cu")}");

    internal static IEnumerable<Figure> Arguments(Rig rig)
    {
        using var loops = new Loops(rig);
        (Kernel texel, Kernel given, Kernel index) = (loops.module.GetKernel("add_texel"), loops.module.GetKernel("add_struct"), loops.module.GetKernel("add_index"));
        using Owned<DeviceBuffer<int>> others = new(Enumerable.Range(0, loops.rounds).Select(_ => rig.Gpu.Allocate<int>(1)));
        return
        [
            .. loops.Compare("Launch with a texture", _ => texel.Launch(Block, loops.sums, loops.textures[0]), (_, at) => loops.texels[0][at], InC.Texel, 1.05),
            .. loops.Compare("Launch with a 64-byte struct", round => given.Launch(Block, loops.sums, KernelArg.Of(new Settings(round))), (round, at) => round + at, InC.Struct, 1.05),
            .. loops.Compare("Launch with another buffer each time", round => index.Launch(Block, loops.sums, KernelArg.Uses(others[round])), (_, at) => at, InC.Index, null),
        ];
    }

    internal static IEnumerable<Figure> Constants(Rig rig)
    {
        using var loops = new Loops(rig);
        (CudaModule module, Texture<int>[] textures, int[][] texels) = (loops.module, loops.textures, loops.texels);
        Action<int> Then(string kernel, Action<int> set)
        {
            Kernel found = module.GetKernel(kernel);
            return round =>
            {
                set(round);
                found.Launch(Block, loops.sums);
            };
        }

        void SetEight(int first)
        {
            for (int k = 0; k < Eight.Length; k++)
            {
                module.SetConstant(Eight[k], first + k);
            }
        }

        void SetAllAgain(int round)
        {
            SetEight(0);
            module.BindTexture("first", textures[0]);
            module.BindTexture("second", textures[1]);
        }

        return
        [
            .. loops.Compare("Set a 4-byte constant, launch", Then("add_word", round => module.SetConstant("c0", round)), (round, _) => round, InC.Word, 1.05),
            .. loops.Compare("Set a 64-byte constant, launch", Then("add_settings", round => module.SetConstant("settings", new Settings(round))), (round, at) => round + at, InC.Settings, 1.05),
            .. loops.Compare("Set 8 constants, launch", Then("add_eight", SetEight), (round, _) => (8 * round) + 28, InC.Eight, 0.5),
            .. loops.Compare("Set 8 constants and 2 textures as they were, launch", Then("add_all", SetAllAgain), (_, at) => 28 + texels[0][at] + texels[1][at], InC.Index, 1.25, "C's bare launch"),
            .. loops.Compare("Bind another texture, launch", Then("add_first", round => module.BindTexture("first", textures[round % 2])), (round, at) => texels[round % 2][at], InC.Word, 1.05, "C's 4-byte constant and launch"),
        ];
    }

    public void Dispose()
    {
        module.Unload();
        sums.Dispose();
        Array.ForEach(textures, texture => texture.Dispose());
        Baseline.Check(stream == 0 ? 0 : Baseline.baseline_stream_destroy(stream));
    }

    /// <summary>Times a round of Mooring's against a loop of C's. <paramref name="added"/> gives what a round adds to each sum.</summary>
    private Figure[] Compare(string work, Action<int> round, Func<int, int, int> added, InC loop, double? bound, string versus = DriverSide.Label)
    {
        long allocated = 0;
        void Ours()
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (int number = 0; number < rounds; number++)
            {
                round(number);
            }

            allocated = GC.GetAllocatedBytesForCurrentThread() - before;
            rig.Gpu.Synchronize();
        }

        int AddedInC(int number, int at) => loop switch
        {
            InC.Index => at,
            InC.Word => number,
            InC.Eight => (8 * number) + 28,
            InC.Texel => texels[0][at],
            _ => number + at,
        };

        // C can't reach the emulator.
        (ulong address, ulong texture) = (sums.Address, textures[0].TextureObject);
        double[] times = rig.Medians(
            101,
            () => Time(work, Ours, added),
            () => stream == 0 ? Time(work, Ours, added) : Time(versus, () => Baseline.Check(Baseline.baseline_loop(stream, (int)loop, address, texture, rounds)), AddedInC));
        return [new(work, Microseconds, times[0], versus, times[1], bound is null ? Goal.None : Goal.CostAtMost, bound ?? 0), Limit($"{work}: managed memory", "B", allocated / (double)rounds, 0)];
    }

    private double Time(string side, Action batch, Func<int, int, int> added)
    {
        sums.Clear();
        rig.Gpu.Synchronize();
        double time = Rig.Microseconds(batch) / rounds;
        IEnumerable<int> expected = Enumerable.Range(0, Width).Select(at => Enumerable.Range(0, rounds).Aggregate(0, (sum, round) => sum + added(round, at)));
        Rig.Require(sums.ToArray().SequenceEqual(expected), $"each launch saw its own round's values ({side})");
        return time;
    }

    private unsafe struct Settings
    {
        private fixed int values[Width];

        internal Settings(int first)
        {
            for (int at = 0; at < Width; at++)
            {
                values[at] = first + at;
            }
        }
    }
}
