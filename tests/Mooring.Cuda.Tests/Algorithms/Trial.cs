using System.Reflection;

namespace Mooring.Cuda.Tests.Algorithms;

/// <summary>A seeded property test of an algorithm, on the suite's device or on an emulator with every check.</summary>
internal sealed class Trial : IDisposable
{
    private const byte Fence = 0xA5;
    private const int Margin = 32;

    private readonly bool isChecked;
    private readonly List<(DeviceBuffer<byte> Whole, long Start, long End)> placed = [];
    private string subject = "";

    public Trial(bool isChecked)
    {
        Skip.If(isChecked && !IsMainRun, "the kernels are the same on every runtime, so one run checks them");
        this.isChecked = isChecked;
        Gpu = isChecked ? Checks.Checked.Open() : CudaInstance.Open();
    }

    public CudaInstance Gpu { get; }

    public Random Random { get; } = new(17);

    /// <summary>Whether there is time for every type at every length.</summary>
    public bool IsExhaustive => TestHost.Soak || !Gpu.Device.IsEmulator;

    /// <summary>Other runtimes, and workers, get a few of the types.</summary>
    public static IEnumerable<Type> Types => IsMainRun || !TestHost.OnEmulator ? Numbers.All : Numbers.All.Take(2);

    /// <summary>Whether this run of the suite has the tests that need not be repeated on each runtime.</summary>
    public static bool IsMainRun => TestHost.Soak || (Environment.Version.Major >= 10 && !TestHost.InWorkers && TestHost.OnEmulator);

    /// <summary>Runs a generic method, which takes the trial, for each element type.</summary>
    public static void ForEachType(bool isChecked, Action<Trial> property)
    {
        using var trial = new Trial(isChecked);
        foreach (Type type in Types)
        {
            trial.Run(property, type);
        }
    }

    /// <summary>Runs a generic method with other type arguments than the delegate has.</summary>
    public void Run(Action<Trial> property, params Type[] types)
    {
        try
        {
            property.Method.GetGenericMethodDefinition().MakeGenericMethod(types).Invoke(null, [this]);
        }
        catch (TargetInvocationException failure)
        {
            Assert.Fail($"{string.Join(" and ", types.Select(type => type.Name))}, {subject}: {failure.InnerException}");
        }
    }

    /// <summary>Lengths at and beside each boundary, and 0 to 2, each of them <see cref="Fenced"/>.</summary>
    public IEnumerable<int> Lengths(params int[] boundaries)
    {
        IEnumerable<int> Around(int boundary) =>
            IsExhaustive || (!isChecked && IsMainRun && boundary < 10_000) ? [boundary - 1, boundary, boundary + 1] : [boundary + 1];

        int[] larger = Gpu.Device.IsEmulator ? [] : [Random.Next(200_000, 300_000)];
        return Fenced([.. boundaries.SelectMany(Around), 0, 1, 2, .. larger]);
    }

    /// <summary>After each of these lengths, no byte beside a placed buffer may have changed.</summary>
    public IEnumerable<int> Fenced(params int[] lengths)
    {
        foreach (int length in lengths)
        {
            subject = $"length {length}";
            yield return length;
            foreach ((DeviceBuffer<byte> whole, long start, long end) in placed)
            {
                Assert.True(whole.Slice(0, start).ToArray().Concat(whole.Slice(end).ToArray()).All(value => value == Fence), "a write left its slice");
                whole.Dispose();
            }

            placed.Clear();
        }
    }

    /// <summary>A slice with these values, which is aligned half of the time.</summary>
    public DeviceBuffer<T> Place<T>(T[] values)
        where T : unmanaged
    {
        DeviceBuffer<T> slice = Room<T>(values.Length);
        slice.CopyFrom(values);
        return slice;
    }

    /// <summary>The same with rubbish in it.</summary>
    public unsafe DeviceBuffer<T> Room<T>(int length)
        where T : unmanaged
    {
        long start = (Margin + (Random.Next(2) * Random.Next(16))) * sizeof(T), bytes = (long)length * sizeof(T);
        byte[] fences = new byte[start + bytes + Margin];
        for (int i = 0; i < fences.Length; i++)
        {
            fences[i] = Fence;
        }

        DeviceBuffer<byte> whole = Gpu.Upload(fences);
        placed.Add((whole, start, start + bytes));
        return whole.Slice(start, bytes).Cast<T>();
    }

    public void Dispose() => Gpu.Dispose();
}
