using System.Runtime.InteropServices;
using Mooring.Cuda;
using static Mooring.Bench.Baseline;

namespace Mooring.Bench;

/// <summary>The row about frames that go through an upload, a constant, a kernel and a download, two at a time.</summary>
internal static unsafe class Pipelines
{
    internal static IEnumerable<Figure> Frames(Rig rig)
    {
        (int count, int frames) = (rig.Count(3840 * 2160, 1024), rig.Count(40, 4));
        int[] source = MemoryMarshal.Cast<float, int>(Transfers.Noise(count)).ToArray();
        int[][] results = [new int[count], new int[count]];
        CudaModule module = Loops.Compile(rig.Gpu);
        Kernel brighten = module.GetKernel("brighten");
        using Owned<CudaStream> streams = new(results.Select(_ => rig.Gpu.CreateStream()));
        using Owned<DeviceBuffer<int>> inputs = new(results.Select(_ => rig.Gpu.Allocate<int>(count))), outputs = new(results.Select(_ => rig.Gpu.Allocate<int>(count)));

        void Ours()
        {
            Task[] downloads = [Task.CompletedTask, Task.CompletedTask];
            for (int frame = 0; frame < frames; frame++)
            {
                int lane = frame % 2;
                inputs[lane].CopyFrom(source, streams[lane]);
                module.SetConstant("c0", frame);
                brighten.Launch(streams[lane], LaunchShape.Cover(count), outputs[lane], inputs[lane], count);
                downloads[lane].Wait();
                downloads[lane] = outputs[lane].CopyToAsync(results[lane], streams[lane]);
            }

            Task.WaitAll(downloads);
        }

        double Rate(Action run, Func<int, Span<int>> resultOf)
        {
            double rate = frames * 1e6 / Rig.Microseconds(run);
            for (int lane = 0; lane < 2; lane++)
            {
                int frame = frames - 2 + lane;
                Rig.Require(resultOf(lane).SequenceEqual([.. source.Select(value => value + frame)]), "each frame has its own constant");
                resultOf(lane).Clear();
            }

            return rate;
        }

        double OurRate() => Rate(Ours, lane => results[lane]);
        double[] rates = rig.Gpu.Device.IsEmulator ? rig.Medians(7, OurRate, OurRate) : BesideC();
        module.Unload();
        return [new("4K frames through upload, constant, kernel and download", "frames/s", rates[0], $"{DriverSide.Label} pinned", rates[1], Goal.SpeedAtLeast, 0.9)];

        double[] BesideC()
        {
            static nint Pin(int count)
            {
                Check(baseline_pin(4L * count, out void* host));
                return (nint)host;
            }

            Check(baseline_loops_load(Rig.Embedded("loops.cu")));
            Check(baseline_stream_create(out nint first));
            Check(baseline_stream_create(out nint second));
            nint[] hosts = [Pin(count), Pin(count), Pin(count)];
            source.CopyTo(new Span<int>((void*)hosts[2], count));
            ulong[] lanes = [(ulong)first, inputs[0].Address, outputs[0].Address, (ulong)hosts[0], (ulong)second, inputs[1].Address, outputs[1].Address, (ulong)hosts[1]];
            double[] both = rig.Medians(7, OurRate, () => Rate(() => Check(baseline_frames(lanes, (void*)hosts[2], count, frames)), lane => new((void*)hosts[lane], count)));
            Array.ForEach(hosts, host => Check(baseline_unpin((void*)host)));
            Array.ForEach([first, second], stream => Check(baseline_stream_destroy(stream)));
            return both;
        }
    }
}
