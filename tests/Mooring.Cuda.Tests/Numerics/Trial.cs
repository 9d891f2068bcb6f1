using System.Numerics;

namespace Mooring.Cuda.Tests;

/// <summary>One seeded case of a property test. When it ends, it requires that no input has changed.</summary>
internal sealed class Trial<T>(CudaInstance gpu, int seed) : IDisposable
    where T : unmanaged
{
    private readonly List<Placed<T>> inputs = [];
    private readonly List<IDisposable> owned = [];

    public Random Random { get; } = new(seed);

    public static void Each(CudaInstance gpu, int count, Action<Trial<T>> property)
    {
        for (int seed = 0; seed < TestHost.Count(count, 50 * count); seed++)
        {
            using var trial = new Trial<T>(gpu, seed);
            try
            {
                property(trial);
                trial.inputs.ForEach(input => input.ExpectUnchanged());
            }
            catch (Exception error)
            {
                Assert.Fail($"seed {seed}: {error}");
            }
        }
    }

    /// <summary>Mostly small, sometimes empty, and sometimes past a warp.</summary>
    public int Size() => Random.Next(12) switch { 0 => 0, 1 => Random.Next(30, 40), _ => Random.Next(1, 8) };

    /// <summary>Zero and one take paths of their own in BLAS.</summary>
    public Complex Factor() => Random.Next(6) switch { 0 => 0, 1 => 1, _ => Numbers<T>.Draw(Random) };

    public TEnum Pick<TEnum>(int count)
        where TEnum : Enum => (TEnum)(object)Random.Next(count);

    public Placed<T> Input(int rows, int columns, int count = 1, Func<int, int, Complex, Complex>? adjust = null) =>
        Watch(Place<T>(rows, columns, count, input: true, adjust));

    public Placed<T> InputVector(int length) => Watch(Output(length, 1));

    public Placed<T> Output(int rows, int columns = 1, int count = 1) => Place<T>(rows, columns, count, input: false, null);

    public Placed<TOther> Place<TOther>(int rows, int columns, int count, bool input, Func<int, int, Complex, Complex>? adjust)
        where TOther : unmanaged
    {
        var placed = new Placed<TOther>(gpu, Random, rows, columns, count, input, adjust);
        owned.Add(placed);
        return placed;
    }

    public void Dispose() => owned.ForEach(placed => placed.Dispose());

    private Placed<T> Watch(Placed<T> input)
    {
        inputs.Add(input);
        return input;
    }
}
