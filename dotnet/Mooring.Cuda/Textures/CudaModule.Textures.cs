using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

public sealed unsafe partial class CudaModule
{
    /// <summary>
    /// Binds a texture, and keeps it alive while it is bound. Launches that are already enqueued keep the old binding.
    /// A reference must match the texture's kind, texel type and read mode.
    /// </summary>
    /// <param name="name">A <c>texture&lt;&gt;</c> or <c>surface&lt;&gt;</c> reference, a <c>.texref</c> or <c>.surfref</c> in PTX, or a <c>cudaTextureObject_t</c> variable.</param>
    /// <param name="texture">A texture of this module's instance.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void BindTexture<T>(string name, Texture<T> texture, CudaStream? stream = null)
        where T : unmanaged => VariableCall.Binding(texture).Run(this, name, stream);

    /// <summary>Binds one level of a texture as a surface, and keeps it alive while it is bound.</summary>
    /// <param name="name">A <c>surface&lt;&gt;</c> reference, a <c>.surfref</c> in PTX, or a <c>cudaSurfaceObject_t</c> variable.</param>
    /// <param name="surface">From a texture of this module's instance.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void BindTexture(string name, TextureSurface surface, CudaStream? stream = null) =>
        VariableCall.Binding(surface).Run(this, name, stream);
}
