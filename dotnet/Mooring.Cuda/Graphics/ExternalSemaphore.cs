using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>
/// A semaphore of Vulkan's or a fence of Direct3D's. A stream signals it. The host waits for it, and whatever is enqueued
/// after that, on any stream, follows the signal. So a signal that never comes holds up nothing on the device.
/// </summary>
public sealed unsafe class ExternalSemaphore : CudaResource
{
    internal ExternalSemaphore(CudaInstance instance, ResourceHandle handle)
        : base(instance, handle)
    {
    }

    /// <summary>The value that it has now.</summary>
    public ulong Value
    {
        get
        {
            ulong value;
            Instance.Check(NativeMethods.mooring_semaphore_value(Handle, &value));
            return value;
        }
    }

    /// <summary>Enqueues a signal behind the work on the instance's own stream. The caller does not wait.</summary>
    /// <param name="value">The new value, which for a timeline semaphore must be higher than any before. For a binary one it is 0.</param>
    public void Signal(ulong value) => Instance.Check(NativeMethods.mooring_semaphore_signal(Handle, value, null));

    /// <summary>Enqueues a signal behind the work on a stream. The caller does not wait.</summary>
    /// <param name="value">The new value, which for a timeline semaphore must be higher than any before. For a binary one it is 0.</param>
    /// <param name="stream">The stream.</param>
    public void Signal(ulong value, CudaStream stream) => Instance.Check(NativeMethods.mooring_semaphore_signal(Handle, value, Require.NotNull(stream).Handle));

    /// <summary>Waits until the semaphore has <paramref name="value"/> or more.</summary>
    /// <param name="value">The value.</param>
    /// <exception cref="ObjectDisposedException">The semaphore was disposed, or its instance closed, during the wait.</exception>
    public void Wait(ulong value) => Wait(value, CancellationToken.None);

    /// <inheritdoc cref="Wait(ulong)"/>
    /// <param name="value">The value.</param>
    /// <param name="cancellation">Ends the wait, and leaves the semaphore as it is.</param>
    public void Wait(ulong value, CancellationToken cancellation) =>
        Instance.Call(wait =>
        {
            cancellation.ThrowIfCancellationRequested();
            return NativeMethods.mooring_semaphore_wait(Handle, value, wait);
        });

    /// <inheritdoc cref="Wait(ulong)"/>
    public Task WaitAsync(ulong value) => WaitAsync(value, CancellationToken.None);

    /// <inheritdoc cref="Wait(ulong, CancellationToken)"/>
    public Task WaitAsync(ulong value, CancellationToken cancellation)
    {
        NativeCall slice = wait => NativeMethods.mooring_semaphore_wait(Handle, value, wait);
        return Instance.CallAsync(slice, slice, cancellation);
    }
}
