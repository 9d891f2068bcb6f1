namespace Mooring.Cuda.Algorithms;

// The launches of sort.cu and top.cu. The constants are theirs.
internal static class Sorting
{
    private const int Digits = 256;
    private const int NarrowRows = 20;
    private const int WideRows = 11;
    private const int TakeRows = 16;
    private const int SortStateWords = 8 + (8 * Digits);
    private const int TopStateWords = 1 + 16 + (8 * Digits);

    // Up to this many keys are sorted by one launch.
    private const int Few = 512;

    public static void Keys<T>(DeviceBuffer<T> keys, bool descending, CudaStream? stream)
        where T : unmanaged => Enqueue<T, byte>(keys, Operand.Written(keys), null, default, descending, stream);

    public static void Pairs<TKey, TValue>(DeviceBuffer<TKey> keys, DeviceBuffer<TValue> values, bool descending, CudaStream? stream)
        where TKey : unmanaged
        where TValue : unmanaged
    {
        Operand input = Operand.Written(keys);
        Enqueue(keys, input, values, Operand.Written(values).OfLength(input.Length).ApartFrom(input), descending, stream);
    }

    public static void First<T, TIndex>(DeviceBuffer<T> values, DeviceBuffer<T> best, DeviceBuffer<TIndex> indices, bool descending, CudaStream? stream)
        where T : unmanaged
        where TIndex : unmanaged
    {
        Operand input = Operand.Read(values), output = Operand.Written(best).ApartFrom(input);
        Operand places = Operand.Written(indices).OfLength(output.Length).ApartFrom(input).ApartFrom(output);
        Number number = Number.Of<T>(nameof(values)), index = Number.Counting<TIndex>(nameof(indices), input.Length - 1);
        (CudaInstance gpu, long k) = (input.Instance, output.Length);
        if (k > input.Length)
        {
            throw Refuse.Argument(nameof(best), $"a length of at most {input.Length}", k);
        }

        if (k == 0)
        {
            return;
        }

        Kernel narrow = Kernels.Top.Get(gpu, $"narrow<{number.Word}>"), take = Kernels.Top.Get(gpu, $"take<{number.Word}>");
        long tiles = take.Tiles(input.Length, TakeRows);
        Enqueue(best, output, indices, places, descending, stream, Choose);

        void Choose()
        {
            using DeviceBuffer<ulong> state = Scratch.Zeroed(gpu, TopStateWords + (4 * Shapes.TreeNodes(tiles)), stream);
            for (int pass = 0; pass < number.Bytes; pass++)
            {
                narrow.Launch(stream, narrow.Blocks(narrow.LoopingBlocks(input)), values, input.Length, number, descending, k, pass, state);
            }

            take.Launch(stream, take.Blocks(tiles), values, input.Length, number, descending, k, best, indices, index.Bytes, state);
        }
    }

    // `fill` enqueues what writes the keys and values. It runs once the sort has its kernels and memory, so a lack of them changes nothing.
    private static void Enqueue<TKey, TValue>(
        DeviceBuffer<TKey> keys, Operand input, DeviceBuffer<TValue>? values, Operand carried, bool descending, CudaStream? stream, Action? fill = null)
        where TKey : unmanaged
        where TValue : unmanaged
    {
        (Number number, CudaInstance gpu, long length) = (Number.Of<TKey>(nameof(keys)), input.Instance, input.Length);

        // To keep the module small, only keys of 32 or 64 bits have a kernel for words of 64.
        SortModule.Cargo words = values is null ? default : carried.CargoTo(carried, number.Bytes < 4 ? 4 : 8);
        KernelArg cargo = KernelArg.Of(words);
        if (length <= Few)
        {
            Kernel sort = Kernels.Top.Get(gpu, $"sort_few<{number.Word}>");
            fill?.Invoke();
            sort.Launch(stream, new LaunchShape(1, Math.Max(1, (int)length)), keys, values, cargo, length, number, descending);
            return;
        }

        Kernel count = Kernels.Sort.Get(gpu, $"count_digits<{number.Word}>");
        bool isWide = number.Bytes == 8 || words.WordBytes == 8;
        Kernel sweep = Kernels.Sort.Get(gpu, $"sweep<{number.Word}, {(values is null ? "0" : isWide ? "8" : "4")}>");
        long tiles = sweep.Tiles(length, isWide ? WideRows : NarrowRows);
        using DeviceBuffer<TKey> spareKeys = gpu.AllocateScratch<TKey>(length, stream);
        using DeviceBuffer<TValue>? spareValues = values is null ? null : gpu.AllocateScratch<TValue>(length, stream);
        using DeviceBuffer<ulong> state = Scratch.Zeroed(gpu, SortStateWords + (tiles * Digits), stream);
        fill?.Invoke();

        var (from, to) = ((Keys: keys, Values: values), (Keys: spareKeys, Values: spareValues));
        count.Launch(stream, count.Blocks(count.LoopingBlocks(input)), keys, length, number, descending, state);
        if (number.Bytes == 1)
        {
            // The only pass has to end in the caller's buffers.
            keys.CopyTo(spareKeys, stream);
            values?.CopyTo(spareValues!, stream);
            (from, to) = (to, from);
        }

        for (int pass = 0; pass < number.Bytes; pass++, (from, to) = (to, from))
        {
            sweep.Launch(stream, sweep.Blocks(tiles), from.Keys, to.Keys, from.Values, to.Values, cargo, length, number, descending, pass, state);
        }
    }
}
