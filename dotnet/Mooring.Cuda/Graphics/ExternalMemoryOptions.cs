using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>How a graphics API made its memory. The driver cannot tell, and needs to know.</summary>
public sealed class ExternalMemoryOptions
{
    /// <summary>Whether Vulkan made it with <c>VkMemoryDedicatedAllocateInfo</c>. A Direct3D resource always counts as dedicated.</summary>
    public bool Dedicated { get; set; }

    /// <summary>Whether its images are colour attachments or render targets.</summary>
    public bool RenderTarget { get; set; }

    internal uint Flags => (Dedicated ? NativeMethods.MOORING_EXTERNAL_DEDICATED : 0) | (RenderTarget ? NativeMethods.MOORING_EXTERNAL_RENDER_TARGET : 0);
}
