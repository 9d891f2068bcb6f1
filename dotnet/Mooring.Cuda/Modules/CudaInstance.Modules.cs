using System.Runtime.CompilerServices;
using System.Text;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

public sealed unsafe partial class CudaInstance
{
    /// <inheritdoc cref="Compile(string, CompileOptions)"/>
    public CudaModule Compile(string source) => Compile(source, null);

    /// <summary>Compiles CUDA C++ for this device, and loads it. Compiled code is cached in the process and on disk.</summary>
    /// <exception cref="CudaCompileException">The source has errors.</exception>
    /// <exception cref="CudaLibraryMissingException">NVRTC was not found.</exception>
    [MethodImpl(Jit.Unoptimised)]
    public CudaModule Compile(string source, CompileOptions? options)
    {
        byte[] bytes = Encoding.UTF8.GetBytes(Require.NotNull(source));
        byte[] fileName = NativeText.Encode(options?.FileName ?? CompileOptions.DefaultFileName, "options.FileName");
        return new(this, CompileOptions.WithNative(options, native => Create((id, wait) =>
        {
            fixed (byte* name = fileName, text = bytes)
            {
                return NativeMethods.mooring_module_compile(Handle, name, text, (ulong)bytes.Length, native, id, wait);
            }
        })));
    }

    /// <inheritdoc cref="CompileFile(string, CompileOptions)"/>
    public CudaModule CompileFile(string path) => CompileFile(path, null);

    /// <summary>Compiles a CUDA C++ file for this device, and loads it. Its folder is searched for includes.</summary>
    /// <inheritdoc cref="Compile(string, CompileOptions)"/>
    public CudaModule CompileFile(string path, CompileOptions? options)
    {
        byte[] file = NativeText.Encode(path);
        return new(this, CompileOptions.WithNative(options, native => Create((id, wait) =>
        {
            fixed (byte* text = file)
            {
                return NativeMethods.mooring_module_compile_file(Handle, text, native, id, wait);
            }
        })));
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
    public CudaModule LoadModule(string path)
    {
        try
        {
            return LoadModule(File.ReadAllBytes(path));
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            throw new ArgumentException($"Cannot read {path}: {error.Message}", nameof(path), error);
        }
    }
}
