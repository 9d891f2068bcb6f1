using Mooring.Cuda;
using static Mooring.Bench.Figure;

namespace Mooring.Bench;

/// <summary>The row about work that need not wait for a long kernel.</summary>
internal static class Overlaps
{
    internal static IEnumerable<Figure> Streams(Rig rig)
    {
        CudaModule module = Loops.Compile(rig.Gpu);
        Kernel late = module.GetKernel("add_word_late");
        (var one, long nanoseconds) = (new LaunchShape(1, 1), rig.Count(200, 1) * 1_000_000L);
        using Owned<CudaStream> streams = new([rig.Gpu.CreateStream(), rig.Gpu.CreateStream()]);
        using Owned<DeviceBuffer<int>> sums = new(streams.Select(_ => rig.Gpu.Allocate<int>(1)));
        int[] expected = new int[2], downloaded = new int[1];
        int value = 0;
        void Add(int sum, int stream, long delay)
        {
            module.SetConstant("c0", ++value, streams[stream]);
            late.Launch(streams[stream], one, sums[sum], delay);
            expected[sum] += value;
        }

        double Both() => Rig.Microseconds(() =>
        {
            Add(0, 0, nanoseconds);
            Add(1, 1, nanoseconds);
            rig.Gpu.Synchronize();
        });

        double Download()
        {
            Add(0, 0, 0);
            late.Launch(streams[0], one, sums[1], nanoseconds);
            expected[1] += value;
            double time = Rig.Microseconds(() => sums[0].CopyTo(downloaded, streams[1]));
            Rig.Require(downloaded[0] == expected[0], "the download followed the kernel that wrote it");
            rig.Gpu.Synchronize();
            return time;
        }

        double[] times = rig.Medians(5, Both, Download);
        Rig.Require(sums.Select(sum => sum.ToArray()[0]).SequenceEqual(expected), "each kernel saw its own constant");
        module.Unload();
        return
        [
            Limit("Two 200 ms kernels on two streams, each after its own constant", Milliseconds, times[0] / 1000, 210),
            Limit("Download a finished buffer beside a later 200 ms kernel", Milliseconds, times[1] / 1000, 1),
        ];
    }
}
