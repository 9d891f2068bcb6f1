using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

/// <summary>
/// Something that an instance owns. It is released when it is disposed or collected, or when its instance closes,
/// whichever comes first. Any thread may use it.
/// </summary>
public abstract class CudaResource : IDisposable
{
    private readonly ResourceHandle handle;

    // Takes over a handle from CudaInstance.Create.
    private protected CudaResource(CudaInstance instance, ResourceHandle handle)
    {
        (Instance, this.handle) = (instance, handle);
        instance.Leaks?.Track(handle, TypeName);
    }

    // A view, which does not own its id. That is the id of `whole`, or of one of its casts.
    private protected CudaResource(CudaResource whole, ResourceHandle? cast = null) => (Instance, handle, IsView) = (whole.Instance, cast ?? whole.Handle, true);

    /// <summary>The instance that owns this. A resource keeps its instance from being collected.</summary>
    public CudaInstance Instance { get; }

    internal ResourceHandle Handle
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => handle.IsClosed ? throw Disposed() : handle;
    }

    // The raw id, which native code refuses once it is released. The caller keeps this object alive.
    internal ulong Id => handle.Id;

    internal bool IsView { get; }

    private protected bool IsDisposed => handle.IsClosed || Instance.IsClosed;

    private string TypeName
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        get => GetType() is { IsGenericType: true } type ? $"{type.Name.Split('`')[0]}<{type.GenericTypeArguments[0].Name}>" : GetType().Name;
    }

    // What ToString shows after the type's name. It makes no native call.
    private protected virtual string Details => "";

    /// <summary>Retires the resource and returns at once. It is freed later, when the work that uses it has ended. Only unregistering a Direct3D resource waits for that.</summary>
    public void Dispose()
    {
        if (!IsView)
        {
            string? failure = handle.DisposeOnRequest();
            OnDisposed();
            if (failure is not null)
            {
                Logger.Write(failure);
            }
        }

        GC.SuppressFinalize(this);
    }

    /// <inheritdoc/>
    public override string ToString() => $"{TypeName}{Details}{(IsDisposed ? " (disposed)" : "")}";

    private protected virtual void OnDisposed()
    {
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private ObjectDisposedException Disposed() => new(TypeName);
}
