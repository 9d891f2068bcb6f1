using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>Work that <see cref="CudaInstance.Record"/> recorded. It keeps all that the work uses alive.</summary>
public sealed unsafe class CudaGraph : CudaResource
{
    internal CudaGraph(CudaInstance instance, ResourceHandle handle)
        : base(instance, handle)
    {
    }

    /// <summary>Enqueues a replay, with the recorded arguments and the modules' current constants and bindings.</summary>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void Launch(CudaStream? stream = null) => Instance.Call(wait => NativeMethods.mooring_graph_launch(Handle, stream?.Handle, wait));
}
