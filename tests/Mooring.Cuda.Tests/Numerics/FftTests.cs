using System.Numerics;

namespace Mooring.Cuda.Tests;

public sealed class FftTests : NumericsTest
{
    public static IEnumerable<object[]> Precisions => [[0f, default(ComplexF)], [0d, Complex.Zero]];

    [Theory]
    [MemberData(nameof(Precisions))]
    public void ComplexTransformsMatchTheDefinition<TReal, T>(TReal _, T __)
        where T : unmanaged => ForEachSeed<T>(count: 16, property: trial =>
    {
        FftShape shape = DrawShape(trial.Random);
        var (inverse, inPlace) = (trial.Random.Next(2) == 0, trial.Random.Next(3) == 0);
        Complex[] signal = Draw<T>(trial.Random, shape);
        Transform<T, T>(trial.Random, shape, inverse, signal, Definition(signal, shape, inverse ? 1 : -1), inPlace);
    });

    [Theory]
    [MemberData(nameof(Precisions))]
    public void RealTransformsMatchTheDefinitionBothWays<TReal, T>(TReal _, T __)
        where TReal : unmanaged
        where T : unmanaged => ForEachSeed<T>(count: 16, property: trial =>
    {
        FftShape shape = DrawShape(trial.Random);
        Complex[] signal = Draw<TReal>(trial.Random, shape);
        Complex[] half = [.. Definition(signal, shape, -1).Where((_, at) => at % shape.Width <= shape.Width / 2)];
        Transform<TReal, T>(trial.Random, shape, inverse: false, signal, half);
        Transform<T, TReal>(trial.Random, shape, inverse: true, half, [.. signal.Select(value => value * Points(shape))]);
    });

    [Fact]
    public void PlansThatLeftTheCacheAreMadeAgain()
    {
        using DeviceBuffer<ComplexF> ones = Gpu.Upload(Enumerable.Repeat<ComplexF>(1, 2 * 70).ToArray()), spectra = Gpu.Allocate<ComplexF>(2 * 70);
        foreach (int count in Enumerable.Range(1, 70).Append(1))
        {
            Gpu.Fft.Forward(ones.Slice(0, 2 * count), spectra.Slice(0, 2 * count), FftShape.Of1D(2).Batched(count));
        }

        Assert.Equal(Enumerable.Range(0, 2 * 70).Select(at => new ComplexF(at % 2 == 0 ? 2 : 0, 0)), spectra.ToArray());
    }

    [Fact]
    public void AnEmptyTransformDoesNothing()
    {
        using DeviceBuffer<float> signal = Gpu.Allocate<float>(0);
        using DeviceBuffer<ComplexF> spectrum = Gpu.Upload<ComplexF>([7]);
        Gpu.Fft.Forward(signal, spectrum.Slice(0, 0), FftShape.Of1D(0));
        Gpu.Fft.Inverse(spectrum.Slice(0, 0), signal, FftShape.Of2D(4, 4).Batched(0));
        Assert.Equal<ComplexF>([7], spectrum.ToArray());
    }

    [Fact]
    public void BadInputIsRefusedAndChangesNothing()
    {
        using DeviceBuffer<float> signal = Gpu.Upload(Ramp(12));
        using DeviceBuffer<ComplexF> spectrum = Gpu.Allocate<ComplexF>(12);
        Refusal.Says(() => Gpu.Fft.Forward(signal, spectrum, FftShape.Of2D(4, 3)), "output: the shape needs 1 of 3 x 3 x 1, which is 9 elements, got 12");
        Refusal.Says(() => Gpu.Fft.Forward(spectrum, spectrum, FftShape.Of3D(12, 1L << 32, 1L << 32)), "input: the shape needs");
        Refusal.Says(() => Gpu.Fft.Forward(spectrum.Slice(0, 8), spectrum.Slice(4, 8), FftShape.Of1D(8)), "overlaps");
        Refusal.Says(() => FftShape.Of2D(4, -1), "height");
        Refusal.Says(() => Gpu.Fft.Forward((DeviceBuffer<ComplexF>)null!, spectrum, FftShape.Of1D(12)), "input");
        Assert.Equal(new ComplexF[12], spectrum.ToArray());
    }

