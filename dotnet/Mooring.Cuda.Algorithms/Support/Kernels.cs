using System.Runtime.CompilerServices;

namespace Mooring.Cuda.Algorithms;

// One of the built-in modules, which each instance loads on first use.
internal sealed class Kernels(Func<CudaInstance, CudaModule> load)
{
    public static readonly Kernels Reduce = new(static gpu => ReduceModule.Load(gpu).Module);
    public static readonly Kernels Moments = new(static gpu => MomentsModule.Load(gpu).Module);
    public static readonly Kernels Scan = new(static gpu => ScanModule.Load(gpu).Module);
    public static readonly Kernels Sort = new(static gpu => SortModule.Load(gpu).Module);
    public static readonly Kernels Top = new(static gpu => TopModule.Load(gpu).Module);
    public static readonly Kernels Histogram = new(static gpu => HistogramModule.Load(gpu).Module);
    public static readonly Kernels Convert = new(static gpu => ConvertModule.Load(gpu).Module);
    public static readonly Kernels Random = new(static gpu => RandomModule.Load(gpu).Module);

    // An entry lives as long as its instance, which a host may lend to a plug-in that has its own copy of this assembly.
    // So it has no object of this assembly's types, such as a generated class: that would keep the plug-in loaded.
    private readonly ConditionalWeakTable<CudaInstance, Dictionary<string, Kernel>> loaded = new();

    public static IEnumerable<Kernels> All => [Reduce, Moments, Scan, Sort, Top, Histogram, Convert, Random];

    public Kernel Get(CudaInstance gpu, string name) => Of(gpu)[name];

    // No lock is held while a load waits for the device, or raises an event. Of threads that race, the first to finish wins.
    public Dictionary<string, Kernel> Of(CudaInstance gpu) => loaded.TryGetValue(gpu, out Dictionary<string, Kernel>? kernels) ? kernels : loaded.GetValue(gpu, Load);

    // The kernels keep the code. The module is disposed so that it is in no leak report.
    private Dictionary<string, Kernel> Load(CudaInstance gpu)
    {
        using CudaModule module = load(gpu);
        return module.Kernels.ToDictionary(static kernel => kernel.Name);
    }
}
