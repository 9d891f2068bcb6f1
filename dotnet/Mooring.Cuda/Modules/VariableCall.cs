using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

// One write, read or binding of a module's variable. It is a struct and no delegate, so that it allocates nothing.
internal readonly unsafe struct VariableCall
{
    private const int ShortName = 96;
    private const string Sliced = "a slice. Bind its whole buffer and give the kernel an offset, or pass the slice as an argument of the kernel";

    private readonly Kinds kind;
    private readonly MooringElement element;
    private readonly ulong start, count;
    private readonly void* values;
    private readonly CudaResource? resource;
    private readonly uint view;

    // The caller keeps `values` pinned.
    public VariableCall(Kinds kind, MooringElement element, long start, void* values, long count)
    {
        (this.kind, this.element, this.start, this.count) = (kind, element, (ulong)start, (ulong)count);
        this.values = values;
    }

    private VariableCall(CudaResource resource, uint view) => (kind, this.resource, this.view) = (Kinds.Bind, resource, view);

    public enum Kinds
    {
        Write,
        Read,
        Bind,
    }

    public static VariableCall Binding<T>(DeviceBuffer<T> buffer)
        where T : unmanaged => Require.NotNull(buffer).IsSlice ? throw Require.Refusal(nameof(buffer), "a whole buffer", Sliced) : new(buffer, 0);

    public static VariableCall Binding<T>(Texture<T> texture)
        where T : unmanaged => new(Require.NotNull(texture), (uint)MooringArgumentKind.Texture);

    public static VariableCall Binding(TextureSurface surface) => new(surface.Texture, (uint)MooringArgumentKind.Surface | (surface.Level << 8));

    [SkipLocalsInit]
    public void Run(CudaModule module, string name, CudaStream? stream)
    {
        byte* text = stackalloc byte[ShortName];
        if (NativeText.TryEncode(Require.NotNull(name), text, ShortName))
        {
            Run(module, text, stream);
        }
        else
        {
            Run(module, NativeText.Encode(name), stream);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Run(CudaModule module, byte[] name, CudaStream? stream)
    {
        fixed (byte* text = name)
        {
            Run(module, text, stream);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void Run(CudaModule module, byte* name, CudaStream? stream)
    {
        var wait = new MooringWait { microseconds = SlicedWait.FirstSlice };
        MooringStatus status = Slice(module, name, stream, &wait);
        module.Instance.Check(status == MooringStatus.Pending ? Resume(module, name, stream, &wait) : status);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private MooringStatus Resume(CudaModule module, byte* name, CudaStream? stream, MooringWait* wait)
    {
        try
        {
            MooringStatus status;
            do
            {
                SlicedWait.Pause(ref *wait);
            }
            while ((status = Slice(module, name, stream, wait)) == MooringStatus.Pending);
            return status;
        }
        finally
        {
            SlicedWait.GiveUp(ref *wait);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private MooringStatus Slice(CudaModule module, byte* name, CudaStream? stream, MooringWait* wait) => kind switch
    {
        Kinds.Write => NativeMethods.mooring_variable_write(module.Handle, name, element, start, values, count, stream?.Handle, wait),
        Kinds.Read => NativeMethods.mooring_variable_read(module.Handle, name, element, start, values, count, stream?.Handle, wait),
        _ => NativeMethods.mooring_variable_bind(module.Handle, name, resource!.Handle, view, stream?.Handle, wait),
    };
}
