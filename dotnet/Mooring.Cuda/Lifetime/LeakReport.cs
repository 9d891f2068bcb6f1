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
        handle.Released += released => Forget(released.Id, report: released.WasAbandoned);
        lock (sites)
        {
            sites[handle.Id] = site;
        }
    }

    /// <summary>Reports all that is left, when the instance closes.</summary>
    public void Close()
    {
        ulong[] left;
        lock (sites)
        {
            left = [.. sites.Keys];
        }

        Array.ForEach(left, id => Forget(id, report: true));
    }

    private void Forget(ulong id, bool report)
    {
        string? site;
        lock (sites)
        {
            sites.TryGetValue(id, out site);
            sites.Remove(id);
        }

        if (report && site is not null && !Logger.Write(site))
        {
            Console.Error.WriteLine(site);
        }
    }
}
