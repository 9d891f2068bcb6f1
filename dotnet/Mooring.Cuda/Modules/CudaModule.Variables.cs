using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

public sealed unsafe partial class CudaModule
{
    /// <summary>Sets a <c>__constant__</c> or <c>__device__</c> variable. Launches that are already enqueued keep the old value.</summary>
    /// <param name="name">The variable's name in the source.</param>
    /// <param name="value">A number, which converts as an argument does, or a struct of the variable's size.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void SetConstant<T>(string name, T value, CudaStream? stream = null)
        where T : unmanaged => Write(name, 0, &value, 1, stream);

    /// <summary>Sets the first elements of a <c>__constant__</c> or <c>__device__</c> array. Launches that are already enqueued keep the old ones.</summary>
    /// <param name="name">The variable's name in the source.</param>
    /// <param name="values">No more than the array holds.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void SetConstant<T>(string name, T[] values, CudaStream? stream = null)
        where T : unmanaged
    {
        fixed (T* start = Require.NotNull(values))
        {
            Write(name, 0, start, values.Length, stream);
        }
    }

    private void Write<T>(string name, long first, T* values, long count, CudaStream? stream)
        where T : unmanaged
    {
        fixed (byte* pinned = NativeText.Encode(name))
        {
            byte* text = pinned;
            Instance.Call(wait => NativeMethods.mooring_variable_write(Handle, text, Element<T>.Value, (ulong)first, values, (ulong)count, CudaStream.HandleOf(stream), wait));
        }
    }
}
