using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

public sealed unsafe partial class CudaModule
{
    /// <summary>Sets a <c>__constant__</c> or <c>__device__</c> variable. Launches that are already enqueued keep the old value.</summary>
    /// <param name="name">The variable's name in the source.</param>
    /// <param name="value">A number, which converts as an argument does, or a struct with the variable's layout.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void SetConstant<T>(string name, T value, CudaStream? stream = null)
        where T : unmanaged => Write(name, 0, &value, 1, stream);

    /// <summary>Sets the first elements of a <c>__constant__</c> or <c>__device__</c> array. Launches that are already enqueued keep the old ones.</summary>
    /// <param name="name">The variable's name in the source.</param>
    /// <param name="values">No more than the array holds.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void SetConstant<T>(string name, T[] values, CudaStream? stream = null)
        where T : unmanaged => SetConstant(name, 0, values, stream);

    /// <summary>Sets part of a <c>__constant__</c> or <c>__device__</c> array, and leaves the rest as it is.</summary>
    /// <param name="name">The variable's name in the source.</param>
    /// <param name="start">The index of the first element to set.</param>
    /// <param name="values">No more than the array holds from there.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public void SetConstant<T>(string name, long start, T[] values, CudaStream? stream = null)
        where T : unmanaged
    {
        fixed (T* pinned = Require.NotNull(values))
        {
            Write(name, Require.NotNegative(start), pinned, values.Length, stream);
        }
    }

#if NET
    /// <inheritdoc cref="SetConstant{T}(string, T[], CudaStream)"/>
    public void SetConstant<T>(string name, ReadOnlySpan<T> values, CudaStream? stream = null)
        where T : unmanaged => SetConstant(name, 0, values, stream);

    /// <inheritdoc cref="SetConstant{T}(string, long, T[], CudaStream)"/>
    public void SetConstant<T>(string name, long start, ReadOnlySpan<T> values, CudaStream? stream = null)
        where T : unmanaged
    {
        fixed (T* pinned = values)
        {
            Write(name, Require.NotNegative(start), pinned, values.Length, stream);
        }
    }
#endif

    /// <summary>Reads a <c>__constant__</c> or <c>__device__</c> variable, after every earlier launch of the module.</summary>
    /// <typeparam name="T">The variable's own type.</typeparam>
    public T GetConstant<T>(string name, CudaStream? stream = null)
        where T : unmanaged => Read<T>(name, stream, single: true)[0];

    /// <summary>Reads a whole <c>__constant__</c> or <c>__device__</c> array, after every earlier launch of the module.</summary>
    /// <typeparam name="T">The type of its elements.</typeparam>
    public T[] GetConstantArray<T>(string name, CudaStream? stream = null)
        where T : unmanaged => Read<T>(name, stream, single: false);

    /// <summary>Points a pointer variable at a whole buffer, which the module then keeps alive and every later launch uses.</summary>
    /// <exception cref="ArgumentException">The buffer is a slice, or has another element type than the pointer.</exception>
    public void BindBuffer<T>(string name, DeviceBuffer<T> buffer, CudaStream? stream = null)
        where T : unmanaged => VariableCall.Binding(buffer).Run(this, name, stream);

    private void Write<T>(string name, long start, T* values, long count, CudaStream? stream)
        where T : unmanaged => new VariableCall(VariableCall.Kinds.Write, Element<T>.Value, start, values, count).Run(this, name, stream);

    private T[] Read<T>(string name, CudaStream? stream, bool single)
        where T : unmanaged
    {
        ulong* bytes = stackalloc ulong[1];
        byte[] encoded = NativeText.Encode(name);
        fixed (byte* pinned = encoded)
        {
            byte* text = pinned;
            Instance.Call(wait => NativeMethods.mooring_variable_bytes(Handle, text, bytes, wait));
        }

        long count = Math.DivRem((long)*bytes, sizeof(T), out long rest);
        if (rest != 0 || (single && count != 1))
        {
            throw new ArgumentException($"Variable {name}: it has {*bytes} bytes, but {typeof(T).Name} has {sizeof(T)} bytes.", nameof(name));
        }

        T[] values = HostMemory.NewArray<T>(count);
        fixed (T* pinned = values)
        {
            new VariableCall(VariableCall.Kinds.Read, Element<T>.Value, 0, pinned, count).Run(this, encoded, stream);
        }

        return values;
    }
}
