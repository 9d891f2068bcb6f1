using System.Diagnostics;
using Mooring.Cuda;

namespace Mooring.Bench;

/// <summary>The row about the disk cache. Hits are timed in a new process, which remembers nothing else.</summary>
internal static class Compiles
{
    internal const string Mode = "--time-compiles";

    internal static IEnumerable<Figure> Cache(Rig rig)
    {
        int first = Random.Shared.Next(1 << 30), count = rig.Count(7);
        double miss = Time(rig.Gpu, first, count);
        using Process fresh = Supervisor.Start(Supervisor.Self, [Mode, $"{first}", $"{count}"]);
        string output = fresh.StandardOutput.ReadToEnd();
        Rig.Require(double.TryParse(output, out double hit), "a new process compiles the same sources");
        return [new("Compile and load, from the disk cache", Figure.Microseconds, hit, "a miss", miss, Goal.SpeedAtLeast, 20)];
    }

    /// <summary>The median time to compile sources that differ in one number, less a first that warms up.</summary>
    internal static double Time(CudaInstance gpu, int first, int count) => Rig.Median(Enumerable.Range(first, count).Select(stamp =>
    {
        string source = $"{Rig.Source}extern \"C\" __global__ void stamp(int* value) {{ *value = {stamp}; }}\n";
        long start = Stopwatch.GetTimestamp();
        using CudaModule module = gpu.Compile(source);
        double time = Rig.Since(start);

        using DeviceBuffer<int> value = gpu.Allocate<int>(1);
        module.GetKernel("stamp").Launch(new LaunchShape(1, 1), value);
        Rig.Require(value.ToArray()[0] == stamp, "the module is the one that its source describes");
        return time;
    }).ToList().Skip(1));
}
