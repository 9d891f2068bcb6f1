namespace Mooring.Cuda;

public sealed partial class CudaStream
{
    /// <summary>Linear algebra on this stream.</summary>
    public Blas Blas => field ??= new Blas(Instance, this);

    /// <summary>Fourier transforms on this stream.</summary>
    public Fft Fft => field ??= new Fft(Instance, this);

    /// <summary>Matrix factorisations on this stream.</summary>
    public Solver Solver => field ??= new Solver(Instance, this);
}
