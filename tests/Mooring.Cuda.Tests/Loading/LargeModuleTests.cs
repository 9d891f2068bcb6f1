using System.Text;

namespace Mooring.Cuda.Tests;

public sealed class LargeModuleTests : InstanceTest
{
    [Fact]
    public void AFilePastTheLimitIsRefusedByItsLength()
    {
        const long Length = (1L << 30) + 12345;
        Skip.If(TestHost.OnWindows, "a file of this length would not be sparse");
        using var folder = new TemporaryFolder();
        string path = folder.Write("large.ptx", "");
        using (FileStream file = File.OpenWrite(path))
        {
            file.SetLength(Length);
        }

        // Reading in pieces would stop at a smaller count than the file's length.
        long before = GC.GetTotalMemory(forceFullCollection: true);
        Refusal.Says<CudaException>(() => Gpu.LoadModule(path), "large.ptx", $"{Length} bytes", "limit");
        Assert.InRange(GC.GetTotalMemory(forceFullCollection: false) - before, long.MinValue, Length / 16);
    }

    [Fact]
    public void SixteenThousandKernelsAreListedOnceAndCanBeIndexed()
    {
        string[] names = [.. Enumerable.Range(0, 16_000).Select(i => $"k{i}")];
        string entries = string.Concat(names.Select(name => $".visible .entry {name}() {{ ret; }}\n"));
        CudaModule module = Gpu.LoadModule(Encoding.ASCII.GetBytes($".version 7.0\n.target sm_50\n.address_size 64\n{entries}"));
        Assert.Same(module.Kernels, module.Kernels);
        Assert.Equal(names.OrderBy(name => name), names.Select((_, i) => module.Kernels[i].Name).OrderBy(name => name));
        module.Dispose();
        Assert.Throws<ObjectDisposedException>(() => module.Kernels);
    }
}
