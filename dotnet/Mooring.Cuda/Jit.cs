using System.Runtime.CompilerServices;

namespace Mooring.Cuda;

internal static class Jit
{
    // For set-up code. A collectible load context has no tiered compilation, so a plug-in that brings this assembly
    // would wait at every reload for such a method to be optimised, and then run it once or twice.
    public const MethodImplOptions Unoptimised = MethodImplOptions.NoOptimization;
}
