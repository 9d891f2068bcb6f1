using System.Numerics;

namespace Mooring.Cuda.Tests;

public sealed class ValueTypeTests : InstanceTest
{
    [Fact]
    public void ComplexFComputes()
    {
        (ComplexF a, ComplexF b) = (new(3, 4), new(1, -2));
        Assert.Equal<ComplexF>([new(4, 2), new(2, 6), new(11, -2), new(-1, 2), new(-3, -4), new(3, -4)], [a + b, a - b, a * b, a / b, -a, ComplexF.Conjugate(a)]);
        Assert.Equal<ComplexF>([new(6, 8), new(6, 8), new(1.5f, 2), new(4, 4), new(1, 2)], [a * 2, 2 * a, a / 2, a + 1, 5 / b]);
        Assert.Equal((5f, (float)(Math.PI / 2)), (a.Magnitude, new ComplexF(0, 2).Phase));

        var huge = new ComplexF(3e30f, 4e30f);
        Assert.Equal(new ComplexF(1, 0), huge / huge);
        Assert.Equal(5e30, huge.Magnitude, 1e24);
    }

    [Fact]
    public void ComplexNumbersConvertToAndFromPairs()
    {
        (Float2 single, Double2 wide) = ((Float2)new ComplexF(1, 2), (Double2)new Complex(3, 4));
        Assert.Equal((new Float2(1, 2), new Double2(3, 4)), (single, wide));
        Assert.Equal<(ComplexF, Complex)>((new(1, 2), new(3, 4)), ((ComplexF)single, (Complex)wide));
    }

    [Fact]
    public void ShapesAreEqualWhenAllTheirPartsAre()
    {
        Distinct<Dim3>((a, b) => a == b, () => [2, (2, 3), (2, 1, 3), 3]);
        Distinct<LaunchShape>((a, b) => a == b, () =>
            [new(4, 1), new(1, 4), new(4, 1, 8), new LaunchShape(4, 1).AsCooperative(), LaunchShape.Cover(4), LaunchShape.Cover(1, 4), LaunchShape.Cover(4).WithSharedBytes(8)]);
        Distinct<TextureShape>((a, b) => a == b, () => [TextureShape.Of1D(2), TextureShape.Of2D(2, 1), TextureShape.Of2D(2, 2), TextureShape.Of2D(2, 2).WithMipmaps()]);
        Distinct<TextureRegion>((a, b) => a == b, () => [new(0, 0, 1, 2), new(0, 0, 2, 1), new(1, 0, 1, 2), new(0, 0, 0, 1, 2, 1, 1)]);
        Distinct<FftShape>((a, b) => a == b, () => [FftShape.Of1D(2), FftShape.Of2D(2, 2), FftShape.Of1D(2).Batched(2)]);
        Distinct<StridedLayout>((a, b) => a == b, () => [StridedLayout.Of2D<int>(1, 2), StridedLayout.Of2D<float>(1, 2), StridedLayout.Of2D<int>(1, 2, -4)]);
    }

    [Fact]
    public void CoverTakesABlockAndSharedMemory()
    {
        LaunchShape open = LaunchShape.Cover(33, 16).WithSharedBytes(64);
        Assert.Equal((null, null, (33L, 16L, 1L), 64, false), (open.Grid, open.Block, open.Threads, open.SharedBytes, open.IsCooperative));
        Assert.Equal(new LaunchShape((3, 2), (16, 8), 64).AsCooperative(), open.AsCooperative().WithBlock((16, 8)));
        Assert.Equal<Dim3?>(0, LaunchShape.Cover(0).WithBlock(32).Grid);
        Refusal.Says(() => open.WithBlock((16, 0)), "block", "at least 1");
        Refusal.Says(() => LaunchShape.Cover(long.MaxValue).WithBlock(1024), "block", "2147483647 blocks");
        Refusal.Says(() => open.WithSharedBytes(-1), "sharedBytes");

        DeviceBuffer<int> seen = Gpu.Allocate<int>(2);
        Kernel report = Gpu.Compile("""
            __global__ void report(int* seen) { asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(seen[0])); seen[1] = gridDim.x * 1000 + blockDim.x; }
            """).GetKernel("report");
        report.Launch(LaunchShape.Cover(1).WithSharedBytes(64), seen);
        Assert.Equal([64, 1001], seen.ToArray());
        report.Launch(LaunchShape.Cover(100).WithBlock(48), seen);
        Assert.Equal([0, 3048], seen.ToArray());
    }

    [Fact]
    public unsafe void ASecondBlockCoversTheFirstRange()
    {
        Assert.Equal(new LaunchShape(1, 100), LaunchShape.Cover(100).WithBlock(64).WithBlock(100));
        Assert.Equal<Dim3?>((100, 30, 7), LaunchShape.Cover(100, 30, 7).WithBlock((16, 8, 4)).WithSharedBytes(8).AsCooperative().WithBlock(9).WithBlock(1).Grid);
        Assert.Equal<Dim3?>(2, new LaunchShape(2, 64).WithBlock(100).Grid);

        // The range fits in the struct's padding, so a launch copies no more for it.
        Assert.Equal(48, sizeof(LaunchShape));
    }

    private static void Distinct<T>(Func<T, T, bool> areEqual, Func<T[]> make)
        where T : struct
    {
        (T[] first, T[] second) = (make(), make());
        foreach ((int i, int j) in from i in Enumerable.Range(0, first.Length) from j in Enumerable.Range(0, first.Length) select (i, j))
        {
            Assert.Equal((i == j, i == j), (areEqual(first[i], second[j]), first[i].Equals(second[j])));
        }

        Assert.Equal(first.Length, new HashSet<T>([.. first, .. second]).Count);
    }
}
