using System.Diagnostics;

namespace Mooring.Cuda.Tests;

/// <summary>The ways in which a worker's process ends.</summary>
public enum Mishap
{
    Fault,
    TimeOut,
    Kill,
}

/// <summary>Ends the worker of one instance, with work unfinished on a stream.</summary>
public sealed class Mishaps(CudaInstance gpu)
{
    /// <summary>Far above what an honest kernel of these tests takes, even on a busy emulator.</summary>
    public static readonly TimeSpan Limit = TimeSpan.FromSeconds(2);

    private const string Source = Work.Source + """

        __global__ void stray(int* output, const int* input) { output[1ull << 34] = input[0]; }
        __global__ void poke(int* output) { output[0] = 7; }
        __global__ void insist(int value) { assert(value > 0); }
        """;

    /// <summary>For a <see cref="Child"/> whose instances are all in the worker that <see cref="Emulator"/> commands.</summary>
    public static IReadOnlyDictionary<string, string?> WithCommands { get; } = new Dictionary<string, string?> { ["MOORING_TEST_WORKER"] = "commanded" };

    public CudaModule Module { get; } = gpu.Compile(Source);

    public static CudaInstance Open(string? name = null, TimeSpan? limit = null, bool standby = false) =>
        CudaInstance.Open(new InstanceOptions { Worker = new WorkerOptions { Name = name, TimeLimit = limit, Standby = standby } });

    public static bool IsRunning(int process)
    {
        try
        {
            // An orphan that has ended stays listed until the system's first process collects it.
            using var found = Process.GetProcessById(process);
            return !found.HasExited && (TestHost.OnWindows || !File.ReadAllText($"/proc/{process}/stat").Contains(") Z "));
        }
        catch (Exception error) when (error is ArgumentException or IOException)
        {
            return false;
        }
    }

    /// <summary>Takes the report of any lost work, so that the next wait has none.</summary>
    public static void Settle(CudaInstance instance)
    {
        try
        {
            instance.Synchronize();
        }
        catch (CudaDeviceFaultedException error) when (error.Recovered)
        {
        }
    }

    /// <summary>Returns once the application has noticed.</summary>
    public static void Kill(CudaInstance instance)
    {
        int? id = null;
        TestHost.Eventually(() => (id = instance.WorkerProcessId) is not null, "the worker has a process");
        using (var process = Process.GetProcessById(id!.Value))
        {
            process.Kill();
        }

        TestHost.Eventually(() => instance.WorkerProcessId != id, "the worker's end is noticed");
    }

    public void Sleep(int milliseconds, CudaStream? stream = null) => Module.GetKernel("sleep_for").Launch(stream, new LaunchShape(1, 1), milliseconds);

    /// <summary>Enqueues a launch that never finishes, which could write to <paramref name="output"/>. A time-out needs <see cref="Limit"/>.</summary>
    public void Cause(Mishap mishap, DeviceBuffer<int> output, DeviceBuffer<int> input, CudaStream? stream = null)
    {
        if (mishap == Mishap.Fault)
        {
            Module.GetKernel("stray").Launch(stream, new LaunchShape(1, 1), output, input);
            return;
        }

        Sleep(6000, stream);
        Module.GetKernel("add").Launch(stream, new LaunchShape(1, 1), output, input, 1, 1);
        if (mishap == Mishap.Kill)
        {
            Kill(gpu);
        }
    }
}
