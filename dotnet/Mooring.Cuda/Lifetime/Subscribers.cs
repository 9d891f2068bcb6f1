using System.Reflection;
using System.Runtime.CompilerServices;

namespace Mooring.Cuda.Lifetime;

/// <summary>An event's handlers. Each is dropped when its code, or the code that subscribed it, unloads.</summary>
internal sealed class Subscribers<THandler>
    where THandler : Delegate
{
    private readonly LinkedList<Entry> entries = [];

    // Lets a removal find its handler without searching all. The key is a number, so that it holds no handler.
    private readonly Dictionary<int, LinkedList<Entry>> byHash = [];

    /// <summary>The handlers as they are now, in the order of their subscription.</summary>
    public THandler[] Current
    {
        get
        {
            lock (entries)
            {
                var handlers = new List<THandler>(entries.Count);
                foreach (Entry entry in entries.ToArray())
                {
                    if (entry.Subscription.Handler is THandler handler)
                    {
                        handlers.Add(handler);
                    }
                    else
                    {
                        Drop(entry);
                    }
                }

                return [.. handlers];
            }
        }
    }

    public void Add(THandler? handler, Assembly? subscriber)
    {
        foreach (Delegate single in handler?.GetInvocationList() ?? [])
        {
            var entry = new Entry(this, single);
            lock (entries)
            {
                if (!byHash.TryGetValue(entry.Hash, out LinkedList<Entry>? alike))
                {
                    byHash[entry.Hash] = alike = [];
                }

                entry.InOrder = entries.AddLast(entry);
                entry.AmongAlike = alike.AddFirst(entry);
            }

            if (Owner.CanUnloadCallers)
            {
                entry.Subscription.Watch(subscriber);
            }
        }
    }

    public void Remove(THandler? handler)
    {
        foreach (Delegate single in handler?.GetInvocationList() ?? [])
        {
            int hash = HashOf(single);
            lock (entries)
            {
                if (byHash.TryGetValue(hash, out LinkedList<Entry>? alike) && alike.FirstOrDefault(entry => single.Equals(entry.Subscription.Handler)) is Entry latest)
                {
                    Drop(latest);
                }
            }
        }
    }

    // A delegate's own hash is the same for all of one type on .NET Framework, and calls the target's code on Mono.
    private static int HashOf(Delegate handler) => RuntimeHelpers.GetHashCode(handler.Target!) ^ handler.Method.Name.GetHashCode();

    private void Drop(Entry entry)
    {
        lock (entries)
        {
            if (entry.AmongAlike?.List is LinkedList<Entry> alike)
            {
                entries.Remove(entry.InOrder!);
                alike.Remove(entry.AmongAlike);
                if (alike.Count == 0)
                {
                    byHash.Remove(entry.Hash);
                }
            }
        }

        entry.Subscription.Dispose();
    }

    private sealed class Entry
    {
        public Entry(Subscribers<THandler> all, Delegate handler) => (Subscription, Hash) = (new Subscription(handler, () => all.Drop(this)), HashOf(handler));

        public Subscription Subscription { get; }

        public int Hash { get; }

        public LinkedListNode<Entry>? InOrder { get; set; }

        public LinkedListNode<Entry>? AmongAlike { get; set; }
    }
}
