namespace Mooring.Cuda;

public sealed partial class CudaStream
{
    /// <summary>Lends the stream to foreign code. Waits on it cover that code's work too.</summary>
    public CudaLease Lend() => Instance.Lend(this);
}
