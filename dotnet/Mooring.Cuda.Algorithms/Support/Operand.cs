using System.Runtime.CompilerServices;

namespace Mooring.Cuda.Algorithms;

// A caller's buffer, and its checks. An operation makes them all before it enqueues anything, so a refused one changes nothing.
internal readonly struct Operand(string name, CudaInstance instance, ulong address, long length, int elementBytes)
{
    public CudaInstance Instance => instance;

    public long Length => length;

    public long Bytes => length * elementBytes;

    private ulong Start => address;

    public static unsafe Operand Read<T>(DeviceBuffer<T> buffer, [CallerArgumentExpression(nameof(buffer))] string name = "")
        where T : unmanaged
    {
        ulong address = (buffer ?? throw new ArgumentNullException(name)).Address;

        // Only a cast can be misaligned. The kernels take untyped pointers, so the launch would not notice.
        return Number.Find<T>() is null || address % (uint)sizeof(T) == 0
            ? new(name, buffer.Instance, address, buffer.Length, sizeof(T))
            : throw Refuse.Argument(name, $"a buffer that starts at a multiple of {sizeof(T)} bytes", "a cast of a slice that does not");
    }

    public static Operand Written<T>(DeviceBuffer<T> buffer, [CallerArgumentExpression(nameof(buffer))] string name = "")
        where T : unmanaged
    {
        Operand operand = Read(buffer, name);
        return buffer.IsReadOnly ? throw Refuse.Argument(name, "a buffer that can be written", "one from ToReadOnly") : operand;
    }

    // The widest words, of at most `mostBytes`, in which the elements can be moved.
    public SortModule.Cargo CargoTo(Operand destination, int mostBytes)
    {
        ulong multiples = address | destination.Start | (uint)elementBytes | (uint)mostBytes;
        int wordBytes = (int)(multiples & (~multiples + 1));
        return new() { WordBytes = wordBytes, Words = elementBytes / wordBytes };
    }

    public Operand OfLength(long expected) => length == expected ? this : throw Refuse.Argument(name, $"a length of {expected}", length);

    public Operand Beside(Operand other) =>
        instance == other.Instance ? this : throw Refuse.Argument(name, "a buffer of the same instance", "another instance's");

    public Operand ApartFrom(Operand other) =>
        Beside(other).Overlaps(other) ? throw Refuse.Argument(name, "memory that no other argument has", "an overlap") : this;

    // For an output whose element i depends on no later input than element i.
    public Operand SameAsOrApartFrom(Operand other) => !Beside(other).Overlaps(other) || (address == other.Start && Bytes == other.Bytes)
        ? this
        : throw Refuse.Argument(name, "the very bytes of the input, or none of them", "a partial overlap");

    public Operand NotEmpty() => length > 0 ? this : throw new InvalidOperationException($"{name} is empty, so there is no result.");

    private bool Overlaps(Operand other) => Math.Max(address, other.Start) < Math.Min(address + (ulong)Bytes, other.Start + (ulong)other.Bytes);
}
