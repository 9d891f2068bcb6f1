namespace Mooring.Cuda;

/// <summary>What a debugger shows of a buffer.</summary>
internal sealed class BufferView<T>(DeviceBuffer<T> buffer)
    where T : unmanaged
{
    private const int Shown = 256;

    public CudaInstance Instance => buffer.Instance;

    public long Length => buffer.Length;

    /// <summary>Reading them waits for the device, and a debugger runs an iterator only on request.</summary>
    public IEnumerable<T> FirstElements
    {
        get
        {
            foreach (T element in buffer.Slice(0, Math.Min(Shown, buffer.Length)).ToArray())
            {
                yield return element;
            }
        }
    }
}
