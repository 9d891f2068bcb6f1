namespace Mooring.Cuda;

/// <summary>What CUDA C writes between <c>&lt;&lt;&lt;</c> and <c>&gt;&gt;&gt;</c>: a grid, a block and dynamic shared memory.</summary>
public readonly struct LaunchShape
{
    private const int MostBlocksAlongYOrZ = 65_535;

    /// <summary>A shape with no dynamic shared memory.</summary>
    public LaunchShape(Dim3 grid, Dim3 block)
        : this(grid, block, 0)
    {
    }

    /// <summary>An explicit shape. The launch checks it against the kernel's and the device's limits.</summary>
    /// <param name="grid">The number of blocks. An empty grid launches nothing.</param>
    /// <param name="block">The threads of each block.</param>
    /// <param name="sharedBytes">The dynamic shared memory of each block.</param>
    public LaunchShape(Dim3 grid, Dim3 block, int sharedBytes)
    {
        Grid = (grid.X | grid.Y | grid.Z) >= 0 ? grid : throw Require.OutOfRange(nameof(grid), "no negative size", grid);
        Block = block is { X: > 0, Y: > 0, Z: > 0 } ? block : throw Require.OutOfRange(nameof(block), "sizes of at least 1", block);
        SharedBytes = (int)Require.NotNegative(sharedBytes);
    }

    /// <summary>The number of blocks.</summary>
    public Dim3 Grid { get; }

    /// <summary>The threads of each block.</summary>
    public Dim3 Block { get; }

    /// <summary>The dynamic shared memory of each block.</summary>
    public int SharedBytes { get; }

    /// <summary>Blocks of 256 threads that cover a range. The kernel must ignore the threads past its end.</summary>
    public static LaunchShape Cover(long x) => Cover(x, 1, 1, 256);

    /// <summary>Blocks of 32 × 8 threads that cover a rectangle. The kernel must ignore the threads outside it.</summary>
    public static LaunchShape Cover(long x, long y) => Cover(x, y, 1, (32, 8));

    /// <summary>Blocks of 16 × 4 × 4 threads that cover a box. The kernel must ignore the threads outside it.</summary>
    public static LaunchShape Cover(long x, long y, long z) => Cover(x, y, z, (16, 4, 4));

    /// <inheritdoc/>
    public override string ToString() => $"<<<{Grid}, {Block}, {SharedBytes}>>>";

    private static LaunchShape Cover(long x, long y, long z, Dim3 block) => new(
        (Blocks(x, block.X, int.MaxValue, nameof(x)), Blocks(y, block.Y, MostBlocksAlongYOrZ, nameof(y)), Blocks(z, block.Z, MostBlocksAlongYOrZ, nameof(z))),
        block);

    private static int Blocks(long threads, int perBlock, long mostBlocks, string name) =>
        (int)((Require.InRange(threads, mostBlocks * perBlock, name) + perBlock - 1) / perBlock);
}
