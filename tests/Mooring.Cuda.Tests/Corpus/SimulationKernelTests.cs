using static Mooring.Cuda.Tests.Corpus.Trial;

namespace Mooring.Cuda.Tests.Corpus;

public sealed class SimulationKernelTests
{
    private const string File = "simulations.cu";

    [Fact]
    public void AttractsBodies() => Run(File, t =>
    {
        float[] bodies = t.Floats(4 * 96), accelerations = new float[3 * 96];
        t.Launch("gravity", new LaunchShape(2, 48, 48 * 16), bodies, accelerations);
        double Gap(int i, int j, int axis) => bodies[(4 * j) + axis] - bodies[(4 * i) + axis];
        double Pull(int i, int j, int axis) => Gap(i, j, axis) * bodies[(4 * j) + 3] * Math.Pow(Sum(3, a => Gap(i, j, a) * Gap(i, j, a)) + 0.1, -1.5);
        t.Close(Table(3 * 96, n => Sum(96, j => Pull(n / 3, j, n % 3))), accelerations, 5e-5);
    });

    [Fact]
    public void MarchesRaysToWhereTheyHit() => Run(File, t =>
    {
        float[] depths = new float[20 * 20];
        t.Launch("march", (3, 3), (8, 8), depths, 20);
        static double Depth(int pixel)
        {
            double x = ((pixel % 20) - 9.5) / 20, y = ((pixel / 20) - 9.5) / 20, z = 1 / Math.Sqrt((x * x) + (y * y) + 1);
            return 9 * z * z >= 8 ? (3 * z) - Math.Sqrt((9 * z * z) - 8) : 6 / z;
        }

        t.Close(Table(400, Depth), depths, 1e-3);
    });

    [Fact]
    public void CountsMandelbrotIterations() => Run(File, t =>
    {
        int[] counts = new int[48 * 32];
        t.Launch("mandelbrot", 32, 48, counts);
        static int Escape(int pixel)
        {
            int count = 0;
            for (double x = 0, y = 0; count < 100 && (x * x) + (y * y) <= 4; count++)
            {
                (x, y) = ((x * x) - (y * y) + ((pixel % 48 / 16.0) - 2), (2 * x * y) + ((pixel / 48 / 16.0) - 1));
            }

            return count;
        }

        t.Exact(Table(counts.Length, Escape), counts);
    });

    [Fact]
    public void PricesOptions() => Run(File, t =>
    {
        float[] spots = t.Floats(100, 0.7, 1.4), prices = new float[100];
        t.Launch("price_calls", 1, 100, spots, prices, 1f, 0.0625f, 0.25f, 4f);
        static double Normal(double x) => (1 + Erf(x / Math.Sqrt(2))) / 2;
        t.Close(spots.Select(spot => (spot * Normal((2 * Math.Log(spot)) + 0.75)) - (Math.Exp(-0.25) * Normal((2 * Math.Log(spot)) + 0.25))), prices, 2e-6);
    });

    [Fact]
    public void ThrowsRandomDarts() => Run(File, t =>
    {
        uint[] hits = [0];
        t.Launch("throw_darts", 3, 50, hits, 1UL << 63, 40);
        static int Hits(ulong state) => Table(40, _ => state = unchecked((state * 6364136223846793005) + 1442695040888963407))
            .Count(bits => Math.Pow(bits >> 49, 2) + Math.Pow((bits >> 34) & 0x7fff, 2) < 1 << 30);
        t.Exact([(uint)Sum(150, i => Hits((1UL << 63) + (ulong)i))], hits);
    });

    [Fact]
    public void DropsParticlesInAWorldPassedByValue() => Run(File, t =>
    {
        double[] particles = t.Doubles(2 * 50), expected = [.. particles];
        t.Launch("fall", 1, 50, particles, KernelArg.Of(new World(1, 9.75, 0.03125f, 60)));
        for (int n = 0; n < 60 * 50; n++)
        {
            ref double height = ref expected[n % 50 * 2], speed = ref expected[(n % 50 * 2) + 1];
            speed -= 9.75 / 32;
            height += speed / 32;
            (height, speed) = height < 0 ? (-height, Math.Abs(speed)) : (height, speed);
        }

        t.Close(expected, particles, 1e-13);
    });

    [Fact]
    public void ClustersWithFloatAtomics() => Run(File, t =>
    {
        float[] points = t.Floats(600), centres = [0.625f, 0.125f, 0.875f, 0.375f], totals = new float[8];
        t.Launch("cluster", 6, 100, points, centres, 4, totals);
        t.Close(Table(8, i => points.Where(p => Math.Abs(p - centres[i / 2]) < 0.125).Sum(p => i % 2 == 0 ? (double)p : 1)), totals, 1e-5);
    });

    [Fact]
    public void TabulatesTheFloatLibrary() => Run(File, t =>
    {
        float[] inputs = t.Floats(96, 0.01), results = new float[96 * 32];
        t.Launch("float_library", 1, 96, inputs, results);
        t.Close(inputs.SelectMany(x => Library(x)), results, t.FastMath ? 2e-5 : 2e-6);
    });

    [Fact]
    public void TabulatesTheDoubleLibrary() => Run(File, t =>
    {
        double[] inputs = t.Doubles(96, 0.01), results = new double[96 * 32];
        t.Launch("double_library", 1, 96, inputs, results);
        t.Close(inputs.SelectMany(Library), results, 4e-15);
    });

    [Fact]
    public void ReducesHugeAngles() => Run(File, t =>
    {
        double[] angles = Array.ConvertAll(t.Doubles(40, 1e10, 1e11), Math.Floor), results = new double[80];
        t.Launch("huge_angles", 1, 40, angles, results);

        // Not every runtime's Math.Sin is accurate this far out.
        IEnumerable<double> reduced = angles.Select(angle => (double)((long)angle % 6.2831853071795864769252867666m));
        t.Close(reduced.SelectMany(angle => new[] { Math.Sin(angle), Math.Cos(angle) }), results, 3e-15);
    });

    private static double Erf(double x)
    {
        double sum = 0, power = x;
        for (int n = 0; n < 40; n++, power *= -x * x / n)
        {
            sum += power / ((2 * n) + 1);
        }

        return 2 / Math.Sqrt(Math.PI) * sum;
    }

    private static double[] Library(double x)
    {
        double big = x * 64, root = Math.Pow(big, 1.0 / 3);
        return
        [
            Math.Sin(big), Math.Cos(big), Math.Tan(x), Math.Asin(x), Math.Acos(x), Math.Atan(big),
            Math.Sinh(x), Math.Cosh(x), Math.Tanh(x), Math.Exp(x), Math.Pow(2, x), Math.Exp(x) - 1,
            Math.Log(big), Math.Log(big, 2), Math.Log10(big), Math.Log(1 + x), root, root,
            Math.Sqrt(big), 1 / Math.Sqrt(x + 1), Math.Sqrt((x * x) + (big * big)), Erf(x), Math.Floor(big), Math.Ceiling(big),
            Math.Round(big, MidpointRounding.AwayFromZero), Math.Round(big), Math.Truncate(-big), x * 8, big % 3, Math.Atan2(x, 1 - big),
            Math.Log(big + Math.Sqrt((big * big) + 1)), 1 / (x + 1),
        ];
    }

    private readonly struct World(byte bounces, double gravity, float step, short steps)
    {
        public readonly byte Bounces = bounces;
        public readonly double Gravity = gravity;
        public readonly float Step = step;
        public readonly short Steps = steps;
    }
}
