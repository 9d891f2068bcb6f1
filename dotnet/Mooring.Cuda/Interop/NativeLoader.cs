using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Mooring.Cuda.Interop;

/// <summary>Finds the native library, or the copy of it that an earlier domain or load context left in the process.</summary>
internal static class NativeLoader
{
    private static readonly object Gate = new();
    private static volatile bool loaded;

    internal static string FileName => SystemLoader.IsWindows ? "mooring.dll" : "libmooring.so";

    internal static string Platform =>
        (SystemLoader.IsWindows ? "win-" : "linux-") + RuntimeInformation.ProcessArchitecture.ToString().ToLowerInvariant();

    /// <summary>Call before any import that takes no handle. A failure is not remembered, so a later call tries again.</summary>
    /// <exception cref="CudaLibraryMissingException">The library is missing or too old, or the process is 32-bit.</exception>
    public static void EnsureLoaded()
    {
        if (loaded)
        {
            return;
        }

        lock (Gate)
        {
            if (!loaded)
            {
                Load();
                loaded = true;
            }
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

    [MethodImpl(Jit.Quickly)]
    private static void Load()
    {
        Require64Bit(IntPtr.Size);
        List<string> tried = [];
        IntPtr library = SystemLoader.IsWindows || SystemLoader.IsLinux ? FindOrLoad(tried) : IntPtr.Zero;
        if (library != IntPtr.Zero)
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
            throw new CudaLibraryMissingException(library != IntPtr.Zero
                ? $"{SystemLoader.PathOf(library)} is not Mooring's native library. Replace it with the one in the Mooring.Cuda package."
                : $"Mooring's native library, {FileName} for {Platform}, could not be loaded. Copy it from the Mooring.Cuda package's " +
                  $"runtimes folder to the application's folder, or build it from source. Tried:\n  {string.Join("\n  ", tried)}");
        }

        if (version < NativeMethods.MOORING_ABI_VERSION)
        {
            string path = library == IntPtr.Zero ? FileName : SystemLoader.PathOf(library);
            throw new CudaLibraryMissingException(
                $"Mooring.Cuda {typeof(NativeLoader).Assembly.GetName().Version!.ToString(3)} needs version {NativeMethods.MOORING_ABI_VERSION} or later of the " +
                $"native interface, but this process has loaded {path}, from Mooring {LoadedRelease()}, which has version {version}. " +
                "A loaded library stays until the process ends: update that file if it is still there, and restart.");
        }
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

    [MethodImpl(Jit.Quickly)]
    private static IntPtr FindOrLoad(List<string> tried)
    {
        IntPtr library = SystemLoader.FindLoaded(FileName);
        if (library != IntPtr.Zero)
        {
            return library;
        }

        foreach (string path in Candidates().Distinct())
        {
            string? failure = File.Exists(path) ? SystemLoader.Load(path) : "no such file";
            if (failure is null)
            {
                // Two domains may each have just loaded a copy. Asking by name gives both the same one.
                return SystemLoader.FindLoaded(FileName);
            }

            tried.Add($"{path}: {failure}");
        }

        return IntPtr.Zero;
    }

    private static IEnumerable<string> Candidates() =>
        from folder in Folders()
        where !string.IsNullOrEmpty(folder) && Path.IsPathRooted(folder)
        from below in new[] { "", Path.Combine("runtimes", Platform, "native") }
        select Path.GetFullPath(Path.Combine(folder, below, FileName));

    private static IEnumerable<string?> Folders()
    {
        Assembly assembly = typeof(NativeLoader).Assembly;
#if !NET
        // Under shadow copy, this is where the assembly was copied from.
        if (Uri.TryCreate(assembly.CodeBase?.Replace("#", "%23"), UriKind.Absolute, out Uri? origin) && origin.IsFile)
        {
            yield return Path.GetDirectoryName(origin.LocalPath);
        }
#endif
        if (assembly.Location.Length > 0)
        {
            yield return Path.GetDirectoryName(assembly.Location);
        }

        AppDomain domain = AppDomain.CurrentDomain;
        yield return domain.BaseDirectory;

        // An ASP.NET site's `bin`.
        foreach (string folder in domain.RelativeSearchPath?.Split(';') ?? [])
        {
            yield return Path.Combine(domain.BaseDirectory, folder);
        }
    }
}
