namespace Mooring.Cuda;

// What a debugger shows of a buffer.
internal sealed class BufferView<T>(DeviceBuffer<T> buffer)
    where T : unmanaged
{
    private const int Shown = 256;

    public CudaInstance Instance => buffer.Instance;

    public long Length => buffer.Length;

    // Reading them waits for the device, and a debugger runs an iterator only on request.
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
