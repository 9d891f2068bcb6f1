namespace Mooring.Cuda;

/// <summary>What the handle of a graphics API's semaphore names.</summary>
public enum ExternalSemaphoreKind
{
    /// <summary>A timeline <c>VkSemaphore</c>, exported as <c>OPAQUE_FD</c> on Linux and as <c>OPAQUE_WIN32</c> on Windows.</summary>
    VulkanTimeline,

    /// <summary>A binary <c>VkSemaphore</c>, exported in the same way. It can be signalled, but not waited for.</summary>
    VulkanBinary,

    /// <summary>An <c>ID3D12Fence</c>, from <c>ID3D12Device::CreateSharedHandle</c>.</summary>
    Direct3D12Fence,

    /// <summary>An <c>ID3D11Fence</c>, from its <c>CreateSharedHandle</c>.</summary>
    Direct3D11Fence,
}
