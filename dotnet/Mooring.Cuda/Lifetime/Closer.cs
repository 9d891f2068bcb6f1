using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Lifetime;

/// <summary>
/// Closes an instance when its owner or this assembly unloads. It holds the id and not the handle, so that an abandoned
/// instance can still be collected.
/// </summary>
internal sealed class Closer(ulong id, Owner owner, LeakReport? leaks)
{
    private LinkedListNode<Action>? withOwner;
    private LinkedListNode<Action>? withLibrary;

    public static void Attach(ResourceHandle instance, Owner owner, LeakReport? leaks)
    {
        var closer = new Closer(instance.Id, owner, leaks);
        instance.Released = closer.OnClosed;
        closer.withLibrary = Owner.Library.Add(closer.OnUnload);
        closer.withOwner = owner == Owner.Library ? null : owner.Add(closer.OnUnload);
    }

    private void OnUnload()
    {
        ResourceHandle.Release(id);
        Logger.Write("An instance was closed because its domain or load context is unloading.");
        OnClosed(null);
    }

    private void OnClosed(ResourceHandle? instance)
    {
        Owner.Library.Remove(withLibrary);
        owner.Remove(withOwner);
        leaks?.Close(inFinalizer: instance?.WasAbandoned == true);
    }
}
