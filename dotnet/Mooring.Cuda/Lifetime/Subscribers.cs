namespace Mooring.Cuda.Lifetime;

/// <summary>An event's handlers. Each is dropped when the code that it belongs to unloads.</summary>
internal sealed class Subscribers<THandler>
    where THandler : Delegate
{
    private readonly List<Subscription> subscriptions = [];

    /// <summary>The handlers as they are now.</summary>
    public THandler[] Current
    {
        get
        {
            lock (subscriptions)
            {
                return [.. subscriptions.Select(subscription => subscription.Handler).OfType<THandler>()];
            }
        }
    }

    public void Add(THandler? handler)
    {
        foreach (THandler single in (handler?.GetInvocationList() ?? []).Cast<THandler>())
        {
            var subscription = new Subscription(single);
            lock (subscriptions)
            {
                subscriptions.RemoveAll(other => other.Handler is null);
                subscriptions.Add(subscription);
            }
        }
    }

    public void Remove(THandler? handler)
    {
        foreach (Delegate single in handler?.GetInvocationList() ?? [])
        {
            lock (subscriptions)
            {
                subscriptions.FindLast(subscription => single.Equals(subscription.Handler))?.End();
            }
        }
    }

    private sealed class Subscription
    {
        private readonly Owner owner;
        private readonly LinkedListNode<Action>? ending;

        public Subscription(THandler handler)
        {
            Handler = handler;
            owner = Owner.Of((handler.Target?.GetType() ?? handler.Method.DeclaringType)?.Assembly);

            // Weak, or the owner would keep the handler alive, and through it the instance that it listens to.
            ending = owner == Owner.Library ? null : owner.Add(Ending(new WeakReference<Subscription>(this)));
        }

        ~Subscription() => owner.Remove(ending);

        public THandler? Handler { get; private set; }

        public void End() => Handler = null;

        private static Action Ending(WeakReference<Subscription> weak) => () => (weak.TryGetTarget(out Subscription? subscription) ? subscription : null)?.End();
    }
}
