// Builds polynomial.cu with nvcc, then has a plug-in call it on Mooring's buffers, reloading the plug-in each round.

using System.Diagnostics;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using Mooring.Cuda;
using Mooring.Examples;

CudaDevice device = ExampleDevice.Choose();
string? nvcc = $"{Environment.GetEnvironmentVariable("PATH")}{Path.PathSeparator}/usr/local/cuda/bin"
    .Split(Path.PathSeparator, StringSplitOptions.RemoveEmptyEntries)
    .Select(folder => Path.Combine(folder, OperatingSystem.IsWindows() ? "nvcc.exe" : "nvcc"))
    .FirstOrDefault(File.Exists);
if (device.IsEmulator || nvcc is null)
{
    Console.WriteLine($"skipped: {(device.IsEmulator ? "the CUDA runtime needs a GPU" : "nvcc is not on PATH")}");
    return 0;
}

string built = Path.Combine(AppContext.BaseDirectory, OperatingSystem.IsWindows() ? "polynomial.dll" : "libpolynomial.so");
string[] options = [$"-arch=sm_{device.ComputeCapability.Major}{device.ComputeCapability.Minor}", .. OperatingSystem.IsWindows() ? [] : new[] { "-Xcompiler=-fPIC" }];
using (Process compiler = Process.Start(nvcc, ["-shared", .. options, "-o", built, Path.Combine(AppContext.BaseDirectory, "polynomial.cu")]))
{
    compiler.WaitForExit();
    if (compiler.ExitCode != 0)
    {
        return 1;
    }
}

IntPtr library = NativeLibrary.Load(built);
int rounds = args.Contains("--small") ? 3 : 20;
for (int round = 0; round < rounds; round++)
{
    var context = new AssemblyLoadContext($"round {round}", isCollectible: true);
    context.ResolvingUnmanagedDll += (_, name) => name == Plugin.Library ? library : 0;
    MethodInfo run = context.LoadFromAssemblyPath(typeof(Plugin).Assembly.Location).GetType(typeof(Plugin).FullName!)!.GetMethod(nameof(Plugin.Run))!;
    bool right = (bool)run.Invoke(null, [round])!;
    context.Unload();
    if (!right)
    {
        Console.Error.WriteLine($"Round {round} gave wrong values.");
        return 1;
    }
}

CudaSnapshot left = CudaDiagnostics.Snapshot();
Console.WriteLine($"{device.Name}: {rounds} reloads gave right values, with the library's constants set once. {left.LiveResources} resources are left.");
return left.LiveResources == 0 ? 0 : 1;
