using Mooring.Cuda.Algorithms;
using static Mooring.Cuda.Tests.Algorithms.Numbers;

namespace Mooring.Cuda.Tests.Algorithms;

public sealed class RandomTests : InstanceTest
{
    // Random123's known answers for philox4x32 with 10 rounds: the counter, the key and the result.
    private static readonly uint[][] Published =
    [
        [0, 0, 0, 0, 0, 0, 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
        [~0u, ~0u, ~0u, ~0u, ~0u, ~0u, 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0, 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ];

    // The API reaches only the counter's low half, so this calls the kernels' own function.
    [Fact]
    public void PhiloxGivesItsPublishedAnswers()
    {
        var options = new CompileOptions { IncludeDirectories = { TestHost.RepositoryPath("dotnet/Mooring.Cuda.Algorithms/Kernels") } };
        using CudaModule module = Gpu.Compile("""
            #include "random.cu"
            __global__ void answer(unsigned* words) { *(uint4*)words = philox(*(uint4*)words, u64(words[5]) << 32 | words[4]); }
            """, options);
        foreach (uint[] row in Published)
        {
            using DeviceBuffer<uint> words = Gpu.Upload(row);
            module.GetKernel("answer").Launch(new LaunchShape(1, 1), words);
            Assert.Equal(row.Skip(6), words.ToArray().Take(4));
            Assert.Equal(row.Skip(6), Philox([.. row.Take(4)], row[4], row[5]));
        }

        using DeviceBuffer<uint> first = Gpu.Allocate<uint>(4);
        first.FillRandomBits(seed: 0);
        Assert.Equal(Published[0].Skip(6), first.ToArray());
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void AnElementDependsOnlyOnTheSeedAndItsPlaceInTheSequence(bool isChecked) => Trial.ForEachType(isChecked, Sequences<int>);

    [Theory]
    [InlineData(0, 0)]
    [InlineData(3, 3)]
    [InlineData(1, 2)]
    public void WholeTilesAgreeWithTheirEdges(int place, int offset)
    {
        const int Length = (3 * 4096) - 2;
        using DeviceBuffer<uint> all = Gpu.Allocate<uint>(place + Length + 8);
        all.Slice(place, Length).FillRandomBits(new RandomSeed(9, offset));
        IEnumerable<uint> words = Enumerable.Range(offset, Length).Select(index => (uint)Word(9, (ulong)index, 4));
        Assert.Equal([.. new uint[place], .. words, .. new uint[8]], all.ToArray());
    }

    [Fact]
    public void TheNumbersHaveTheMomentsOfTheirDistributions()
    {
        using DeviceBuffer<float> values = Gpu.Allocate<float>(TestHost.OnEmulator ? 50_000 : 50_000_000);
        double error = 5 / Math.Sqrt(values.Length);
        values.FillUniform(3);
        Assert.Equal([0.5, 1 / 12.0], [values.MeanAndVariance().Mean, values.MeanAndVariance().Variance], error * 0.3);
        Assert.True(values.Min() >= 0 && values.Max() < 1);
        values.FillNormal(3);
        Assert.Equal([0.0, 1], [values.MeanAndVariance().Mean, values.MeanAndVariance().Variance], error * 1.5);
    }

    [Fact]
    public void ARangeOrAMeanAndDeviationRescalesTheSameSequence()
    {
        Rescales<float>(1e-4);
        Rescales<double>(1e-12);

        // Half of these would round up to the range's end.
        using DeviceBuffer<float> coarse = Gpu.Allocate<float>(100);
        coarse.FillUniform(1, 1 << 23, (1 << 23) + 1);
        Assert.Equal(Enumerable.Repeat((float)(1 << 23), 100), coarse.ToArray());

        void Rescales<T>(double tolerance)
            where T : unmanaged
        {
            using DeviceBuffer<T> plain = Gpu.Allocate<T>(1001), scaled = Gpu.Allocate<T>(1001);
            plain.FillUniform(-5);
            scaled.FillUniform(-5L, lower: -10, upper: 30);
            Assert.Equal(Array.ConvertAll(plain.ToArray(), value => (40 * Real(value)) - 10), Array.ConvertAll(scaled.ToArray(), Real), tolerance);
            plain.FillNormal(-5);
            scaled.FillNormal(new RandomSeed(-5), mean: 100, standardDeviation: 15);
            Assert.Equal(Array.ConvertAll(plain.ToArray(), value => (15 * Real(value)) + 100), Array.ConvertAll(scaled.ToArray(), Real), tolerance);
        }
    }

    // The hashes are the emulator's, whose values the test above compares with plain C#.
    [Fact]
    public void EveryDeviceGivesTheSameBits()
    {
        using DeviceBuffer<float> singles = Gpu.Allocate<float>(40_000);
        using DeviceBuffer<double> doubles = Gpu.Allocate<double>(20_000);
        singles.FillNormal(2026);
        doubles.FillNormal(2026);
        Assert.Equal((15141287124376615312, 17986050203164293086), (Hash(singles.ToArray()), Hash(doubles.ToArray())));

        static ulong Hash<T>(T[] values)
            where T : unmanaged => values.Aggregate(0ul, (hash, value) => (hash * 1099511628211) ^ Bits(value));
    }

    private static uint[] Philox(uint[] counter, uint low, uint high)
    {
        for (int round = 0; round < 10; round++, low += 0x9E3779B9, high += 0xBB67AE85)
        {
            (ulong a, ulong b) = (counter[0] * 0xD2511F53ul, counter[2] * 0xCD9E8D57ul);
            counter = [(uint)(b >> 32) ^ counter[1] ^ low, (uint)b, (uint)(a >> 32) ^ counter[3] ^ high, (uint)a];
        }

        return counter;
    }

    private static ulong Word(ulong seed, ulong index, int bytes)
    {
        ulong counter = index / (ulong)(16 / bytes);
        uint[] block = Philox([(uint)counter, (uint)(counter >> 32), 0, 0], (uint)seed, (uint)(seed >> 32));
        int bit = 8 * bytes * (int)(index % (ulong)(16 / bytes));
        return ((((ulong)block[(bit / 64 * 2) + 1] << 32) | block[bit / 64 * 2]) >> (bit % 64)) & (ulong.MaxValue >> (64 - (8 * bytes)));
    }

    private static unsafe void Sequences<T>(Trial trial)
        where T : unmanaged
    {
        int bytes = sizeof(T), digits = bytes == 4 ? 24 : 53;
        if (!IsInteger<T>() && bytes == 2)
        {
            Assert.Contains("float or double", Assert.Throws<ArgumentException>(() => trial.Room<T>(1).FillUniform(0)).Message);
            return;
        }

        foreach (int length in trial.Lengths(16 / bytes, 4096 / bytes, 16384 / bytes))
        {
            // One offset carries into the counter's second word.
            ulong seed = trial.Random.Word(), offset = new ulong[] { 0, (ulong)trial.Random.Next(40), ((16ul << 32) / (ulong)bytes) - 5, trial.Random.Word() / 2 }[trial.Random.Next(4)];
            var start = new RandomSeed((long)seed, (long)offset);
            IEnumerable<ulong> indices = Enumerable.Range(0, length).Select(i => offset + (ulong)i);
            DeviceBuffer<T> placed = trial.Room<T>(length);
            if (IsInteger<T>())
            {
                placed.FillRandomBits(start);
                SameBits([.. indices.Select(index => FromBits<T>(Word(seed, index, bytes)))], placed.ToArray());
                continue;
            }

            placed.FillUniform(start);
            SameBits([.. indices.Select(index => Nearest<T>((Word(seed, index, bytes) >> ((8 * bytes) - digits)) / Math.Pow(2, digits)))], placed.ToArray());
            placed.FillNormal(start);
            Assert.Equal([.. indices.Select(Normal)], Array.ConvertAll(placed.ToArray(), Real), bytes == 4 ? 3e-6 : 1e-13);

            double Normal(ulong index)
            {
                double whole = Math.Pow(2, 8 * bytes), angle = 2 * Math.PI * Word(seed, index | 1, bytes) / whole;
                double radius = Math.Sqrt(-2 * Math.Log(Real(Nearest<T>(Word(seed, index & ~1ul, bytes) | 1)) / whole));
                return radius * (index % 2 == 0 ? Math.Cos(angle) : Math.Sin(angle));
            }
        }
    }
}
