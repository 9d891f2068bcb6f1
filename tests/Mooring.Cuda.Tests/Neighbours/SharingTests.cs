namespace Mooring.Cuda.Tests;

[InProcess(InProcessAttribute.Neighbours)]
public sealed class SharingTests
{
    private static readonly float[] Matrix = [1, 2, 3, 4];
    private static readonly float[] Squared = [7, 10, 15, 22];
    private static readonly float[] Cubed = [37, 54, 81, 118];

    [Fact]
    public void MooringWorksAfterADriverContextAndCublas() => Child.Run(NeighbourGoesFirst);

    [Fact]
    public void ADriverContextAndCublasWorkAfterMooring()
    {
        using CudaInstance gpu = CudaInstance.Open();
        new MainJob(gpu, 1).Run();
        using IDisposable primary = Neighbour.UsePrimaryContext();
        long blas = Neighbour.Get("cublasCreate_v2");
        MultiplyInTurns(gpu, blas);
        Neighbour.Call("cublasDestroy_v2", blas);
        WorkUnderAnotherContext(gpu);
    }

    [Fact]
    public void ANeighboursMemoryOutlivesEverythingOfMoorings() => Child.Run(CloseEverythingBesideANeighbour);

    private static void NeighbourGoesFirst()
    {
        using IDisposable own = Neighbour.UseOwnContext();
        long context = Neighbour.CurrentContext;
        long ownBlas = Neighbour.Get("cublasCreate_v2");
        (long matrix, long product) = (Neighbour.Upload(Matrix), Neighbour.Upload(new float[4]));
        using (Neighbour.UsePrimaryContext())
        {
            long blas = Neighbour.Get("cublasCreate_v2");
            using CudaInstance first = CudaInstance.Open();
            MultiplyInTurns(first, blas);
            Neighbour.Call("cublasDestroy_v2", blas);
        }

        using CudaInstance gpu = CudaInstance.Open();
        new MainJob(gpu, 2).Run();
        Assert.Equal(context, Neighbour.CurrentContext);
        Neighbour.Multiply(ownBlas, matrix, matrix, product, 2);
        Assert.Equal(Squared, Neighbour.Download<float>(product, 4));
        Neighbour.Call("cublasDestroy_v2", ownBlas);
    }

    // Each side multiplies what the other wrote, in Mooring's memory.
    private static void MultiplyInTurns(CudaInstance gpu, long blas)
    {
        using DeviceBuffer<float> matrix = gpu.Upload(Matrix), squared = gpu.Allocate<float>(4), cubed = gpu.Allocate<float>(4);
        gpu.Synchronize();
        Neighbour.Multiply(blas, (long)matrix.Address, (long)matrix.Address, (long)squared.Address, 2);
        Neighbour.Call("cuStreamSynchronize", 0);
        gpu.Blas.Gemm(squared.AsMatrix(2, 2), matrix.AsMatrix(2, 2), cubed.AsMatrix(2, 2));
        Assert.Equal(Squared, squared.ToArray());
        gpu.Synchronize();
        Assert.Equal(Cubed, Neighbour.Download<float>((long)cubed.Address, 4));
    }

    private static void WorkUnderAnotherContext(CudaInstance gpu)
    {
        using IDisposable own = Neighbour.UseOwnContext();
        (long context, long theirs) = (Neighbour.CurrentContext, Neighbour.Upload(Matrix));
        new MainJob(gpu, 3).Run();
        Assert.Throws<ArgumentException>(() => new Work(gpu).Module.SetConstant("absent", 1));
        Assert.Equal(context, Neighbour.CurrentContext);
        Assert.Equal(Matrix, Neighbour.Download<float>(theirs, 4));
    }

    // The neighbour holds no reference of its own in between, so only Mooring's keeps the context alive.
    private static void CloseEverythingBesideANeighbour()
    {
        long theirs;
        using (CudaInstance gpu = CudaInstance.Open())
        {
            new MainJob(gpu, 4).Run();
            using IDisposable primary = Neighbour.UsePrimaryContext();
            theirs = Neighbour.Upload(Work.Ramp(1000));
        }

        TestHost.Collect();
        CudaDevice.Default.Trim();
        Assert.Equal(0, CudaDiagnostics.Snapshot().LiveResources);
        using (Neighbour.UsePrimaryContext())
        {
            Assert.Equal(Work.Ramp(1000), Neighbour.Download<int>(theirs, 1000));
            Neighbour.Call("cuMemFree_v2", theirs);
        }
    }
}
