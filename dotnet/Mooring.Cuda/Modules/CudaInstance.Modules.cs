using System.Text;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

public sealed unsafe partial class CudaInstance
{
    /// <summary>Compiles CUDA C++ for this device, and loads it. Compiled code is cached in the process and on disk.</summary>
    /// <exception cref="CudaCompileException">The source has errors.</exception>
    /// <exception cref="CudaLibraryMissingException">NVRTC was not found.</exception>
    public CudaModule Compile(string source)
    {
        byte[] bytes = Encoding.UTF8.GetBytes(Require.NotNull(source));
        return new(this, Create((id, wait) =>
        {
            fixed (byte* name = NativeText.Encode("source.cu"), text = bytes)
            {
                return NativeMethods.mooring_module_compile(Handle, name, text, (ulong)bytes.Length, null, id, wait);
            }
        }));
    }

    /// <summary>Compiles a CUDA C++ file for this device, and loads it. Its folder is searched for includes.</summary>
    /// <inheritdoc cref="Compile(string)"/>
    public CudaModule CompileFile(string path)
    {
        fixed (byte* pinned = NativeText.Encode(path))
        {
            byte* text = pinned;
            return new(this, Create((id, wait) => NativeMethods.mooring_module_compile_file(Handle, text, null, id, wait)));
        }
    }

    /// <summary>Loads PTX, a cubin or a fatbin. It needs no NVRTC.</summary>
    public CudaModule LoadModule(byte[] image)
    {
        fixed (byte* pinned = Require.NotNull(image))
        {
            byte* start = pinned;
            return new(this, Create((id, wait) => NativeMethods.mooring_module_load(Handle, start, (ulong)image.Length, id, wait)));
        }
    }

    /// <summary>Loads a PTX, cubin or fatbin file. It needs no NVRTC.</summary>
    public CudaModule LoadModule(string path) => LoadModule(File.ReadAllBytes(path));
}
