using System.Diagnostics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.ConstrainedExecution;
#if NET
using System.Runtime.Loader;
#endif
using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Lifetime;

/// <summary>
/// An AppDomain or a collectible load context, and what must end when it unloads. The load context refers to this
/// object and never the reverse, so that nothing here keeps it alive.
/// </summary>
internal sealed class Owner
{
#if NET
    private static readonly Type? LoadContext = typeof(AssemblyLoadContext);
#else
    // Found by reflection, because this build also runs on runtimes that have load contexts. Mono's is only a shell.
    // It is not sought by its assembly's name, which would call the host's AssemblyResolve handlers on .NET Framework.
    private static readonly Type? LoadContext = SystemLoader.IsMono ? null : typeof(object).Assembly.GetType("System.Runtime.Loader.AssemblyLoadContext");
#endif
    private static readonly object? OwnContext = ContextOf(typeof(Owner).Assembly);

    // Not for this assembly's own context: the runtime holds that one until the assembly is gone, so its entry would never go.
    private static readonly ConditionalWeakTable<object, Owner> Known = new();

    private readonly LinkedList<Action> endings = [];
    private DomainEnd? lastToGo;
    private bool unloaded;

    /// <summary>The owner of this copy of the assembly. All other owners' instances end with it too.</summary>
    public static Owner Library { get; } = OfLibrary();

    /// <summary>False in a program that is compiled ahead of time, which has no plug-ins and can't name its caller.</summary>
    public static bool CanUnloadCallers =>
#if NET
        RuntimeFeature.IsDynamicCodeSupported;
#else
        LoadContext is not null;
#endif

    public bool HasUnloaded => Volatile.Read(ref unloaded);

    /// <summary>The owner that an assembly, a load context or the current domain stands for.</summary>
    [MethodImpl(Jit.Unoptimised)]
    public static Owner Of(object? owner) => owner switch
    {
        null => Library,
        Assembly assembly => Of(ContextOf(assembly)),
        _ when owner == OwnContext || owner == AppDomain.CurrentDomain => Library,
        _ when LoadContext?.IsInstanceOfType(owner) == true => IsCollectible(owner) ? Known.GetValue(owner, WatchOther) : Library,
        _ => throw Require.Refusal("Owner", "an Assembly, an AssemblyLoadContext or the current AppDomain", owner.GetType()),
    };

    /// <summary>Runs <paramref name="ending"/> at the unload, before those that were added earlier; or now, if that has begun.</summary>
    /// <returns>What <see cref="Remove"/> takes.</returns>
    [MethodImpl(Jit.Unoptimised)]
    public LinkedListNode<Action>? Add(Action ending)
    {
        lock (endings)
        {
            if (!unloaded)
            {
                return endings.AddFirst(ending);
            }
        }

        ending();
        return null;
    }

    public void Remove(LinkedListNode<Action>? ending)
    {
        lock (endings)
        {
            ending?.List?.Remove(ending);
        }
    }

    [MethodImpl(Jit.Unoptimised)]
    private static Owner OfLibrary()
    {
        if (OwnContext is not null && IsCollectible(OwnContext))
        {
            var own = new Owner();
            own.Listen(OwnContext, on: true);
            return own;
        }

        var domain = new Owner();

        // Mono's own answer builds a remoting proxy, which takes a new domain several milliseconds.
        if (SystemLoader.IsMono ? AppDomain.CurrentDomain.Id != 0 : !AppDomain.CurrentDomain.IsDefaultAppDomain())
        {
            domain.lastToGo = new DomainEnd(domain);
        }

        return domain;
    }

#if NET
    private static AssemblyLoadContext? ContextOf(Assembly assembly) => AssemblyLoadContext.GetLoadContext(assembly);

    private static bool IsCollectible(object context) => ((AssemblyLoadContext)context).IsCollectible;
#else
    private static object? ContextOf(Assembly assembly) => LoadContext?.GetMethod("GetLoadContext")!.Invoke(null, [assembly]);

    private static bool IsCollectible(object context) => LoadContext!.GetProperty("IsCollectible")?.GetValue(context) is true;
#endif

    [MethodImpl(Jit.Unoptimised)]
    private static Owner WatchOther(object context)
    {
        var other = new Owner();
        other.Listen(context, on: true);

        // The other context refers to this assembly's code, and would keep it loaded if this is a plug-in's own copy.
        var weak = new WeakReference(context);
        LinkedListNode<Action>? parting = Library.Add(() =>
        {
            if (weak.Target is object alive)
            {
                other.Listen(alive, on: false);
                Known.Remove(alive);
            }
        });
        other.Add(() => Library.Remove(parting));
        return other;
    }

    // The runtime raises Unloading at process exit too, and only the stack tells the two apart. Closing then would
    // throw on background threads that are still computing, and so replace the process's exit code.
    private static bool ProcessIsExiting() => new StackTrace().ToString().Contains("AssemblyLoadContext.OnProcessExit");

    [MethodImpl(Jit.Unoptimised)]
    private void Listen(object context, bool on)
    {
        // The handler has the event's exact type. An Action<object> converts to it, but can't be combined with the host's.
#if NET
        if (on)
        {
            ((AssemblyLoadContext)context).Unloading += OnContextUnloading;
        }
        else
        {
            ((AssemblyLoadContext)context).Unloading -= OnContextUnloading;
        }
#else
        EventInfo unloading = LoadContext!.GetEvent("Unloading");
        var handler = Delegate.CreateDelegate(unloading.EventHandlerType, this, new Action<object>(OnContextUnloading).Method);
        (on ? unloading.AddMethod : unloading.RemoveMethod).Invoke(context, [handler]);
#endif
    }

    private void OnContextUnloading(object context)
    {
        if (!ProcessIsExiting())
        {
            Unload();
        }
    }

    private void Unload()
    {
        Action[] due;
        lock (endings)
        {
            unloaded = true;
            due = [.. endings];
            endings.Clear();
        }

        foreach (Action ending in due)
        {
            ending();
        }
    }

    /// <summary>
    /// A domain's unload finalizes even reachable objects, once it has aborted the domain's threads. Closing earlier, in
    /// <see cref="AppDomain.DomainUnload"/>, would throw on those threads and so end the process.
    /// </summary>
    private sealed class DomainEnd(Owner domain) : CriticalFinalizerObject
    {
        ~DomainEnd() => domain.Unload();
    }
}
