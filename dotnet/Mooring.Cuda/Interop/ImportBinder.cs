using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

// Without the assembly's folder in the list, .NET Framework takes the loaded module of that name instead of a
// second copy beside the assembly. The list also leaves out the current directory.
[assembly: DefaultDllImportSearchPaths(DllImportSearchPath.SafeDirectories)]

namespace Mooring.Cuda.Interop;

/// <summary>Points this assembly's imports at one loaded library, where the runtime would prefer a copy beside the assembly.</summary>
internal static class ImportBinder
{
    public const string ImportName = "mooring";

    /// <summary>
    /// Mono binds an import when it compiles the caller, which may be before the caller has loaded the library.
    /// So there each import is called only by a method that is never inlined.
    /// </summary>
#if NET
    public const MethodImplOptions Forwarder = MethodImplOptions.AggressiveInlining;
#else
    public const MethodImplOptions Forwarder = MethodImplOptions.NoInlining;
#endif

    private static readonly object Gate = new();
    private static IntPtr bound;

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate void MonoMapInsert(IntPtr image, byte[] library, byte[]? function, byte[] targetLibrary, byte[]? targetFunction);

    /// <summary>Takes effect once. A resolver that the host has set for this assembly stays, and decides.</summary>
    [MethodImpl(Jit.Unoptimised)]
    public static void Bind(IntPtr library)
    {
        lock (Gate)
        {
            if (bound != IntPtr.Zero)
            {
                return;
            }

            bound = library;
            try
            {
                Redirect();
            }
            catch (Exception error) when (error.GetBaseException() is InvalidOperationException)
            {
                // An assembly has at most one resolver.
            }
        }
    }

    private static void Redirect()
    {
#if NET
        NativeLibrary.SetDllImportResolver(typeof(ImportBinder).Assembly, Resolve);
#else
        if (SystemLoader.IsMono)
        {
            MapOnMono(bound);
        }
        else
        {
            SetResolver();
        }
#endif
    }

    private static IntPtr Resolve(string name, Assembly assembly, DllImportSearchPath? searchPath) =>
        name == ImportName ? bound : IntPtr.Zero;

#if !NET
    // For the netstandard2.0 assembly on a runtime that has NativeLibrary.
    private static void SetResolver()
    {
        MethodInfo? set = typeof(object).Assembly.GetType("System.Runtime.InteropServices.NativeLibrary")?.GetMethod("SetDllImportResolver");
        Func<string, Assembly, DllImportSearchPath?, IntPtr> resolve = Resolve;
        set?.Invoke(null, [typeof(ImportBinder).Assembly, Delegate.CreateDelegate(set.GetParameters()[1].ParameterType, resolve.Method)]);
    }

    // Unity's Mono may not export the function. It has one plug-in folder, so it never meets a second copy.
    private static void MapOnMono(IntPtr library)
    {
        IntPtr insert = SystemLoader.FindMonoExport("mono_dllmap_insert");
        if (insert != IntPtr.Zero)
        {
            Marshal.GetDelegateForFunctionPointer<MonoMapInsert>(insert)(
                IntPtr.Zero, NativeText.Encode(ImportName), null, NativeText.Encode(SystemLoader.PathOf(library)), null);
        }
    }
#endif
}
