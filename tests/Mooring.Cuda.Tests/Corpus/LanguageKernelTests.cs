using static Mooring.Cuda.Tests.Corpus.Trial;

namespace Mooring.Cuda.Tests.Corpus;

public sealed class LanguageKernelTests
{
    private const string File = "language.cu";

    [Fact]
    public void Recurses() => Run(File, t =>
    {
        int[] counts = new int[40];
        t.Launch("recurse", 1, 40, counts);
        static int Factorial(int n) => Enumerable.Range(1, n).Aggregate(1, (product, factor) => product * factor);
        t.Exact(Table(40, i => Factorial((i % 4) + (i / 4 % 5)) / Factorial(i % 4) / Factorial(i / 4 % 5)), counts);
    });

    [Fact]
    public void FollowsPointersInInitializers() => Run(File, t =>
    {
        int[] values = t.Integers(50, -99, 99), primes = [3, 5, 7, 11];
        int[] expected = [.. values.Select((x, i) => new[] { -x, x * x, x / 2 }[i % 3] + primes[i % 4])];
        t.Launch("call_through_table", 1, 50, values);
        t.Exact(expected, values);
    });

    [Fact]
    public void CallsVirtualMethodsOfObjectsOnTheHeap() => Run(File, t =>
    {
        int[] values = t.Integers(70, 0, 999), expected = Array.ConvertAll(values, size => size * (size % 2 == 1 ? size : 3));
        t.Launch("call_virtually", 1, 70, values);
        t.Exact(expected, values);
    });

    [Fact]
    public void DivergesThroughASwitch() => Run(File, t =>
    {
        byte[] program = t.Bytes(60);
        uint[] results = new uint[128];
        t.Launch("interpret", 1, 128, program, 60, results);
        uint Interpret(int thread)
        {
            uint value = (uint)thread;
            for (int step = thread % 60; step < 60 && !(program[step] % 10 == 8 && value % 16 == 0); step++)
            {
                uint reversed = BitConverter.GetBytes(value).Aggregate(0u, (all, part) => (all << 8) | part);
                uint[] choices = [value + (uint)step, value * 31, value ^ (value >> 7), ~value - 5, value - 5, reversed, value, (value << 3) | (value >> 29), value, value / 3];
                value = choices[program[step] % 10];
                step += program[step] % 10 == 6 ? (int)(value & 1) : 0;
            }

            return value;
        }

        t.Exact(Table(128, Interpret), results);
    });

    [Fact]
    public void ReadsEveryAddressSpaceThroughOnePointer() => Run(File, t =>
    {
        sbyte[] values = Array.ConvertAll(t.Bytes(64), value => (sbyte)value);
        int[] constants = [-3, 1, 4, -1];
        long[] results = new long[64];
        t.Launch("mix_address_spaces", 1, 64, values, results);
        int[] Seen(int i) => Table(4, k => new[] { values[(i / 2) + k], values[(i / 2) + k] / 2, i - k, constants[k] }[i % 4]);
        t.Exact(Table(64, i => ((1L << 40) + Seen(i).Sum()) * Math.Min(100, Seen(i).Min())), results);
    });

    [Fact]
    public void TakesTurnsAtALock() => Run(File, t =>
    {
        int[] state = [0, 0];
        t.Launch("take_turns", 2, 40, state);
        t.Exact([0, 40 * 39], state);
    });

    [Fact]
    public void PrintsAsCDoes()
    {
        string output = Child.Run(Report);
        Assert.Contains("-42|   42|42   |+0042|007|0xff|ABC|010|-2|-1099511627776|ffffffffffffffff", output);
        Assert.Contains("123.456000|  123.46|123.5   |-123.456|2|1.234560e+02|1.23E-04|123.456|1.23456e+08|100000|1E-05", output);
        Assert.Contains("text|    ab|ab    |ab|z|%", output);
    }

    [Fact]
    [Isolated]
    [FaultsTheDevice]
    [EmulatorOnly("faults the device")]
    public void AFailedAssertionNamesItselfAndItsThread()
    {
        using var gpu = CudaInstance.Open();
        gpu.Compile(Source(File)).GetKernel("insist").Launch(new LaunchShape(1, 64), 37);
        string message = Assert.Throws<CudaDeviceFaultedException>(gpu.Synchronize).Message;
        Assert.Contains("`threadIdx.x < limit` failed", message);
        Assert.Contains("thread (37, 0, 0)", message);
    }

    private static void Report()
    {
        using var gpu = CudaInstance.Open();
        gpu.Compile(Source(File)).GetKernel("report").Launch(new LaunchShape(1, 1), 42, 123.456);
        gpu.Synchronize();
    }
}
