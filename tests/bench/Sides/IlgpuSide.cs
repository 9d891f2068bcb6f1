#if ILGPU
using ILGPU;
using ILGPU.Runtime;
using ILGPU.Runtime.Cuda;

namespace Mooring.Bench;

/// <summary>The work through ILGPU, by the quickest route that it offers for ordinary arrays.</summary>
internal sealed class IlgpuSide : ISide
{
    // The compiler's context is kept, so that no sample includes building it or translating IL.
    private readonly Context context = Context.Create(builder => builder.Cuda().Optimize(OptimizationLevel.O2).DebugSymbols(DebugSymbolsMode.Disabled));
    private readonly CudaAccelerator accelerator;
    private readonly ILGPU.Backends.CompiledKernel ramp;
    private readonly int ordinal;

    internal IlgpuSide(int ordinal)
    {
        this.ordinal = ordinal;
        accelerator = context.CreateCudaAccelerator(ordinal);
        ramp = accelerator.CompileKernel(ILGPU.Backends.EntryPoints.EntryPointDescription.FromExplicitlyGroupedKernel(((Delegate)Ramp).Method));
    }

    public string Name => Peer.Label;

    public ILauncher CreateLauncher(int[] terms, int factor) => new Launcher(accelerator, terms, factor);

    public IMemory Allocate(int length) => new Memory(accelerator.Allocate1D<float>(length), accelerator.CreateStream());

    public void Cycle(int offset, int[] result, int repeats)
    {
        while (repeats-- > 0)
        {
            using CudaAccelerator instance = context.CreateCudaAccelerator(ordinal);
            using Kernel kernel = instance.LoadKernel(ramp);
            using var values = instance.Allocate1D<int>(result.Length);
            kernel.Launch(instance.DefaultStream, new KernelConfig(1, result.Length), values.View.BaseView, offset);
            values.CopyToCPU(result);
        }

        accelerator.Bind();
    }

    public void AllocateAndFree(int length, int repeats)
    {
        while (repeats-- > 0)
        {
            accelerator.Allocate1D<float>(length).Dispose();
        }
    }

    private static void Accumulate(ArrayView<int> sums, ArrayView<int> terms, int factor, int count)
    {
        int i = Grid.GlobalIndex.X;
        if (i < count)
        {
            sums[i] += factor * terms[i];
        }
    }

    // ILGPU has no constant memory to set, so the offset is an argument.
    private static void Ramp(ArrayView<int> values, int offset) => values[Group.IdxX] = offset + Group.IdxX;

    private sealed class Launcher(Accelerator accelerator, int[] values, int factor) : ILauncher
    {
        private readonly Action<AcceleratorStream, KernelConfig, ArrayView<int>, ArrayView<int>, int, int> kernel =
            accelerator.LoadKernel<ArrayView<int>, ArrayView<int>, int, int>(Accumulate);

        private readonly MemoryBuffer1D<int, Stride1D.Dense> sums = accelerator.Allocate1D(new int[values.Length]), terms = accelerator.Allocate1D(values);
        private readonly AcceleratorStream stream = accelerator.CreateStream();

        public void Launch(int repeats)
        {
            (ArrayView<int> to, ArrayView<int> from) = (sums.View, terms.View);
            while (repeats-- > 0)
            {
                kernel(stream, new KernelConfig(1, values.Length), to, from, factor, values.Length);
            }
        }

        public void Wait() => stream.Synchronize();

        public int[] ReadSums() => sums.GetAsArray1D(stream);

        public void Dispose()
        {
            sums.Dispose();
            terms.Dispose();
            stream.Dispose();
        }
    }

    private sealed class Memory(MemoryBuffer1D<float, Stride1D.Dense> buffer, AcceleratorStream stream) : IMemory
    {
        public void Upload(float[] from, int repeats)
        {
            while (repeats-- > 0)
            {
                buffer.View.BaseView.CopyFromCPU(stream, new ReadOnlySpan<float>(from));
            }
        }

        public void Download(float[] to, int repeats)
        {
            while (repeats-- > 0)
            {
                buffer.View.BaseView.CopyToCPU(stream, to.AsSpan());
            }
        }

        public void Dispose()
        {
            buffer.Dispose();
            stream.Dispose();
        }
    }
}
#endif
