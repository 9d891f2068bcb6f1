using System.Text;

namespace Mooring.Cuda.Tests;

/// <summary>One module as PTX, as a cubin for the suite's device and as a fatbin, made without nvcc.</summary>
internal static class Images
{
    private const string Source = """
        __constant__ float offset = 1;
        extern "C" __global__ void plain(float* out, float scale, size_t n) { out[0] = n * scale + offset; }
        namespace fx { __global__ void mangled(float* out, float scale, size_t n) { out[1] = n * scale - offset; } }
        """;

    // An entry of the disk cache is a 32-byte hash, then the PTX and the cubin, each after its length.
    private static readonly Lazy<(byte[] Ptx, byte[] Cubin)> Compiled = new(() =>
    {
        using var cache = new TemporaryFolder();
        Child.Run(Compile, new Dictionary<string, string?> { ["MOORING_CACHE_DIR"] = cache.Path, ["MOORING_CACHE"] = null });
        using var entry = new BinaryReader(File.OpenRead(Assert.Single(Directory.GetFiles(cache.Path))));
        entry.ReadBytes(32);
        return (entry.ReadBytes((int)entry.ReadInt64()), entry.ReadBytes((int)entry.ReadInt64()));
    });

    /// <summary>It claims an old PTX version, so that a driver older than NVRTC takes it.</summary>
    public static byte[] Ptx => WithVersion(Compiled.Value.Ptx, CudaDevice.Default.ComputeCapability.Major < 10 ? "8.0" : "8.8");

    /// <summary>It is empty on the emulator.</summary>
    public static byte[] Cubin => [.. Compiled.Value.Cubin];

    public static byte[] Fatbin()
    {
        Version compute = CudaDevice.Default.ComputeCapability;
        (int kind, byte[] code) = TestHost.OnEmulator ? (1, Ptx) : (2, Cubin);
        long[] headers = [0x0010_0001_BA55_ED50, 64 + code.Length, (64L << 32) + kind, code.Length, 0, ((compute.Major * 10L) + compute.Minor) << 32, 0, 0x11, 0, 0];
        return [.. headers.SelectMany(BitConverter.GetBytes), .. code];
    }

    public static byte[] WithVersion(byte[] ptx, string version) =>
        Encoding.ASCII.GetBytes(System.Text.RegularExpressions.Regex.Replace(Encoding.ASCII.GetString(ptx), @"\.version \S+", $".version {version}"));

    private static void Compile()
    {
        using var gpu = CudaInstance.Open();
        gpu.Compile(Source);
    }
}
