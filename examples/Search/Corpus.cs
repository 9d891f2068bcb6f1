using System.Numerics;
using Mooring.Cuda;

namespace Mooring.Examples;

/// <summary>Seeded random vectors of about unit length, and a search of them on the CPU.</summary>
internal sealed class Corpus
{
    private static readonly float[] Widened = [.. Enumerable.Range(0, 1 << 16).Select(bits => (float)Float16.FromBits((ushort)bits))];

    private readonly int count;
    private readonly int dimensions;

    public Corpus(int count, int dimensions)
    {
        (this.count, this.dimensions) = (count, dimensions);
        Values = GC.AllocateUninitializedArray<Float16>(count * dimensions);
        Float16[] levels = [.. Enumerable.Range(0, 256).Select(level => (Float16)(((level / 127.5f) - 1) * MathF.Sqrt(3f / dimensions)))];
        Parallel.For(0, count, index =>
        {
            Span<Float16> vector = Row(index);
            ulong state = (ulong)index;
            for (int at = 0; at < vector.Length; at++)
            {
                state = ((state ^ (state >> 29)) * 0x9e3779b97f4a7c15) + 1;
                vector[at] = levels[state >> 56];
            }
        });
    }

    public Float16[] Values { get; }

    /// <summary>A query that is nearest to the vector at <paramref name="index"/>: that vector, with noise.</summary>
    public Float16[] QueryNear(int index)
    {
        var random = new Random(index);
        return [.. Row(index).ToArray().Select(value => (Float16)(value * (0.5f + random.NextSingle())))];
    }

    /// <summary>For each query, whether its answer has true scores, and no vector that it lacks scores higher.</summary>
    public bool[] Check(Float16[][] queries, Match[][] answers)
    {
        const float Tolerance = 1e-4f;
        float[][] wide = [.. queries.Select(query => query.Select(value => (float)value).ToArray())];
        bool[] right = [.. answers.Select(answer => answer.DistinctBy(match => match.Index).Count() == SearchIndex.Top)];
        Parallel.For(0, count, () => new float[dimensions], (index, _, vector) =>
        {
            Span<Float16> stored = Row(index);
            for (int at = 0; at < vector.Length; at++)
            {
                vector[at] = Widened[stored[at].Bits];
            }

            for (int request = 0; request < queries.Length; request++)
            {
                float score = Dot(vector, wide[request]), limit = answers[request][^1].Score;
                bool wrong = score > limit + Tolerance;
                foreach (Match match in answers[request])
                {
                    wrong = match.Index == index ? !(Math.Abs(match.Score - score) <= Tolerance) : wrong;
                }

                if (wrong)
                {
                    right[request] = false;
                }
            }

            return vector;
        }, _ => { });
        return right;
    }

    /// <summary>The length must be a multiple of the CPU's vector width.</summary>
    private static float Dot(float[] x, float[] y)
    {
        Vector<float> sums = default;
        for (int at = 0; at < x.Length; at += Vector<float>.Count)
        {
            sums += new Vector<float>(x, at) * new Vector<float>(y, at);
        }

        return Vector.Sum(sums);
    }

    private Span<Float16> Row(int index) => Values.AsSpan(index * dimensions, dimensions);
}
