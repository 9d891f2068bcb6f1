using System.Reflection;
#if NET
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
#endif

namespace Mooring.Cuda.Tests;

/// <summary>
/// A second copy of the test assembly, as a plug-in that can be unloaded: in a collectible load context on .NET, and
/// in an AppDomain on .NET Framework and Mono.
/// </summary>
public sealed class Sandbox
{
#if NET
    public const string Kind = "load-context";

    private readonly WeakReference watch;
    private Context? context;
#else
    public const string Kind = "AppDomain";

    private readonly AppDomain domain;
#endif

    /// <param name="folder">Where the plug-in's own copy of Mooring is. Without one it shares the host's, where the runtime can.</param>
    public Sandbox(string? folder = null)
    {
#if NET
        context = new Context(folder);
        watch = new WeakReference(context, trackResurrection: true);
#else
        domain = AppDomain.CreateDomain("plug-in", null, new AppDomainSetup { ApplicationBase = folder ?? TestHost.Folder });
#endif
    }

    /// <summary>Copies what a plug-in ships with to a new folder.</summary>
    public static TemporaryFolder Deploy()
    {
        var folder = new TemporaryFolder();
        foreach (string file in Directory.GetFiles(TestHost.Folder).Where(file => Path.GetExtension(file) is ".dll" or ".exe" or ".so"))
        {
            File.Copy(file, Path.Combine(folder.Path, Path.GetFileName(file)));
        }

        return folder;
    }

    /// <summary>Loads a plug-in, calls one method in it, and unloads it.</summary>
    public static object? Once(string? folder, Delegate method, params object[] arguments)
    {
        var sandbox = new Sandbox(folder);
        object? result = sandbox.Call(method, arguments);
        sandbox.Unload();
        return result;
    }

#if NET
    /// <summary>Calls the plug-in's copy of a static method. Arguments and results are the framework's own types.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public object? Call(Delegate method, params object[] arguments) =>
        Invoke(context!.LoadFromAssemblyPath(typeof(Sandbox).Assembly.Location), method.Method.MetadataToken, arguments);

    /// <summary>Starts the unload, without waiting for the collector.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public void BeginUnload()
    {
        context?.Unload();
        context = null;
    }

    /// <summary>Unloads, and fails unless the plug-in is then gone.</summary>
    public void Unload()
    {
        BeginUnload();
        TestHost.Eventually(
            () =>
            {
                TestHost.Collect();
                return !watch.IsAlive;
            },
            "the load context is collected");
    }
#else
    /// <summary>Calls the plug-in's copy of a static method. Arguments and results are the framework's own types.</summary>
    public object? Call(Delegate method, params object[] arguments) =>
        ((Door)domain.CreateInstanceAndUnwrap(typeof(Door).Assembly.FullName, typeof(Door).FullName)).Call(method.Method.MetadataToken, arguments);

    /// <summary>Unloads, and fails unless the plug-in is then gone.</summary>
    public void Unload() => AppDomain.Unload(domain);
#endif

    private static object? Invoke(Assembly plugin, int token, object[] arguments) =>
        TestCase.Invoke(() => plugin.ManifestModule.ResolveMethod(token)!.Invoke(null, arguments));

#if NET
    private sealed class Context(string? folder) : AssemblyLoadContext("plug-in", isCollectible: true)
    {
        protected override Assembly? Load(AssemblyName name) =>
            folder is not null && name.Name == "Mooring.Cuda" ? LoadFromAssemblyPath(Path.Combine(folder, "Mooring.Cuda.dll")) : null;
    }
#else
    private sealed class Door : MarshalByRefObject
    {
        public object? Call(int token, object[] arguments) => Invoke(typeof(Door).Assembly, token, arguments);
    }
#endif
}
