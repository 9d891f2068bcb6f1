using System.Globalization;
using System.Runtime.InteropServices;
using System.Text;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Tests;

/// <summary>The controls of one emulated device. Disposing it removes every failure, stall, hold and limit.</summary>
public sealed class Emulator(int ordinal = 0) : IDisposable
{
    /// <summary>The driver's <c>CUDA_ERROR_OUT_OF_MEMORY</c>.</summary>
    public const int OutOfMemory = 2;

    /// <summary>How many streams and calls are stopped at a hold or a stall right now.</summary>
    public long Waiting => Number(Command("waiting"));

    /// <summary>How often a failure or stall has fired since <see cref="Clear"/>, and on which call it last did.</summary>
    public (long Count, string Call) Injected => Command("injected").Split(' ') is var words ? (Number(words[0]), words[1]) : default;

    /// <summary>What the emulated driver holds, by kind. A kind with nothing alive is absent.</summary>
    public Dictionary<string, (long Count, long Bytes)> Ledger() =>
        Rows("ledger")
            .Select(row => (Kind: string.Join(" ", row.Take(row.Length - 2)), Tally: (Number(row[row.Length - 2]), Number(row[row.Length - 1]))))
            .Where(row => row.Kind != "signals") // What a worker's device writes its progress to.
            .ToDictionary(row => row.Kind, row => row.Tally);

    /// <summary>The ledger's row for one kind, such as "event" or "memory".</summary>
    public (long Count, long Bytes) Alive(string kind) => Ledger().TryGetValue(kind, out (long, long) tally) ? tally : default;

    /// <summary>The size and the <c>CUDA_ARRAY3D</c> flags of each live array.</summary>
    public (long Width, long Height, long Depth, long Flags)[] Arrays() =>
        [.. Rows("arrays").Select(row => (Number(row[0]), Number(row[1]), Number(row[2]), Number(row[3])))];

    /// <summary>How often each driver function has been called.</summary>
    public Dictionary<string, long> CallCounts() => Rows("calls").ToDictionary(row => row[0], row => Number(row[1]));

    /// <summary>How often the driver functions whose names start with <paramref name="prefix"/> have been called.</summary>
    public long Calls(string prefix = "") => CallCounts().Where(row => row.Key.StartsWith(prefix, StringComparison.Ordinal)).Sum(row => row.Value);

    /// <summary>The stale handles, wrong contexts and double frees that the driver has seen since this was last called.</summary>
    public string[] TakeMisuses() => Lines("misuses");

    /// <summary>Fails the calls whose names start with <paramref name="prefix"/>: all of them, or only the nth from now.</summary>
    public void Fail(string prefix, int? nth = null, int code = 999) => Command($"fail {prefix}* with {code} {(nth is null ? "" : $"nth {nth}")}");

    /// <summary>Makes those calls run out of memory whenever the device has fewer than <paramref name="freeBytes"/> free.</summary>
    public void FailBelow(string prefix, long freeBytes) => Command($"fail {prefix}* with {OutOfMemory} below {freeBytes}");

    /// <summary>Ends the device's work, and fails every later call with <paramref name="code"/>. Nothing undoes it.</summary>
    public void Fault(int code) => Command($"fault {code}");

    /// <summary>Delays those calls. The prefixes <c>work:copy</c> and <c>work:compute</c> delay queued work.</summary>
    public void Stall(string prefix, int milliseconds, int? nth = null) => Command($"stall {prefix}* {milliseconds * 1000L} {(nth is null ? "" : $"nth {nth}")}");

    /// <summary>Stops every stream at its next copy, until <see cref="Resume"/>.</summary>
    public void HoldCopies() => Command("hold copy");

    /// <summary>Stops every stream at its next kernel, fill, BLAS or FFT call, until <see cref="Resume"/>.</summary>
    public void HoldCompute() => Command("hold compute");

    public void Resume() => Command("resume");

    /// <summary>Returns once something is stopped at a hold or a stall, and so is certain to be in flight.</summary>
    public void UntilWaiting() => TestHost.Eventually(() => Waiting > 0, "work reaches the hold");

    public void CapMemory(long bytes) => Command($"cap {bytes}");

    /// <summary>Leaves only <paramref name="freeBytes"/> free, but lets allocations beyond them succeed, as Windows' drivers do.</summary>
    public void SpillAfter(long freeBytes) => Command($"spill {freeBytes}");

    /// <summary>Refuses to pin more than <paramref name="bytes"/> of host memory in all, as WSL2 does.</summary>
    public void LimitPinning(long bytes) => Command($"pinnable {bytes}");

    /// <summary>Does what a neighbour's <c>cudaDeviceReset</c> does.</summary>
    public void Reset() => Command("reset");

    public void Clear() => Command("clear");

    public void Dispose() => Clear();

    /// <summary>Sends one of the commands that tests/README.md lists.</summary>
    public string Command(string command)
    {
        NativeLoader.EnsureLoaded();
        byte[] answer = new byte[16 << 10];
        int failed = mooring_testing_command((uint)ordinal, Encoding.UTF8.GetBytes(command + "\0"), answer, (ulong)answer.Length);
        string text = Encoding.UTF8.GetString(answer, 0, Array.IndexOf(answer, (byte)0));
        Assert.True(failed == 0, text);
        return text;
    }

    private static long Number(string text) => long.Parse(text, CultureInfo.InvariantCulture);

    [DllImport("mooring", ExactSpelling = true)]
    private static extern int mooring_testing_command(uint ordinal, byte[] command, [Out] byte[] answer, ulong capacity);

    private string[] Lines(string command) => Command(command).Split(['\n'], StringSplitOptions.RemoveEmptyEntries);

    private IEnumerable<string[]> Rows(string command) => Lines(command).Select(line => line.Split(' '));
}
