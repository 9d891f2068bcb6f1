namespace Mooring.Cuda;

public sealed partial class CudaInstance
{
    /// <summary>Linear algebra on the instance's own stream. cuBLAS is loaded on first use.</summary>
    public Blas Blas => field ??= new Blas(this, null);

    /// <summary>Fourier transforms on the instance's own stream. cuFFT is loaded on first use.</summary>
    public Fft Fft => field ??= new Fft(this, null);

    /// <summary>Matrix factorisations on the instance's own stream. cuSOLVER is loaded on first use.</summary>
    public Solver Solver => field ??= new Solver(this, null);
}
