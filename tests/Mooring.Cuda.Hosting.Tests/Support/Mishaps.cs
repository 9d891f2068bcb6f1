using System.Diagnostics;

namespace Mooring.Cuda.Hosting.Tests;

/// <summary>What can happen to a device and to the processes that a test has started.</summary>
internal static class Mishaps
{
    /// <summary>Enqueues a kernel that faults, and does not wait for it.</summary>
    public static void Fault(CudaInstance gpu) =>
        gpu.Compile("__global__ void stray(int* output) { output[1ull << 34] = 1; }").GetKernel("stray").Launch(new LaunchShape(1, 1), gpu.Allocate<int>(1));

    public static void Kill(int id)
    {
        try
        {
            using var process = Process.GetProcessById(id);
            process.Kill();
        }
        catch (ArgumentException)
        {
            // It has ended already.
        }
    }

    /// <summary>Linux only.</summary>
    public static void Signal(int id, string signal)
    {
        using var shell = Process.Start("sh", ["-c", $"kill -s {signal} {id}"]);
        shell.WaitForExit();
        Assert.Equal(0, shell.ExitCode);
    }

    /// <summary>Linux only. The running processes, with the parent of each.</summary>
    public static Dictionary<int, int> Parents()
    {
        var parents = new Dictionary<int, int>();
        foreach (string folder in Directory.GetDirectories("/proc"))
        {
            try
            {
                if (int.TryParse(Path.GetFileName(folder), out int id) && File.ReadAllText($"{folder}/stat").Split(") ")[^1].Split(' ') is [not "Z", string parent, ..])
                {
                    parents[id] = int.Parse(parent);
                }
            }
            catch (Exception error) when (error is IOException or UnauthorizedAccessException)
            {
                // It has ended meanwhile, or is another user's.
            }
        }

        return parents;
    }

    public static int[] ChildrenOf(int id) => [.. Parents().Where(process => process.Value == id).Select(process => process.Key)];
}
