namespace Mooring.Cuda.Algorithms;

// Launch shapes. A kernel's launch bound is the block that it is written for.
internal static class Shapes
{
    // How many bytes a thread of `for_each` in blocks.cuh reads at a time.
    private const int BytesInFlight = 64;

    // Enough to fill a multiprocessor of any GPU.
    private const int ThreadsPerMultiprocessor = 2048;

    // One block reads this many tiles in less time than a second launch takes.
    private const int TilesForOneBlock = 4;

    public static LaunchShape Blocks(this Kernel kernel, long blocks) => new(checked((int)blocks), kernel.MaxThreadsPerBlock);

    // How many blocks cover a length, if each thread takes this many elements.
    public static long Tiles(this Kernel kernel, long length, int perThread) => (length + ((long)kernel.MaxThreadsPerBlock * perThread) - 1) / (kernel.MaxThreadsPerBlock * perThread);

    // How many blocks a kernel gets whose threads loop over the input. It depends on nothing but the size and the device.
    public static int LoopingBlocks(this Kernel kernel, Operand input)
    {
        long tiles = kernel.Tiles(input.Bytes, BytesInFlight);
        int most = input.Instance.Device.MultiprocessorCount * (ThreadsPerMultiprocessor / kernel.MaxThreadsPerBlock);
        return tiles <= TilesForOneBlock ? 1 : (int)Math.Min(tiles, most);
    }

    // The nodes of a tree of tiles.cuh.
    public static long TreeNodes(long tiles) => tiles + (tiles / 31);
}
