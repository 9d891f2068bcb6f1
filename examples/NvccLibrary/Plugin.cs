using System.Runtime.InteropServices;
using Mooring.Cuda;

namespace Mooring.Examples;

/// <summary>What the host loads again for each round. It leaves its instance and buffers for the unload to clean up.</summary>
public static class Plugin
{
    public const string Library = "polynomial";
    private const int Count = 100_000;
    private static readonly int[] Coefficients = [7, -3, 2];

    /// <summary>Whether the library's results are right. Its constants and its memory are set up in round 0 alone.</summary>
    public static bool Run(int round)
    {
        CudaInstance gpu = CudaInstance.Open();
        if (round == 0)
        {
            Check(gpu.RunInContext(() => polynomial_set(Coefficients)));
        }

        int[] values = [.. Enumerable.Range(round, Count).Select(i => i % 101)];
        DeviceBuffer<int> input = gpu.Upload(values), once = gpu.Allocate<int>(Count);

        // On Mooring's stream, between Mooring's buffers.
        using (CudaLease from = input.Lend(), to = once.Lend(), stream = gpu.LendStream())
        {
            Check(gpu.RunInContext(() => polynomial_evaluate(to.Pointer, from.Pointer, Count, stream.Pointer)));
        }

        // On CUDA's default stream, into the library's own memory.
        IntPtr scratch = 0;
        using (CudaLease from = once.Lend())
        {
            gpu.RunInContext(() =>
            {
                Check(polynomial_scratch(Count, out scratch));
                Check(polynomial_evaluate(scratch, from.Pointer, Count, 0));
            });
        }

        int[] twice = gpu.BorrowBuffer<int>(scratch, Count).ToArray();
        return once.ToArray().SequenceEqual(values.Select(Evaluate)) && twice.SequenceEqual(values.Select(Evaluate).Select(Evaluate));
    }

    private static int Evaluate(int x) => (Coefficients[2] * x * x) + (Coefficients[1] * x) + Coefficients[0];

    private static void Check(int error)
    {
        if (error != 0)
        {
            throw new InvalidOperationException($"The library failed with cudaError_t {error}.");
        }
    }

    [DllImport(Library)]
    private static extern int polynomial_set(int[] values);

    [DllImport(Library)]
    private static extern int polynomial_evaluate(IntPtr output, IntPtr input, int count, IntPtr stream);

    [DllImport(Library)]
    private static extern int polynomial_scratch(int count, out IntPtr address);
}
