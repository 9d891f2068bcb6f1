using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>
/// An OpenGL or Direct3D 11 texture that is registered with an instance. Only the graphics API's thread may map it. Any
/// thread may dispose it, and what is left to do then waits for that thread: for OpenGL its next call, and for
/// Direct3D its next Register, Map or Trim. There, disposing a Direct3D resource waits for running kernels.
/// </summary>
public sealed unsafe class GraphicsTexture<T> : CudaResource
    where T : unmanaged
{
    internal GraphicsTexture(CudaInstance instance, ResourceHandle handle)
        : base(instance, handle)
    {
    }

    /// <summary>
    /// Takes the texture from the graphics API, and gives a view of the texture's first level. Disposing the view gives it
    /// back, after all its work on any stream. From then on, every use of the view throws <see cref="ObjectDisposedException"/>.
    /// </summary>
    public Texture<T> Map() => MapOn(null);

    /// <inheritdoc cref="Map()"/>
    /// <param name="stream">The stream that will use the view most. Others work too, at the cost of an event.</param>
    public Texture<T> Map(CudaStream stream) => MapOn(Require.NotNull(stream));

    private Texture<T> MapOn(CudaStream? stream) =>
        Texture<T>.Adopt(Instance, Instance.Create((id, _) => NativeMethods.mooring_graphics_map(Handle, stream?.Handle, id)));
}
