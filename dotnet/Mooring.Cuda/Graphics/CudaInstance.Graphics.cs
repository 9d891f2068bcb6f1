using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

public sealed unsafe partial class CudaInstance
{
    /// <summary>Registers a texture of the OpenGL context that is current on this thread. This waits for running kernels.</summary>
    /// <typeparam name="T">The texels' type, such as <see cref="UChar4"/> for <c>GL_RGBA8</c>.</typeparam>
    /// <param name="name">OpenGL's name for the texture or the renderbuffer, which must have its storage.</param>
    /// <param name="target">What it was made as.</param>
    public GraphicsTexture<T> RegisterOpenGLTexture<T>(uint name, OpenGLTarget target)
        where T : unmanaged => RegisterOpenGLTexture<T>(name, target, new TextureOptions());

    /// <inheritdoc cref="RegisterOpenGLTexture{T}(uint, OpenGLTarget)"/>
    /// <param name="name">OpenGL's name for the texture or the renderbuffer, which must have its storage.</param>
    /// <param name="target">What it was made as.</param>
    /// <param name="options">How kernels read it. They can write it only with <see cref="TextureOptions.AllowSurface"/>.</param>
    public GraphicsTexture<T> RegisterOpenGLTexture<T>(uint name, OpenGLTarget target, TextureOptions options)
        where T : unmanaged => new(this, Register(MooringGraphicsKind.OpenGlTexture, name, (uint)target, Element<T>.Value, Require.NotNull(options)));

    /// <summary>Registers a buffer of the OpenGL context that is current on this thread. This waits for running kernels.</summary>
    /// <param name="name">OpenGL's name for the buffer, which must have its storage.</param>
    public GraphicsBuffer<T> RegisterOpenGLBuffer<T>(uint name)
        where T : unmanaged => new(this, Register(MooringGraphicsKind.OpenGlBuffer, name, 0, Element<T>.Value, null));

    /// <summary>Registers a Direct3D 11 texture, for use on this thread. This waits for running kernels.</summary>
    /// <typeparam name="T">The texels' type, such as <see cref="UChar4"/> for <c>DXGI_FORMAT_R8G8B8A8_UNORM</c>.</typeparam>
    /// <param name="resource">A live <c>ID3D11Resource</c>, such as Unity's <c>GetNativeTexturePtr</c> gives.</param>
    public GraphicsTexture<T> RegisterDirect3D11Texture<T>(IntPtr resource)
        where T : unmanaged => RegisterDirect3D11Texture<T>(resource, new TextureOptions());

    /// <inheritdoc cref="RegisterDirect3D11Texture{T}(IntPtr)"/>
    /// <param name="resource">A live <c>ID3D11Resource</c>, such as Unity's <c>GetNativeTexturePtr</c> gives.</param>
    /// <param name="options">How kernels read it. They can write it only with <see cref="TextureOptions.AllowSurface"/>.</param>
    public GraphicsTexture<T> RegisterDirect3D11Texture<T>(IntPtr resource, TextureOptions options)
        where T : unmanaged => new(this, Register(MooringGraphicsKind.Direct3D11Texture, (ulong)(long)resource, 0, Element<T>.Value, Require.NotNull(options)));

    /// <summary>Registers a Direct3D 11 buffer, for use on this thread. This waits for running kernels.</summary>
    /// <param name="resource">A live <c>ID3D11Buffer</c>, such as Unity's <c>GetNativeBufferPtr</c> gives.</param>
    public GraphicsBuffer<T> RegisterDirect3D11Buffer<T>(IntPtr resource)
        where T : unmanaged => new(this, Register(MooringGraphicsKind.Direct3D11Buffer, (ulong)(long)resource, 0, Element<T>.Value, null));

    /// <summary>Imports an allocation that Vulkan or Direct3D has exported on this device.</summary>
    /// <param name="kind">What the handle names.</param>
    /// <param name="handle">A file descriptor or a Windows handle. It stays yours, whether this succeeds or not, and you may close it at once.</param>
    /// <param name="bytes">The size of the whole allocation.</param>
    public ExternalMemory ImportMemory(ExternalMemoryKind kind, IntPtr handle, long bytes) => ImportMemory(kind, handle, bytes, new ExternalMemoryOptions());

    /// <inheritdoc cref="ImportMemory(ExternalMemoryKind, IntPtr, long)"/>
    /// <param name="kind">What the handle names.</param>
    /// <param name="handle">A file descriptor or a Windows handle. It stays yours, whether this succeeds or not, and you may close it at once.</param>
    /// <param name="bytes">The size of the whole allocation.</param>
    /// <param name="options">How the graphics API made it.</param>
    public ExternalMemory ImportMemory(ExternalMemoryKind kind, IntPtr handle, long bytes, ExternalMemoryOptions options)
    {
        (ulong size, uint flags) = ((ulong)Require.NotNegative(bytes), Require.NotNull(options).Flags);
        return new(this, Create((id, _) => NativeMethods.mooring_external_import(Handle, (uint)kind, (ulong)(long)handle, size, flags, id)), bytes);
    }

    /// <summary>Imports a semaphore or a fence that Vulkan or Direct3D has exported on this device.</summary>
    /// <param name="kind">What the handle names.</param>
    /// <param name="handle">A file descriptor or a Windows handle. It stays yours, whether this succeeds or not, and you may close it at once.</param>
    /// <exception cref="CudaLibraryMissingException">Vulkan, through which Mooring reads the value, does not start on this device.</exception>
    public ExternalSemaphore ImportSemaphore(ExternalSemaphoreKind kind, IntPtr handle) =>
        new(this, Create((id, wait) => NativeMethods.mooring_semaphore_import(Handle, (uint)kind, (ulong)(long)handle, id, wait)));

    private ResourceHandle Register(MooringGraphicsKind kind, ulong resource, uint target, MooringElement element, TextureOptions? options) =>
        Create((id, _) =>
        {
            MooringTextureOptions settings = TextureOptions.ToNative(options);
            return NativeMethods.mooring_graphics_register(Handle, (uint)kind, resource, target, element, &settings, id);
        });
}
