using System.Reflection;
using System.Runtime.CompilerServices;

namespace Mooring.Cuda.Lifetime;

/// <summary>One handler of an event, held so that it keeps no plug-in from unloading.</summary>
internal sealed class Subscription(Delegate handler, Action drop) : IDisposable
{
    private readonly List<(Owner Owner, LinkedListNode<Action>? Ending)> endings = [];

    // The handler, or a Loose that leads to it.
    private volatile object held = handler;

    ~Subscription() => StopWatching();

    /// <summary>Null once a loosely held handler has been collected.</summary>
    public Delegate? Handler => held is var now && now is Loose loose ? loose.Handler : (Delegate)now;

    /// <summary>Arranges for each unload that concerns the handler.</summary>
    public void Watch(Assembly? subscriber)
    {
        Delegate watched = Handler!;
        HashSet<Owner> makers = HandlerOwners.OfCode(watched);
        makers.Add(Owner.Of(subscriber));
        foreach (Owner owner in makers.Union(HandlerOwners.OfState(watched)).Where(owner => owner != Owner.Library))
        {
            LinkedListNode<Action>? ending = owner.Add(Ending(new WeakReference<Subscription>(this), owner, makers.Contains(owner)));
            lock (endings)
            {
                endings.Add((owner, ending));
            }
        }
    }

    public void Dispose()
    {
        StopWatching();
        GC.SuppressFinalize(this);
    }

    // Weak, or the owner would keep the handler alive, and through it the instance that it listens to.
    private static Action Ending(WeakReference<Subscription> weak, Owner owner, bool isMaker) =>
        () => (weak.TryGetTarget(out Subscription? subscription) ? subscription : null)?.OnUnload(owner, isMaker);

    private void OnUnload(Owner owner, bool isMaker)
    {
        if (isMaker)
        {
            drop();
        }
        else if (held is Delegate { Target: not null } current && HandlerOwners.OfState(current).Contains(owner))
        {
            held = new Loose(current);
        }
    }

    private void StopWatching()
    {
        lock (endings)
        {
            endings.ForEach(watch => watch.Owner.Remove(watch.Ending));
            endings.Clear();
        }
    }

    /// <summary>
    /// Holds a host's handler that refers to an unloaded plug-in, for only as long as something else holds its target. A
    /// host that can still change the captured variable keeps its handler. Otherwise it would hold the plug-in for good.
    /// </summary>
    private sealed class Loose
    {
        private readonly ConditionalWeakTable<object, Delegate> byTarget = new();
        private readonly WeakReference target;

        public Loose(Delegate handler)
        {
            target = new WeakReference(handler.Target);
            byTarget.Add(handler.Target!, handler);
        }

        public Delegate? Handler => target.Target is object key && byTarget.TryGetValue(key, out Delegate? found) ? found : null;
    }
}
