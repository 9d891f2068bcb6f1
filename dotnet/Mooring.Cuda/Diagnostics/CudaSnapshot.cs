using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>What the process held at one moment, on all devices.</summary>
[Serializable]
public sealed class CudaSnapshot
{
    internal CudaSnapshot(MooringSnapshot figures)
    {
        LiveInstances = (long)figures.live_instances;
        LiveResources = (long)figures.live_resources;
        DeviceBytes = (long)figures.device_bytes;
        PooledBytes = (long)figures.pooled_bytes;
        PendingReleases = (long)figures.pending_releases;
        PendingBytes = (long)figures.pending_bytes;
        StagingBytes = (long)figures.staging_bytes;
        ScratchBytes = (long)figures.scratch_bytes;
        KeptResources = (long)figures.kept_resources;
        KeptBytes = (long)figures.kept_bytes;
        Compilations = (long)figures.compilations;
    }

    /// <summary>Open instances.</summary>
    public long LiveInstances { get; }

    /// <summary>Buffers, textures, modules, streams, events, graphs and leases that have not been released.</summary>
    public long LiveResources { get; }

    /// <summary>The device memory of buffers and textures, also of disposed ones that a binding, a graph or a lease still holds.</summary>
    public long DeviceBytes { get; }

    /// <summary>Idle device memory that is held for reuse, until <see cref="CudaDevice.Trim"/>.</summary>
    public long PooledBytes { get; }

    /// <summary>Released resources that wait to be freed.</summary>
    public long PendingReleases { get; }

    /// <summary>The device memory of the pending releases.</summary>
    public long PendingBytes { get; }

    /// <summary>Pinned host memory that transfers go through.</summary>
    public long StagingBytes { get; }

    /// <summary>Device memory that Mooring holds for its own use, such as BLAS workspaces and modules' initial values.</summary>
    public long ScratchBytes { get; }

    /// <summary>Resources that devices keep under a name.</summary>
    public long KeptResources { get; }

    /// <summary>The device memory of the kept resources.</summary>
    public long KeptBytes { get; }

    /// <summary>How often NVRTC has run, because no cache had the answer.</summary>
    public long Compilations { get; }

    /// <inheritdoc/>
    public override string ToString() =>
        $"{LiveInstances} instances, {LiveResources} resources, {DeviceBytes} bytes ({PooledBytes} pooled, {PendingBytes} pending, {KeptBytes} kept, {ScratchBytes} scratch)";
}
