namespace Mooring.Cuda.Tests;

/// <summary>A base for tests that want an instance on the suite's device. Each test gets a new one.</summary>
public abstract class InstanceTest : IDisposable
{
    protected CudaInstance Gpu { get; } = CudaInstance.Open();

    public virtual void Dispose()
    {
        Gpu.Dispose();
        GC.SuppressFinalize(this);
    }
}
