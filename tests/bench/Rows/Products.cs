namespace Mooring.Bench;

/// <summary>The row about matrix products.</summary>
internal static class Products
{
    internal static IEnumerable<Figure> Sgemm(Rig rig) =>
        [Compare(rig, rig.Count(4096, 32), rig.Count(3), 15, Goal.SpeedAtLeast, 0.99), Compare(rig, rig.Count(64, 8), rig.Count(200), 61, Goal.CostAtMost, 1.06)];

    /// <summary>The microseconds that a product takes on each of two sides, whose results are checked.</summary>
    internal static double[] Times(Rig rig, IFullSide first, IFullSide second, int order, int batch, int rounds)
    {
        float[] a = Transfers.Noise(order * order), b = Transfers.Noise(order * order);
        using IProduct ours = first.CreateProduct(a, b, order);
        ours.Multiply(1);
        using IProduct theirs = second.CreateProduct(a, b, order);
        double[] times = rig.Medians(rounds, () => Rig.Microseconds(() => ours.Multiply(batch)) / batch, () => Rig.Microseconds(() => theirs.Multiply(batch)) / batch);

        foreach (float[] c in new[] { ours.Read(), theirs.Read() })
        {
            double error = 0, norm = 0;
            for (int sample = 0; sample < 256; sample++)
            {
                int row = Random.Shared.Next(order), column = Random.Shared.Next(order);
                double exact = Enumerable.Range(0, order).Sum(k => (double)a[(row * order) + k] * b[(k * order) + column]);
                error += Math.Pow(c[(row * order) + column] - exact, 2);
                norm += exact * exact;
            }

            // TF32, which would be a faster and different product, is near 3e-4.
            Rig.Require(Math.Sqrt(error / norm) < 2e-5, "the product has single precision");
        }

        return times;
    }

    private static Figure Compare(Rig rig, int order, int batch, int rounds, Goal goal, double bound)
    {
        double[] times = Times(rig, rig.Mooring, rig.Driver, order, batch, rounds);
        return new($"SGEMM at {order}", Figure.Microseconds, times[0], DriverSide.Label, times[1], goal, bound);
    }
}
