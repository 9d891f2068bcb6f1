namespace Mooring.Cuda;

/// <summary>Describes a buffer or texture that a device keeps under a name.</summary>
[Serializable]
public sealed class KeptResource
{
    internal KeptResource(string name, string version, bool isTexture, long bytes) => (Name, Version, IsTexture, Bytes) = (name, version, isTexture, bytes);

    /// <summary>The name that it is kept under.</summary>
    public string Name { get; }

    /// <summary>The version that it was kept with.</summary>
    public string Version { get; }

    /// <summary>Whether it is a texture, and not a buffer.</summary>
    public bool IsTexture { get; }

    /// <summary>Its device memory.</summary>
    public long Bytes { get; }

    /// <inheritdoc/>
    public override string ToString() => $"{Name}, version {Version}: a {(IsTexture ? "texture" : "buffer")} of {Bytes} bytes";
}