    private static long Points(FftShape shape) => shape.Width * shape.Height * shape.Depth;

    private static FftShape DrawShape(Random random) => (random.Next(4) switch
    {
        0 => FftShape.Of1D(random.Next(1, 20)),
        1 => FftShape.Of1D(random.Next(2) == 0 ? 64 : 131),
        2 => FftShape.Of2D(random.Next(1, 10), random.Next(1, 10)),
        _ => FftShape.Of3D(random.Next(1, 6), random.Next(1, 6), random.Next(2, 6)),
    }).Batched(random.Next(1, 4));

    private static Complex[] Draw<T>(Random random, FftShape shape)
        where T : unmanaged => [.. Enumerable.Range(0, (int)(Points(shape) * shape.BatchCount)).Select(_ => Numbers<T>.Draw(random))];

    /// <summary>The discrete Fourier transform, term by term.</summary>
    private static Complex[] Definition(Complex[] signals, FftShape shape, int sign)
    {
        var (width, height, points) = ((int)shape.Width, (int)shape.Height, (int)Points(shape));
        static double Turns(int a, int b, long size) => (double)(a * b % size) / size;
        Complex Wave(int a, int b) => Complex.FromPolarCoordinates(
            1, sign * 2 * Math.PI * (Turns(a, b, width) + Turns(a / width, b / width, height) + Turns(a / width / height, b / width / height, shape.Depth)));
        return [.. signals.Select((_, at) => Sum(points, other => signals[at - (at % points) + other] * Wave(at % points, other)))];
    }

    /// <summary>Transforms slices at random offsets, and requires the output, the input and their neighbours to be right.</summary>
    private void Transform<TInput, TOutput>(Random random, FftShape shape, bool inverse, Complex[] input, Complex[] expected, bool inPlace = false)
        where TInput : unmanaged
        where TOutput : unmanaged
    {
        int from = random.Next(3), to = inPlace ? from : random.Next(3);
        TInput[] before = [.. new TInput[from], .. input.Select(Numbers<TInput>.Narrow), default];
        using DeviceBuffer<TInput> source = Gpu.Upload(before);
        using DeviceBuffer<TOutput> target = inPlace ? (DeviceBuffer<TOutput>)(object)source : Gpu.Allocate<TOutput>(to + expected.Length + 1);
        (object, object, bool) call = (source.Slice(from, input.Length), target.Slice(to, expected.Length), inverse);
        Action run = call switch
        {
            (DeviceBuffer<ComplexF> a, DeviceBuffer<ComplexF> b, false) => () => Gpu.Fft.Forward(a, b, shape),
            (DeviceBuffer<ComplexF> a, DeviceBuffer<ComplexF> b, true) => () => Gpu.Fft.Inverse(a, b, shape),
            (DeviceBuffer<Complex> a, DeviceBuffer<Complex> b, false) => () => Gpu.Fft.Forward(a, b, shape),
            (DeviceBuffer<Complex> a, DeviceBuffer<Complex> b, true) => () => Gpu.Fft.Inverse(a, b, shape),
            (DeviceBuffer<float> a, DeviceBuffer<ComplexF> b, _) => () => Gpu.Fft.Forward(a, b, shape),
            (DeviceBuffer<ComplexF> a, DeviceBuffer<float> b, _) => () => Gpu.Fft.Inverse(a, b, shape),
            (DeviceBuffer<double> a, DeviceBuffer<Complex> b, _) => () => Gpu.Fft.Forward(a, b, shape),
            var (a, b, _) => () => Gpu.Fft.Inverse((DeviceBuffer<Complex>)a, (DeviceBuffer<double>)b, shape),
        };
        run();

        Complex[] padded = [.. new Complex[to], .. expected, 0];
        TOutput[] actual = target.ToArray();

        // The reference's own waves are good to a few times the spacing of doubles.
        Assert.All(Enumerable.Range(0, padded.Length), at => Numbers<TOutput>.Near(padded[at], Numbers<TOutput>.Widen(actual[at]), 8 * Points(shape), $"element {at} of {shape}"));
        Assert.True(inPlace || before.SequenceEqual(source.ToArray()), "the input changed");
    }
}
