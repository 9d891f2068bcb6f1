namespace Mooring.Cuda.Tests;

/// <summary>Imports that close their handle at once.</summary>
internal static class Imports
{
    public static ExternalMemory Import(this CudaInstance gpu, VulkanMemory memory, ExternalMemoryOptions? options = null) =>
        Vulkan.With(memory.Export, handle => gpu.ImportMemory(ExternalMemoryKind.Vulkan, handle, memory.Bytes, options ?? new()));

    public static ExternalSemaphore Import(this CudaInstance gpu, VulkanSemaphore semaphore, ExternalSemaphoreKind kind = ExternalSemaphoreKind.VulkanTimeline) =>
        Vulkan.With(semaphore.Export, handle => gpu.ImportSemaphore(kind, handle));
}
