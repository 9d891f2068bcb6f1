using Mooring.Cuda;
using Mooring.Cuda.Algorithms;

namespace Mooring.Bench;

/// <summary>The row about Mooring.Cuda.Algorithms. Both sides work on the same uniform numbers, and both are checked.</summary>
internal static class Primitives
{
    private const int Bins = 256;

    internal static IEnumerable<Figure> Compare(Rig rig)
    {
        int length = rig.Count(64 << 20, 2000), batch = rig.Count(20, 1);
        using DeviceBuffer<float> input = rig.Gpu.Allocate<float>(length), output = rig.Gpu.Allocate<float>(length), keys = rig.Gpu.Allocate<float>(length);
        (DeviceBuffer<float> few, DeviceBuffer<float> total, DeviceBuffer<int> counts) = (input.Slice(0, 1000), output.Slice(0, 1), output.Slice(0, Bins).Cast<int>());
        input.FillUniform(1);
        float[] values = input.ToArray();
        (double sum, double sumOfFew, float returned) = (values.Sum(value => (double)value), values.Take(1000).Sum(), 0);
        int[] expected = new int[Bins];
        Array.ForEach(values, value => expected[(int)(value * Bins)]++);
        CubSide? cub = rig.Gpu.Device.IsEmulator ? null : CubSide.Open(rig.Gpu.Device, length);

        Figure Row(string name, Primitive work, DeviceBuffer<float> read, int repeats, Action once, Func<bool> isRight, double bound)
        {
            double Sample(Action all)
            {
                if (work == Primitive.Sort)
                {
                    keys.CopyFrom(input);
                }

                rig.Gpu.Synchronize();
                return Rig.Microseconds(all) / repeats;
            }

            void Ours()
            {
                for (int i = 0; i < repeats; i++)
                {
                    once();
                }

                rig.Gpu.Synchronize();
            }

            Action[] sides = cub is null ? [Ours] : [Ours, () => returned = cub.Run(work, read, output, repeats)];
            foreach (Action side in sides)
            {
                output.Clear();
                Sample(side);
                Rig.Require(isRight(), $"\"{name}\" is right");
            }

            double[] times = rig.Medians(31, sides.Select(side => new Func<double>(() => Sample(side))));
            return cub is null
                ? new(name, Figure.Microseconds, times[0], null, 0, Goal.None, 0)
                : new(name, Figure.Microseconds, times[0], work == Primitive.Uniform ? "cuRAND" : "CUB", times[1], bound > 1 ? Goal.CostAtMost : Goal.SpeedAtLeast, bound);
        }

        bool IsSorted() => keys.ToArray() is var sorted && sorted.Zip(sorted.Skip(1)).All(pair => pair.First <= pair.Second) && IsNear(sum, sorted.Sum(key => (double)key), 1e-9);
        return
        [
            Row("Sum", Primitive.Sum, input, batch, () => input.Sum(total), () => IsNear(sum, total.ToArray()[0], 1e-5), 0.95),
            Row("Inclusive scan", Primitive.Scan, input, batch, () => input.InclusiveScan(output), () => IsNear(sum, output.Slice(length - 1).ToArray()[0], 1e-4), 0.9),
            Row("Histogram of 256 bins", Primitive.Histogram, input, batch, () => input.Histogram(counts, 0, 1), () => counts.ToArray().SequenceEqual(expected), 0.95),
            Row("Sort", Primitive.Sort, keys, 1, () => keys.Sort(), IsSorted, 0.85),
            Row("Uniform numbers", Primitive.Uniform, input, batch, () => output.FillUniform(2), () => IsNear(length / 2.0, output.Sum(), 3 / Math.Sqrt(length)), 0.95),
            Row("A sum of 1,000, returned", Primitive.SumToHost, few, rig.Count(200), () => returned = few.Sum(), () => IsNear(sumOfFew, returned, 1e-5), 1.15),
        ];
    }

    private static bool IsNear(double expected, double actual, double share) => Math.Abs(actual - expected) <= share * expected;
}
