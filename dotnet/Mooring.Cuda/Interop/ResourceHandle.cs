using System.Runtime.InteropServices;

namespace Mooring.Cuda.Interop;

/// <summary>Owns one native id. Releasing it never throws, in whatever order finalizers run.</summary>
internal sealed unsafe class ResourceHandle : SafeHandle
{
    private static int abandoned;

    private BufferCasts? casts;

    // If a call still uses the handle, that call's thread releases it later, at a moment that nobody has chosen.
    private int disposingThread;
    private string? failure;

    public ResourceHandle()
        : base(IntPtr.Zero, ownsHandle: true)
    {
    }

    /// <summary>Rises whenever the finalizer has released an id.</summary>
    public static int Abandoned => Volatile.Read(ref abandoned);

    /// <summary>The id. It stays readable after the release, when native code refuses it.</summary>
    public ulong Id => (ulong)(nint)handle;

    public override bool IsInvalid => handle == IntPtr.Zero;

    /// <summary>Whether the finalizer, and not <c>Dispose</c>, is releasing the id.</summary>
    public bool WasAbandoned { get; private set; }

    public Action<ResourceHandle>? Released { get; set; }

    /// <summary>A buffer's casts, or for a cast those of its buffer.</summary>
    public BufferCasts Casts
    {
        get => casts ?? Interlocked.CompareExchange(ref casts, new BufferCasts(this), null) ?? casts;
        set => casts = value;
    }

    /// <summary>Retires an id that no handle owns. One that is already retired is ignored.</summary>
    public static void Release(ulong id) => _ = NativeMethods.mooring_abandon(id);

    /// <summary>Has native code write the new id straight into this object, so that no abort can come in between and leak it.</summary>
    public MooringStatus Fill(NativeFactory factory, MooringWait* wait)
    {
        fixed (IntPtr* id = &handle)
        {
            return factory((ulong*)id, wait);
        }
    }

    /// <summary>Disposes the handle because the user has asked, which alone may use Direct3D. Gives a failed unmap's message, or null.</summary>
    public string? DisposeOnRequest()
    {
        disposingThread = Environment.CurrentManagedThreadId;
        Dispose();
        return failure is null ? null : Interlocked.Exchange(ref failure, null);
    }

    protected override void Dispose(bool disposing)
    {
        WasAbandoned = !disposing;
        if (disposing)
        {
            Interlocked.CompareExchange(ref casts, BufferCasts.Ended, null)?.End(this);
        }

        base.Dispose(disposing);
    }

    protected override bool ReleaseHandle()
    {
        if (disposingThread != Environment.CurrentManagedThreadId)
        {
            Release(Id);
        }
        else if (NativeMethods.mooring_release(Id) == MooringStatus.Cuda)
        {
            failure = Status.ToException(MooringStatus.Cuda).Message;
        }

        if (WasAbandoned)
        {
            Interlocked.Increment(ref abandoned);
        }

        Released?.Invoke(this);
        return true;
    }
}
