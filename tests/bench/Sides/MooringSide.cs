using Mooring.Cuda;

namespace Mooring.Bench;

/// <summary>The work through Mooring's public API.</summary>
internal sealed class MooringSide(CudaInstance gpu, CudaModule module, Func<CudaInstance, CudaModule> load) : IFullSide
{
    public string Name => WorkerProcessId is null ? "Mooring" : "Mooring in a worker";

    internal int? WorkerProcessId => gpu.WorkerProcessId;

    public ILauncher CreateLauncher(int[] terms, int factor) => new Launcher(gpu, module, terms, factor);

    public ILauncher CreateGraph(int[] terms, int factor, int launches) => new Graph(gpu, new Launcher(gpu, module, terms, factor), launches);

    public IMemory Allocate(int length) => new Memory(gpu, gpu.AllocateUninitialized<float>(length));

    public IPinnedPair CreatePinnedPair(int length) => new PinnedPair(gpu, gpu.AllocateUninitialized<float>(length), gpu.AllocatePinned<float>(length));

    public IProduct CreateProduct(float[] a, float[] b, int order) => new Product(gpu, gpu.Upload(a), gpu.Upload(b), gpu.Allocate<float>(a.Length), order);

    public void Cycle(int offset, int[] result, int repeats)
    {
        while (repeats-- > 0)
        {
            using CudaInstance instance = CudaInstance.Open(gpu.Device);
            CudaModule loaded = load(instance);
            loaded.SetConstant("offset", offset);
            DeviceBuffer<int> values = instance.AllocateUninitialized<int>(result.Length);
            loaded.GetKernel("ramp").Launch(new LaunchShape(1, result.Length), values);
            values.CopyTo(result);
        }
    }

    public void AllocateAndFree(int length, int repeats)
    {
        while (repeats-- > 0)
        {
            gpu.AllocateUninitialized<float>(length).Dispose();
        }
    }

    private sealed class Launcher(CudaInstance gpu, CudaModule module, int[] values, int factor) : ILauncher
    {
        private readonly Kernel kernel = module.GetKernel("accumulate");
        private readonly DeviceBuffer<int> sums = gpu.Upload(new int[values.Length]), terms = gpu.Upload(values);

        internal CudaStream Stream { get; } = gpu.CreateStream();

        public void Launch(int repeats) => Launch(Stream, repeats);

        internal void Launch(CudaStream stream, int repeats)
        {
            while (repeats-- > 0)
            {
                kernel.Launch(stream, new LaunchShape(1, values.Length), sums, terms, factor, values.Length);
            }
        }

        public void Wait() => Stream.Synchronize();

        public int[] ReadSums() => sums.ToArray();

        public void Dispose()
        {
            sums.Dispose();
            terms.Dispose();
            Stream.Dispose();
        }
    }

    private sealed class Graph(CudaInstance gpu, Launcher launcher, int launches) : ILauncher
    {
        private readonly CudaGraph graph = gpu.Record(stream => launcher.Launch(stream, launches));

        public void Launch(int repeats)
        {
            while (repeats-- > 0)
            {
                graph.Launch(launcher.Stream);
                launcher.Wait();
            }
        }

        public void Wait() => launcher.Wait();

        public int[] ReadSums() => launcher.ReadSums();

        public void Dispose()
        {
            graph.Dispose();
            launcher.Dispose();
        }
    }

    private sealed class Memory(CudaInstance gpu, DeviceBuffer<float> buffer) : IMemory
    {
        public void Upload(float[] from, int repeats)
        {
            while (repeats-- > 0)
            {
                buffer.CopyFrom(from);
                gpu.Synchronize();
            }
        }

        public void Download(float[] to, int repeats)
        {
            while (repeats-- > 0)
            {
                buffer.CopyTo(to);
            }
        }

        public void Dispose() => buffer.Dispose();
    }

    private sealed class PinnedPair(CudaInstance gpu, DeviceBuffer<float> buffer, PinnedBuffer<float> pinned) : IPinnedPair
    {
        public void WriteHost(float[] from) => pinned.CopyFrom(from);

        public void ReadHost(float[] to) => pinned.CopyTo(to);

        public void Upload()
        {
            buffer.CopyFrom(pinned);
            gpu.Synchronize();
        }

        public void Download()
        {
            buffer.CopyTo(pinned);
            gpu.Synchronize();
        }

        public void Dispose()
        {
            buffer.Dispose();
            pinned.Dispose();
        }
    }

    private sealed class Product(CudaInstance gpu, DeviceBuffer<float> a, DeviceBuffer<float> b, DeviceBuffer<float> c, int order) : IProduct
    {
        public void Multiply(int repeats)
        {
            while (repeats-- > 0)
            {
                gpu.Blas.Gemm(a.AsMatrix(order, order), b.AsMatrix(order, order), c.AsMatrix(order, order));
            }

            gpu.Synchronize();
        }

        public float[] Read() => c.ToArray();

        public void Dispose()
        {
            a.Dispose();
            b.Dispose();
            c.Dispose();
        }
    }
}
