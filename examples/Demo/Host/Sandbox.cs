using System.Diagnostics;
using System.Reflection;
#if NET
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
#endif

namespace Demo.Host;

/// <summary>What one run of the plug-in gave.</summary>
[Serializable]
internal sealed class Outcome(Tuple<float[], float[], bool> result, double milliseconds)
{
    public float[] Filtered { get; } = result.Item1;

    public float[] Projected { get; } = result.Item2;

    public bool Uploaded { get; } = result.Item3;

    public double Milliseconds { get; } = milliseconds;
}

/// <summary>Loads the plug-in, runs it once and unloads it.</summary>
internal sealed class Sandbox : MarshalByRefObject
{
    private static string PluginPath => Path.Combine(AppContext.BaseDirectory, "Demo.Plugin.dll");

#if NET
    public const string Kind = "AssemblyLoadContext";

    public static Outcome RunOnce(params object?[] arguments)
    {
        (Outcome outcome, WeakReference context) = RunAndUnload(arguments);
        for (int attempt = 0; context.IsAlive; attempt++)
        {
            if (attempt == 100)
            {
                throw new InvalidOperationException("The load context was not collected.");
            }

            GC.Collect();
            GC.WaitForPendingFinalizers();
        }

        return outcome;
    }

    // A frame of its own, so that no local variable refers to the load context afterwards.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static (Outcome, WeakReference) RunAndUnload(object?[] arguments)
    {
        var context = new AssemblyLoadContext("plug-in", isCollectible: true);
        try
        {
            return (Run(context.LoadFromAssemblyPath(PluginPath), arguments), new WeakReference(context, trackResurrection: true));
        }
        finally
        {
            context.Unload();
        }
    }
#else
    public const string Kind = "AppDomain";

    public static Outcome RunOnce(params object?[] arguments)
    {
        AppDomain domain = AppDomain.CreateDomain("plug-in", null, AppDomain.CurrentDomain.SetupInformation);
        try
        {
            return ((Sandbox)domain.CreateInstanceAndUnwrap(typeof(Sandbox).Assembly.FullName, typeof(Sandbox).FullName)).RunInside(arguments);
        }
        finally
        {
            AppDomain.Unload(domain);
        }
    }

    public Outcome RunInside(object?[] arguments) => Run(Assembly.LoadFrom(PluginPath), arguments);
#endif

    private static Outcome Run(Assembly plugin, object?[] arguments)
    {
        MethodInfo run = plugin.GetType("Demo.Plugin.ImagePlugin", throwOnError: true)!.GetMethod("Run")!;
        var clock = Stopwatch.StartNew();
        return new Outcome((Tuple<float[], float[], bool>)run.Invoke(null, arguments)!, clock.Elapsed.TotalMilliseconds);
    }
}
