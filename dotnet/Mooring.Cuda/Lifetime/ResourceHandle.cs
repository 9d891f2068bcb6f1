using System.Runtime.InteropServices;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Lifetime;

/// <summary>Owns one native id. Releasing it never waits and never fails, in whatever order finalizers run.</summary>
internal sealed unsafe class ResourceHandle : SafeHandle
{
    private long bytes;

    public ResourceHandle()
        : base(IntPtr.Zero, ownsHandle: true)
    {
    }

    /// <summary>Id 0, which as a stream means the instance's own.</summary>
    public static ResourceHandle None { get; } = new();

    /// <summary>The id. It stays readable after the release, when native code refuses it.</summary>
    public ulong Id => (ulong)handle.ToInt64();

    public override bool IsInvalid => handle == IntPtr.Zero;

    /// <summary>Whether the finalizer, and not <c>Dispose</c>, is releasing the id.</summary>
    public bool WasAbandoned { get; private set; }

    public Action<ResourceHandle>? Released { get; set; }

    /// <summary>Retires an id that no handle owns. One that is already retired is ignored.</summary>
    public static void Release(ulong id) => _ = NativeMethods.mooring_release(id);

    /// <summary>Has native code write the new id straight into this object, so that no abort can come in between and leak it.</summary>
    public MooringStatus Fill(NativeFactory factory, MooringWait* wait)
    {
        fixed (IntPtr* id = &handle)
        {
            return factory((ulong*)id, wait);
        }
    }

    /// <summary>Tells the collector how much native memory the id holds.</summary>
    public void Weigh(long nativeBytes) => MemoryPressure.Change(bytes = nativeBytes);

    protected override void Dispose(bool disposing)
    {
        WasAbandoned = !disposing;
        base.Dispose(disposing);
    }

    protected override bool ReleaseHandle()
    {
        Release(Id);
        if (bytes != 0)
        {
            MemoryPressure.Change(-bytes);
        }

        Released?.Invoke(this);
        return true;
    }
}
