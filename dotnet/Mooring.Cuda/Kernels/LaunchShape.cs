using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>
/// What CUDA C writes between <c>&lt;&lt;&lt;</c> and <c>&gt;&gt;&gt;</c>: a grid, a block and dynamic shared memory.
/// A launch checks it against the kernel's and the device's limits. An empty one launches nothing.
/// </summary>
public readonly struct LaunchShape : IEquatable<LaunchShape>
{
    internal readonly MooringLaunchShape Native;

    // The threads that WithBlock added to the range. They fit in what would be the struct's padding.
    private readonly ushort spareX, spareY, spareZ;

    /// <inheritdoc cref="LaunchShape(Dim3, Dim3, int)"/>
    public LaunchShape(Dim3 grid, Dim3 block)
        : this(grid, block, 0)
    {
    }

    /// <summary>An explicit shape.</summary>
    /// <param name="grid">The number of blocks.</param>
    /// <param name="block">The threads of each block.</param>
    /// <param name="sharedBytes">The dynamic shared memory of each block.</param>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public LaunchShape(Dim3 grid, Dim3 block, int sharedBytes)
        : this(Require.NotNegative(grid.X, nameof(grid)), Require.NotNegative(grid.Y, nameof(grid)), Require.NotNegative(grid.Z, nameof(grid)))
    {
        if (block is not { X: > 0, Y: > 0, Z: > 0 })
        {
            throw Require.OutOfRange(nameof(block), "sizes of at least 1", block);
        }

        (Native.block_x, Native.block_y, Native.block_z) = ((uint)block.X, (uint)block.Y, (uint)block.Z);
        Native.shared_bytes = (uint)Require.NotNegative(sharedBytes);
    }

    // With no block, native code picks one that suits the kernel.
    private LaunchShape(long x, long y, long z) => Native = new MooringLaunchShape { grid_x = (ulong)x, grid_y = (ulong)y, grid_z = (ulong)z };

    private LaunchShape(MooringLaunchShape native, bool isCooperative, ushort x, ushort y, ushort z) =>
        (Native, IsCooperative, spareX, spareY, spareZ) = (native, isCooperative, x, y, z);

    /// <summary>The number of blocks, or null if the launch picks the block.</summary>
    public Dim3? Grid => Native.block_x == 0 ? null : new Dim3((int)Native.grid_x, (int)Native.grid_y, (int)Native.grid_z);

    /// <summary>The threads of each block, or null if the launch picks them.</summary>
    public Dim3? Block => Native.block_x == 0 ? null : new Dim3((int)Native.block_x, (int)Native.block_y, (int)Native.block_z);

    /// <summary>The threads along each axis: the grid times the block, or without a block, the range to cover.</summary>
    public (long X, long Y, long Z) Threads =>
        ((long)Native.grid_x * Math.Max(Native.block_x, 1), (long)Native.grid_y * Math.Max(Native.block_y, 1), (long)Native.grid_z * Math.Max(Native.block_z, 1));

    /// <summary>The dynamic shared memory of each block.</summary>
    public int SharedBytes => (int)Native.shared_bytes;

    /// <summary>Whether it was made with <see cref="AsCooperative"/>.</summary>
    public bool IsCooperative { get; }

    /// <summary>Compares the grids, blocks, shared memory and kinds of launch.</summary>
    public static bool operator ==(LaunchShape left, LaunchShape right) => left.Equals(right);

    /// <summary>The opposite of <c>==</c>.</summary>
    public static bool operator !=(LaunchShape left, LaunchShape right) => !left.Equals(right);

    /// <summary>Enough blocks for one thread at each point of a range. The kernel must ignore the threads past its end.</summary>
    public static LaunchShape Cover(long x) => Cover(x, 1, 1);

    /// <summary>Enough blocks for one thread at each point of a rectangle. The kernel must ignore the threads outside it.</summary>
    public static LaunchShape Cover(long x, long y) => Cover(x, y, 1);

    /// <summary>Enough blocks for one thread at each point of a box. The kernel must ignore the threads outside it.</summary>
    public static LaunchShape Cover(long x, long y, long z) => new(Require.NotNegative(x), Require.NotNegative(y), Require.NotNegative(z));

    /// <summary>Enough blocks of this size to cover the range, as in <c>Cover(width, height).WithBlock((16, 16))</c>.</summary>
    /// <remarks>The range is the one given to <c>Cover</c>, or all the threads of an explicit shape.</remarks>
    /// <param name="block">The threads of each block.</param>
    public LaunchShape WithBlock(Dim3 block)
    {
        static int Blocks(long threads, int side) =>
            threads == 0 || side <= 0 ? 0
            : (threads - 1) / side < int.MaxValue ? (int)((threads - 1) / side) + 1
            : throw Require.OutOfRange(nameof(block), $"a size that covers {threads} threads with at most {int.MaxValue} blocks", side);

        // Only a block that is too large to launch has more.
        static ushort Spare(long threads) => (ushort)Math.Min(threads, ushort.MaxValue);

        (long x, long y, long z) = (Threads.X - spareX, Threads.Y - spareY, Threads.Z - spareZ);
        var shape = new LaunchShape((Blocks(x, block.X), Blocks(y, block.Y), Blocks(z, block.Z)), block, SharedBytes);
        return new(shape.Native, IsCooperative, Spare(shape.Threads.X - x), Spare(shape.Threads.Y - y), Spare(shape.Threads.Z - z));
    }

    /// <summary>This shape with another amount of dynamic shared memory.</summary>
    /// <param name="sharedBytes">The bytes for each block.</param>
    public LaunchShape WithSharedBytes(int sharedBytes) =>
        new(Native with { shared_bytes = (uint)Require.NotNegative(sharedBytes) }, IsCooperative, spareX, spareY, spareZ);

    /// <summary>
    /// This shape for a cooperative launch, in which all blocks run at once and so can wait for each other. A grid of more
    /// than <see cref="Kernel.GetMaxCooperativeBlocks(int)"/> is refused.
    /// </summary>
    public LaunchShape AsCooperative() => new(Native, isCooperative: true, spareX, spareY, spareZ);

    /// <inheritdoc/>
    public bool Equals(LaunchShape other) => (Threads, Block, SharedBytes, IsCooperative) == (other.Threads, other.Block, other.SharedBytes, other.IsCooperative);

    /// <inheritdoc/>
    public override bool Equals(object? obj) => obj is LaunchShape other && Equals(other);

    /// <inheritdoc/>
    public override int GetHashCode() => (Threads, Block, SharedBytes, IsCooperative).GetHashCode();

    /// <inheritdoc/>
    public override string ToString() => (Native.block_x == 0
        ? $"Cover({Native.grid_x}, {Native.grid_y}, {Native.grid_z}){(SharedBytes > 0 ? $" with {SharedBytes} shared bytes" : "")}"
        : $"<<<({Native.grid_x}, {Native.grid_y}, {Native.grid_z}), ({Native.block_x}, {Native.block_y}, {Native.block_z}), {Native.shared_bytes}>>>")
        + (IsCooperative ? ", cooperative" : "");
}
