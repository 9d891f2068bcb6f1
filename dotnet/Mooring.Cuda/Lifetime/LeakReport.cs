using System.Diagnostics;
using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Lifetime;

/// <summary>Where each of an instance's resources was created, until it is disposed. It refers to no handle.</summary>
internal sealed class LeakReport
{
    private readonly Dictionary<ulong, string> sites = [];

    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Track(ResourceHandle handle, string kind)
    {
        string site = $"A {kind} was never disposed. It was created{Environment.NewLine}{new StackTrace(skipFrames: 3, fNeedFileInfo: true)}";
        handle.Released += released =>
        {
            if (Forget(released.Id) is string abandoned && released.WasAbandoned)
            {
                Logger.WriteFromFinalizer(abandoned);
            }
        };
        lock (sites)
        {
            sites[handle.Id] = site;
        }
    }

    /// <summary>Reports all that is left, when the instance closes.</summary>
    public void Close(bool inFinalizer)
    {
        string[] left;
        lock (sites)
        {
            left = [.. sites.Values];
            sites.Clear();
        }

        Array.ForEach<string>(left, inFinalizer ? Logger.WriteFromFinalizer : Logger.WriteOrPrint);
    }

    private string? Forget(ulong id)
    {
        lock (sites)
        {
            sites.TryGetValue(id, out string? site);
            sites.Remove(id);
            return site;
        }
    }
}
