using System.Text;
using System.Text.RegularExpressions;

namespace Mooring.Cuda.Tests;

/// <summary>Each scenario runs in a process that may search only the folders that the test names.</summary>
public sealed class MissingLibraryTests
{
    private const string Ptx = """
        .version 8.0
        .target sm_50
        .address_size 64
        .entry seven(.param .u64 output) {
            .reg .b64 address;
            ld.param.u64 address, [output];
            st.global.u32 [address], 7;
            ret;
        }
        """;

    [Fact]
    public void WithoutADriverOrNvrtcEachErrorNamesThePieceThePlacesAndTheFix()
    {
        using var empty = new TemporaryFolder();
        Child.Run(WithNothing, Only(empty.Path), empty.Path);
    }

    [Fact]
    public void NvrtcWithoutItsBuiltinsIsNamedAsSuch()
    {
        using var folder = new TemporaryFolder();
        folder.Write(TestHost.OnWindows ? "nvrtc64_120_0.dll" : "libnvrtc.so.12", "never opened");
        Child.Run(WithoutBuiltins, Only(folder.Path));
    }

    [Fact]
    [GpuOnly("needs the driver")]
    public void ADriverWithNoDeviceSaysSo() =>
        Child.Run(WithoutDevice, new Dictionary<string, string?> { ["CUDA_VISIBLE_DEVICES"] = "-1", ["MOORING_DEVICE"] = null });

    [Fact]
    [GpuOnly("the emulator has BLAS built in")]
    public void WithTheDriverAloneAllButCompilingAndBlasWorks()
    {
        string driver = Regex.Match(CudaDiagnostics.Describe(), "driver: loaded from (.*)").Groups[1].Value.Trim();
        string folder = Path.GetDirectoryName(driver)!;
        Skip.If(Directory.GetFiles(folder, "*cublas*").Length > 0, "cuBLAS is installed beside the driver");
        Child.Run(WithDriverAlone, Only(folder));
    }

    private static Dictionary<string, string?> Only(string folder) =>
        new() { ["MOORING_CUDA_PATH"] = folder, ["MOORING_CUDA_SEARCH"] = "only", ["MOORING_DEVICE"] = null };

    private static void Missing(Action call, params string[] phrases) => Refusal.Says<CudaLibraryMissingException>(call, phrases);

    private static void WithNothing(string folder)
    {
        Assert.Empty(CudaDevice.All);
        Missing(() => CudaInstance.Open(), "NVIDIA driver was not found", folder, "CudaDevice.Emulator");
        using var gpu = CudaInstance.Open(CudaDevice.Emulator);
        Missing(() => gpu.Compile("__global__ void k() {}"), "NVRTC was not found", folder, "nvidia-cuda-nvrtc");
        Assert.Contains("NVRTC: not found", CudaDiagnostics.Describe());
        RunsPtx(gpu);
    }

    private static void WithoutBuiltins()
    {
        using var gpu = CudaInstance.Open(CudaDevice.Emulator);
        Missing(() => gpu.Compile("__global__ void k() {}"), "nvrtc-builtins", "missing from its folder");
    }

    private static void WithoutDevice()
    {
        Assert.Empty(CudaDevice.All);
        Missing(() => CudaInstance.Open(), "GPU", "CudaDevice.Emulator");
    }

    private static void WithDriverAlone()
    {
        using var gpu = CudaInstance.Open();
        Missing(() => gpu.Compile("__global__ void k() {}"), "NVRTC was not found");
        DeviceMatrix<float> Matrix() => gpu.Allocate<float>(1).AsMatrix(1, 1);
        Missing(() => gpu.Blas.Gemm(Matrix(), Matrix(), Matrix()), "cuBLAS was not found", "nvidia-cublas");
        RunsPtx(gpu);
    }

    private static void RunsPtx(CudaInstance gpu)
    {
        using DeviceBuffer<int> output = gpu.Allocate<int>(1);
        gpu.LoadModule(Encoding.ASCII.GetBytes(Ptx)).GetKernel("seven").Launch(LaunchShape.Cover(1), output);
        Assert.Equal([7], output.ToArray());
    }
}
