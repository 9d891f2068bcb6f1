using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

/// <summary>
/// Loaded device code, with <c>__constant__</c> values and texture bindings of its own. A launch sees them as they were
/// when it was enqueued, on any stream.
/// </summary>
public sealed unsafe partial class CudaModule : CudaResource
{
    private readonly Dictionary<string, Kernel> kernels = [];

    internal CudaModule(CudaInstance instance, ResourceHandle handle)
        : base(instance, handle)
    {
    }

    /// <summary>Finds a kernel by its name in the source, or by its symbol.</summary>
    /// <exception cref="ArgumentException">There is no such kernel. The message lists the candidates.</exception>
    public Kernel GetKernel(string name)
    {
        lock (kernels)
        {
            if (kernels.TryGetValue(Require.NotNull(name), out Kernel? known) && !Instance.IsClosed)
            {
                return known;
            }
        }

        Kernel kernel;
        fixed (byte* pinned = NativeText.Encode(name))
        {
            byte* text = pinned;
            kernel = new Kernel(Instance, Instance.Create((id, _) => NativeMethods.mooring_kernel_get(Handle, text, id)), name);
        }

        lock (kernels)
        {
            return kernels[name] = kernel;
        }
    }

    /// <summary>Loads the code again, for a thread that wants values of its own. The copy starts with what the host has set here.</summary>
    public CudaModule Clone() => new(Instance, Instance.Create((id, wait) => NativeMethods.mooring_module_clone(Handle, id, wait)));

    private protected override void OnDisposed()
    {
        lock (kernels)
        {
            kernels.Clear();
        }
    }
}
