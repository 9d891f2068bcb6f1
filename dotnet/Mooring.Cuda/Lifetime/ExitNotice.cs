using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Lifetime;

/// <summary>
/// Gets Mooring's own threads out of the driver when the process begins to exit. Windows would end them wherever they
/// are, and the driver's detach code could then wait for a lock that one of them held.
/// </summary>
internal static class ExitNotice
{
    private static int subscribed;

    [MethodImpl(Jit.Unoptimised)]
    public static void Subscribe()
    {
        if (Interlocked.Exchange(ref subscribed, 1) == 0)
        {
            AppDomain.CurrentDomain.ProcessExit += Give;

            // The subscription would keep a load context loaded. A domain's goes with the domain.
            Owner.Library.Add(() => AppDomain.CurrentDomain.ProcessExit -= Give);
        }
    }

    private static void Give(object? sender, EventArgs arguments) => _ = NativeMethods.mooring_exit_notice();
}
