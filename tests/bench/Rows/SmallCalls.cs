using System.Numerics;
using System.Runtime.InteropServices;
using Mooring.Cuda;
using static Mooring.Bench.Baseline;

namespace Mooring.Bench;

/// <summary>The rows about library calls that are so short that their overhead shows. Each sample is a batch and one wait.</summary>
internal static unsafe class SmallCalls
{
    internal static IEnumerable<Figure> Axpy(Rig rig)
    {
        const int Length = 1024;
        int batch = rig.Count(200);

        // Small integers, so that the sums are exact.
        float[] terms = [.. Enumerable.Range(0, Length).Select(_ => (float)Random.Shared.Next(100))];
        using DeviceBuffer<float> x = rig.Gpu.Upload(terms), y = rig.Gpu.Allocate<float>(Length);
        void Ours()
        {
            for (int i = 0; i < batch; i++)
            {
                rig.Gpu.Blas.Axpy(2, x.AsVector(), y.AsVector());
            }
        }

        return [Compare(rig, "Axpy of 1,024", batch, y, Ours, sums => sums.SequenceEqual(terms.Select(term => 2 * batch * term)), stream =>
        {
            Check(baseline_blas_create(LoadedLibraries(), stream, out nint blas));
            (ulong from, ulong to) = (x.Address, y.Address);
            return (() => baseline_axpy(blas, from, to, Length, batch), () => baseline_blas_destroy(blas));
        })];
    }

    internal static IEnumerable<Figure> Fft(Rig rig)
    {
        (int side, int batch) = (rig.Count(256, 8), rig.Count(200));
        ComplexF[] signal = MemoryMarshal.Cast<float, ComplexF>(Transfers.Noise(2 * side * side)).ToArray();
        using DeviceBuffer<ComplexF> input = rig.Gpu.Upload(signal), output = rig.Gpu.Allocate<ComplexF>(signal.Length);
        void Ours()
        {
            for (int i = 0; i < batch; i++)
            {
                rig.Gpu.Fft.Forward(input, output, FftShape.Of2D(side, side));
            }
        }

        Complex Direct(int bin) => signal
            .Select((value, at) => (Complex)value * Complex.FromPolarCoordinates(1, -2 * Math.PI * ((at / side * (bin / side)) + (at % side * (bin % side))) / side))
            .Aggregate(Complex.Add);
        (int Bin, Complex Value)[] known = [.. Enumerable.Range(0, 8).Select(_ => Random.Shared.Next(signal.Length)).Select(bin => (bin, Direct(bin)))];
        return [Compare(rig, "FFT of 256 × 256", batch, output, Ours, bins => known.All(it => (it.Value - bins[it.Bin]).Magnitude < 1e-4 * side), stream =>
        {
            Check(baseline_plan(LoadedLibraries(), stream, side, out int plan));
            (ulong from, ulong to) = (input.Address, output.Address);
            return (() => baseline_transform(plan, from, to, batch), () => baseline_plan_destroy(plan));
        })];
    }

    private static Figure Compare<T>(
        Rig rig, string work, int batch, DeviceBuffer<T> output, Action ours, Func<T[], bool> isRight, Func<nint, (Func<nint> Run, Func<nint> End)> inC)
        where T : unmanaged
    {
        double Time(Action enqueue, Action wait)
        {
            output.Clear();
            rig.Gpu.Synchronize();
            double time = Rig.Microseconds(enqueue + wait) / batch;
            Rig.Require(isRight(output.ToArray()), $"{work} is right");
            return time;
        }

        // This also loads the library for C, which can't reach the emulator.
        double Ours() => Time(ours, rig.Gpu.Synchronize);
        double[] times = [Ours(), Ours()];
        if (!rig.Gpu.Device.IsEmulator)
        {
            Check(baseline_stream_create(out nint stream));
            (Func<nint> run, Func<nint> end) = inC(stream);
            times = rig.Medians(61, Ours, () => Time(() => Check(run()), () => Check(baseline_wait(stream))));
            Check(end());
            Check(baseline_stream_destroy(stream));
        }

        return new(work, Figure.Microseconds, times[0], DriverSide.Label, times[1], Goal.CostAtMost, 1.06);
    }
}
