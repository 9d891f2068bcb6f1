using System.Diagnostics;
using System.Runtime.InteropServices;

namespace Mooring.Bench;

/// <summary>The exports of baseline.c.</summary>
internal static unsafe class Baseline
{
    private const string Library = "baseline";
    private static readonly string[] Prefixes = ["libcuda.", "libnvrtc.", "libcublas.", "libcufft.", "nvcuda.", "nvrtc64_", "cublas64_", "cufft64_"];
    private static nint[] libraries = [];

    /// <summary>A look-up in the CUDA libraries that are loaded now, so that both sides use the very same ones.</summary>
    internal static delegate* unmanaged<nint, nint> LoadedLibraries()
    {
        using var process = Process.GetCurrentProcess();
        libraries = [.. process.Modules.Cast<ProcessModule>()
            .Where(module => Prefixes.Any(prefix => module.ModuleName.StartsWith(prefix, StringComparison.OrdinalIgnoreCase)))
            .Select(module => NativeLibrary.Load(module.FileName))];
        return &Find;
    }

    internal static void Check(nint failure)
    {
        if (failure != 0)
        {
            throw new InvalidOperationException($"The C baseline failed: {Marshal.PtrToStringUTF8(failure)}.");
        }
    }

    [DllImport(Library)] internal static extern nint baseline_start(delegate* unmanaged<nint, nint> find, int ordinal, string source, out byte* cubin, out nint bytes);
    [DllImport(Library)] internal static extern nint baseline_stream_create(out nint stream);
    [DllImport(Library)] internal static extern nint baseline_stream_destroy(nint stream);
    [DllImport(Library)] internal static extern nint baseline_wait(nint stream);
    [DllImport(Library)] internal static extern nint baseline_allocate(long bytes, out ulong address);
    [DllImport(Library)] internal static extern nint baseline_free(ulong address);
    [DllImport(Library)] internal static extern nint baseline_pin(long bytes, out void* host);
    [DllImport(Library)] internal static extern nint baseline_unpin(void* host);
    [DllImport(Library)] internal static extern nint baseline_upload(nint stream, ulong to, void* from, long bytes, int repeats);
    [DllImport(Library)] internal static extern nint baseline_download(nint stream, void* to, ulong from, long bytes, int repeats);
    [DllImport(Library)] internal static extern nint baseline_launch(nint stream, ulong sums, ulong terms, int factor, int count, int repeats);
    [DllImport(Library)] internal static extern nint baseline_loops_load(string source);
    [DllImport(Library)] internal static extern nint baseline_loop(nint stream, int kind, ulong sums, ulong texture, int rounds);
    [DllImport(Library)] internal static extern nint baseline_frames(ulong[] lanes, void* source, int count, int frames);
    [DllImport(Library)] internal static extern nint baseline_record(nint stream, ulong sums, ulong terms, int factor, int count, int launches, out nint graph);
    [DllImport(Library)] internal static extern nint baseline_replay(nint stream, nint graph, int repeats);
    [DllImport(Library)] internal static extern nint baseline_graph_destroy(nint graph);
    [DllImport(Library)] internal static extern nint baseline_register(delegate* unmanaged<nint, nint> find, uint name, out nint resource);
    [DllImport(Library)] internal static extern nint baseline_show(nint stream, nint resource, ulong frame, int width, int height, nint finish, int repeats);
    [DllImport(Library)] internal static extern nint baseline_unregister(nint resource);
    [DllImport(Library)] internal static extern nint baseline_cycle(int offset, int[] result, int count, int repeats);
    [DllImport(Library)] internal static extern nint baseline_allocate_and_free(nint stream, long bytes, int repeats);
    [DllImport(Library)] internal static extern nint baseline_blas_create(delegate* unmanaged<nint, nint> find, nint stream, out nint blas);
    [DllImport(Library)] internal static extern nint baseline_multiply(nint blas, ulong a, ulong b, ulong c, int order, int repeats);
    [DllImport(Library)] internal static extern nint baseline_axpy(nint blas, ulong x, ulong y, int count, int repeats);
    [DllImport(Library)] internal static extern nint baseline_plan(delegate* unmanaged<nint, nint> find, nint stream, int side, out int plan);
    [DllImport(Library)] internal static extern nint baseline_transform(int plan, ulong input, ulong output, int repeats);
    [DllImport(Library)] internal static extern nint baseline_plan_destroy(int plan);
    [DllImport(Library)] internal static extern nint baseline_blas_destroy(nint blas);

    [UnmanagedCallersOnly]
    private static nint Find(nint name) => libraries
        .Select(library => NativeLibrary.TryGetExport(library, Marshal.PtrToStringUTF8(name)!, out nint address) ? address : 0)
        .FirstOrDefault(address => address != 0);
}
