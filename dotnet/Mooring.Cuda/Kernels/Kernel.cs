using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

/// <summary>
/// A <c>__global__</c> function. It needs no disposing, and keeps its module's code, constants and bindings alive, so it
/// goes on working after the module is disposed. Any thread may launch it.
/// </summary>
public sealed partial class Kernel
{
    private readonly ResourceHandle handle;

    internal Kernel(CudaInstance instance, ResourceHandle handle, string name) => (Instance, this.handle, Name) = (instance, handle, name);

    /// <summary>The name that it was found by.</summary>
    public string Name { get; }

    internal CudaInstance Instance { get; }

    /// <inheritdoc/>
    public override string ToString() => $"{nameof(Kernel)} {Name}";
}
