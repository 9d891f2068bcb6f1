using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Mooring.Cuda.Interop;

/// <summary>Binds the imports to the native library, and prefers the copy that an earlier domain or load context left in the process.</summary>
internal static class NativeLoader
{
    private static volatile bool loaded;

    [ThreadStatic]
    private static bool loading;

    /// <summary>Call before any import that takes no handle. A failure is not remembered, so a later call tries again.</summary>
    /// <exception cref="CudaLibraryMissingException">The library is missing or too old, or the process is 32-bit.</exception>
    [MethodImpl(Jit.Unoptimised)]
    public static void EnsureLoaded()
    {
        if (loaded)
        {
            return;
        }

        // Loading calls the host's resolvers, which may wait for another thread or call Mooring. So it takes no lock:
        // threads that race all arrive at the same library.
        if (loading)
        {
            throw new CudaLibraryMissingException("Mooring was called by code that is resolving its native library. Call it once that has returned.");
        }

        try
        {
            loading = true;
            Load();
            loaded = true;
        }
        finally
        {
            loading = false;
        }
    }

    /// <summary>Refuses a process whose pointers have this many bytes, unless that is eight.</summary>
    internal static void Require64Bit(int pointerSize)
    {
        if (pointerSize != 8)
        {
            throw new CudaLibraryMissingException(
                "Mooring needs a 64-bit process, as CUDA does, and this one is 32-bit. Turn off \"Prefer 32-bit\" in the " +
                "program's build settings; in IIS, turn off \"Enable 32-Bit Applications\" for the application pool.");
        }
    }

    [MethodImpl(Jit.Unoptimised)]
    private static void Load()
    {
        Require64Bit(IntPtr.Size);
        List<string> tried = [];
        IntPtr library = SystemLoader.FindLoaded(LibrarySearch.FileName);
        if (library != IntPtr.Zero || (library = LibrarySearch.Load(tried)) != IntPtr.Zero)
        {
            ImportBinder.Bind(library);
        }

        uint version;
        try
        {
            version = library != IntPtr.Zero ? NativeMethods.mooring_abi_version() : AskThroughHost();
        }
        catch (Exception error) when (error is DllNotFoundException or BadImageFormatException or EntryPointNotFoundException)
        {
            throw Unusable(library, tried);
        }

        if (version < NativeMethods.MOORING_ABI_VERSION)
        {
            throw TooOld(library, version);
        }
    }

    private static CudaLibraryMissingException Unusable(IntPtr library, List<string> tried) => new(library != IntPtr.Zero
        ? $"{SystemLoader.PathOf(library)} is not Mooring's native library. Replace it with the one in the Mooring.Cuda package."
        : $"Mooring's native library, {LibrarySearch.FileName} for {LibrarySearch.Platform}, could not be loaded. Copy it from the Mooring.Cuda " +
          $"package's runtimes folder to the application's folder, or build it from source. Tried:\n  {string.Join("\n  ", tried)}");

    private static CudaLibraryMissingException TooOld(IntPtr library, uint version)
    {
        string path = library == IntPtr.Zero ? LibrarySearch.FileName : SystemLoader.PathOf(library);
        return new(
            $"Mooring.Cuda {typeof(NativeLoader).Assembly.GetName().Version!.ToString(3)} needs version {NativeMethods.MOORING_ABI_VERSION} or later of the " +
            $"native interface, but this process has loaded {path}, from Mooring {LoadedRelease()}, which has version {version}. " +
            "A loaded library stays until the process ends: update that file if it is still there, and restart.");
    }

    // Lets the host's own search run: Unity's plug-in folder, a single-file bundle, a load context's resolver.
    // It has an import of its own, because Mono never retries one that has failed.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static uint AskThroughHost()
    {
        return Version();

        [DllImport(ImportBinder.ImportName, EntryPoint = nameof(NativeMethods.mooring_abi_version), ExactSpelling = true)]
        static extern uint Version();
    }

    private static unsafe string? LoadedRelease()
    {
        byte* release = null;
        _ = NativeMethods.mooring_version(&release);
        return Marshal.PtrToStringAnsi((IntPtr)release);
    }
}
