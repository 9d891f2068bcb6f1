namespace Mooring.Cuda;

/// <summary>What the handle of a graphics API's memory names.</summary>
public enum ExternalMemoryKind
{
    /// <summary>A <c>VkDeviceMemory</c>, exported as <c>OPAQUE_FD</c> on Linux and as <c>OPAQUE_WIN32</c> on Windows.</summary>
    Vulkan,

    /// <summary>An <c>ID3D12Heap</c>, from <c>ID3D12Device::CreateSharedHandle</c>.</summary>
    Direct3D12Heap,

    /// <summary>A committed <c>ID3D12Resource</c>, from <c>ID3D12Device::CreateSharedHandle</c>.</summary>
    Direct3D12Resource,

    /// <summary>An <c>ID3D11Resource</c>, from <c>IDXGIResource1::CreateSharedHandle</c>.</summary>
    Direct3D11Resource,

    /// <summary>
    /// An <c>ID3D11Resource</c>, from <c>IDXGIResource::GetSharedHandle</c>. Such a handle holds no reference, so the
    /// resource must outlive the work on it.
    /// </summary>
    Direct3D11LegacyResource,
}
