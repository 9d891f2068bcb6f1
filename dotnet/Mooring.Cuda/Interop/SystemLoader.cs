using System.ComponentModel;
using System.Runtime.InteropServices;

namespace Mooring.Cuda.Interop;

/// <summary>The operating system's library loader. <c>NativeLibrary</c> cannot ask what is loaded, and netstandard2.0 lacks it.</summary>
internal static class SystemLoader
{
    private const string Dl = "libdl.so.2";
    private const int BindNow = 0x2;
    private const int OnlyIfLoaded = 0x4;
    private const uint SearchOwnFolderAndSystem32 = 0x900;

    public static bool IsWindows => Path.DirectorySeparatorChar == '\\';

#if NET
    public const bool IsMono = false;
#else
    public static bool IsMono { get; } = typeof(object).Assembly.GetType("Mono.Runtime") is not null;
#endif

    /// <summary>The first library of this name (its soname, on Linux) that the process loaded, or zero.</summary>
    public static IntPtr FindLoaded(string name)
    {
        try
        {
            return IsWindows ? GetModuleHandleW(name) : dlopen(NativeText.Encode(name), BindNow | OnlyIfLoaded);
        }
        catch (DllNotFoundException)
        {
            // Neither Windows nor Linux.
            return IntPtr.Zero;
        }
    }

    /// <summary>Loads the library at an absolute path. Returns the system's reason if that fails, else null.</summary>
    public static string? Load(string path)
    {
        if (IsWindows)
        {
            return LoadLibraryExW(path, IntPtr.Zero, SearchOwnFolderAndSystem32) == IntPtr.Zero ? new Win32Exception().Message : null;
        }

        // Binding an import clears the error, so this one is bound first.
        _ = dlerror();
        return dlopen(NativeText.Encode(path), BindNow) == IntPtr.Zero ? Marshal.PtrToStringAnsi(dlerror()) ?? "dlopen failed" : null;
    }

    /// <summary>The file that a loaded library came from.</summary>
    public static unsafe string PathOf(IntPtr library)
    {
        if (IsWindows)
        {
            char[] path = new char[short.MaxValue];
            return new string(path, 0, GetModuleFileNameW(library, path, path.Length));
        }

        // A handle is a `struct link_map`, whose second field is the path.
        return NativeText.Decode(((byte**)library)[1]);
    }

    /// <summary>A function of the Mono runtime that is running this code, or zero.</summary>
    public static IntPtr FindMonoExport(string name) => IsWindows
        ? GetProcAddress(GetModuleHandleW("mono-2.0-sgen.dll"), NativeText.Encode(name))
        : dlsym(IntPtr.Zero, NativeText.Encode(name));

    [DllImport(Dl)]
    private static extern IntPtr dlopen(byte[] path, int flags);

    [DllImport(Dl)]
    private static extern IntPtr dlsym(IntPtr library, byte[] name);

    [DllImport(Dl)]
    private static extern IntPtr dlerror();

    [DllImport("kernel32.dll", CharSet = CharSet.Unicode, ExactSpelling = true)]
    private static extern IntPtr GetModuleHandleW(string name);

    [DllImport("kernel32.dll", CharSet = CharSet.Unicode, ExactSpelling = true)]
    private static extern int GetModuleFileNameW(IntPtr library, [Out] char[] path, int capacity);

    [DllImport("kernel32.dll", CharSet = CharSet.Unicode, ExactSpelling = true, SetLastError = true)]
    private static extern IntPtr LoadLibraryExW(string path, IntPtr reserved, uint flags);

    [DllImport("kernel32.dll", ExactSpelling = true)]
    private static extern IntPtr GetProcAddress(IntPtr library, byte[] name);
}
