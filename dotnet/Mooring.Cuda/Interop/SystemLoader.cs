using System.ComponentModel;
using System.Runtime.InteropServices;
using System.Text;

namespace Mooring.Cuda.Interop;

/// <summary>The operating system's library loader. <c>NativeLibrary</c> cannot ask what is loaded, and netstandard2.0 lacks it.</summary>
internal static class SystemLoader
{
    private const string Dl = "libdl.so.2";
    private const int BindNow = 0x2;
    private const int OnlyIfLoaded = 0x4;
    private const uint SearchOwnFolderAndSystem32 = 0x900;

    public static bool IsWindows { get; } = RuntimeInformation.IsOSPlatform(OSPlatform.Windows);

    public static bool IsLinux { get; } = RuntimeInformation.IsOSPlatform(OSPlatform.Linux);

    /// <summary>The first library of this name (its soname, on Linux) that the process loaded, or zero.</summary>
    public static IntPtr FindLoaded(string name) =>
        IsWindows ? GetModuleHandleW(name) : dlopen(Utf8(name), BindNow | OnlyIfLoaded);

    /// <summary>Loads the library at an absolute path. Returns the system's reason if that fails, else null.</summary>
    public static string? Load(string path)
    {
        if (IsWindows)
        {
            return LoadLibraryExW(path, IntPtr.Zero, SearchOwnFolderAndSystem32) == IntPtr.Zero ? new Win32Exception().Message : null;
        }

        // Binding an import clears the error, so this one is bound first.
        _ = dlerror();
        return dlopen(Utf8(path), BindNow) == IntPtr.Zero ? Marshal.PtrToStringAnsi(dlerror()) ?? "dlopen failed" : null;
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
        byte* name = ((byte**)library)[1];
        int length = 0;
        while (name[length] != 0)
        {
            length++;
        }

        return Encoding.UTF8.GetString(name, length);
    }

    /// <summary>A function of the Mono runtime that is running this code, or zero.</summary>
    public static IntPtr FindMonoExport(string name) => IsWindows
        ? GetProcAddress(GetModuleHandleW("mono-2.0-sgen.dll"), Utf8(name))
        : dlsym(IntPtr.Zero, Utf8(name));

    public static byte[] Utf8(string text) => Encoding.UTF8.GetBytes(text + '\0');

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
