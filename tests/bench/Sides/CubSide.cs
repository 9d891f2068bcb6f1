using System.ComponentModel;
using System.Diagnostics;
using System.Runtime.InteropServices;
using Mooring.Cuda;

namespace Mooring.Bench;

/// <summary>As in primitives.cu.</summary>
internal enum Primitive
{
    Sum,
    SumToHost,
    Scan,
    Histogram,
    Sort,
    Uniform,
}

/// <summary>CUB and cuRAND from C++, on Mooring's buffers.</summary>
internal sealed unsafe class CubSide(nint library)
{
    private readonly delegate* unmanaged<Primitive, ulong, ulong, int, int, float*, nint> run =
        (delegate* unmanaged<Primitive, ulong, ulong, int, int, float*, nint>)NativeLibrary.GetExport(library, "primitives_run");

    /// <summary>Null without nvcc. The library is built here and not with the project, so that a bundle can build it too.</summary>
    internal static CubSide? Open(CudaDevice device, int length)
    {
        string source = Path.Combine(AppContext.BaseDirectory, "primitives.cu");
        string path = Path.Combine(AppContext.BaseDirectory, OperatingSystem.IsWindows() ? "primitives.dll" : "libprimitives.so");
        if (File.GetLastWriteTimeUtc(path) < File.GetLastWriteTimeUtc(source) && !TryBuild(source, path))
        {
            Console.Error.WriteLine("CUB and cuRAND are left out, because nvcc is not on PATH.");
            return null;
        }

        nint library = NativeLibrary.Load(path);
        Baseline.Check(((delegate* unmanaged<int, int, nint>)NativeLibrary.GetExport(library, "primitives_start"))(device.Ordinal, length));
        return new(library);
    }

    /// <summary>Waits for the last repeat. Gives the sum, if the work returns one.</summary>
    internal float Run(Primitive work, DeviceBuffer<float> input, DeviceBuffer<float> output, int repeats)
    {
        float sum = 0;
        Baseline.Check(run(work, input.Address, output.Address, (int)input.Length, repeats, &sum));
        return sum;
    }

    private static bool TryBuild(string source, string path)
    {
        try
        {
            string[] relocatable = OperatingSystem.IsWindows() ? [] : ["-Xcompiler", "-fPIC"];
            string[] arguments = ["-O3", "-arch=native", "-shared", .. relocatable, source, "-lcurand", "-o", path];

            // This process's own output is the results' channel.
            using Process nvcc = Process.Start(new ProcessStartInfo("nvcc", arguments) { RedirectStandardOutput = true })!;
            Console.Error.Write(nvcc.StandardOutput.ReadToEnd());
            nvcc.WaitForExit();
            return nvcc.ExitCode == 0 ? true : throw new InvalidOperationException($"nvcc could not build {source}.");
        }
        catch (Win32Exception)
        {
            return false;
        }
    }
}
