namespace Mooring.Cuda.Tests;

/// <summary>What the runner requires after each test: every host has closed its instances. No collection helps it.</summary>
internal sealed class LeakCheck(long instances)
{
    public static LeakCheck FromNothing => new(0);

    public static LeakCheck FromNow() => new(CudaDiagnostics.Snapshot().LiveInstances);

    public void Require(TestCase ended) =>
        TestHost.Eventually(() => CudaDiagnostics.Snapshot().LiveInstances <= instances, $"{ended.Name} closes its instances");
}
