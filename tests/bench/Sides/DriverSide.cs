using static Mooring.Bench.Baseline;

namespace Mooring.Bench;

/// <summary>The work by direct driver and cuBLAS calls from C.</summary>
internal sealed unsafe class DriverSide : IFullSide
{
    internal const string Label = "C";
    private readonly nint stream;

    /// <summary>Mooring must have loaded the driver and NVRTC by now.</summary>
    internal DriverSide(int ordinal, string source)
    {
        Check(baseline_start(LoadedLibraries(), ordinal, source, out byte* cubin, out nint bytes));
        Cubin = new ReadOnlySpan<byte>(cubin, (int)bytes).ToArray();
        Check(baseline_stream_create(out stream));
    }

    public string Name => Label;

    /// <summary>The module that <see cref="Cycle"/> loads.</summary>
    internal byte[] Cubin { get; }

    public ILauncher CreateLauncher(int[] terms, int factor) => new Launcher(terms, factor, recordedLaunches: 0);

    public ILauncher CreateGraph(int[] terms, int factor, int launches) => new Launcher(terms, factor, launches);

    public IMemory Allocate(int length) => new Memory<float>(stream, length);

    public IPinnedPair CreatePinnedPair(int length) => new PinnedPair(stream, length);

    public IProduct CreateProduct(float[] a, float[] b, int order) => new Product(stream, a, b, order);

    public void Cycle(int offset, int[] result, int repeats) => Check(baseline_cycle(offset, result, result.Length, repeats));

    public void AllocateAndFree(int length, int repeats) => Check(baseline_allocate_and_free(stream, length * 4L, repeats));

    private sealed class Memory<T> : IMemory
        where T : unmanaged
    {
        internal readonly ulong Address;
        private readonly nint stream;
        private readonly int length;

        internal Memory(nint stream, int length)
        {
            (this.stream, this.length) = (stream, length);
            Check(baseline_allocate(Bytes, out Address));
        }

        internal Memory(nint stream, T[] values)
            : this(stream, values.Length)
        {
            fixed (T* from = values) { Upload(from, 1); }
        }

        internal long Bytes => (long)length * sizeof(T);

        internal void Upload(void* from, int repeats) => Check(baseline_upload(stream, Address, from, Bytes, repeats));

        internal void Download(void* to, int repeats) => Check(baseline_download(stream, to, Address, Bytes, repeats));

        internal T[] Read()
        {
            var values = new T[length];
            fixed (T* to = values) { Download(to, 1); }
            return values;
        }

        void IMemory.Upload(float[] from, int repeats)
        {
            fixed (float* values = from) { Upload(values, repeats); }
        }

        void IMemory.Download(float[] to, int repeats)
        {
            fixed (float* values = to) { Download(values, repeats); }
        }

        public void Dispose() => Check(baseline_free(Address));
    }

    private sealed class Launcher : ILauncher
    {
        private readonly nint stream, graph;
        private readonly Memory<int> sums, terms;
        private readonly int factor, count;

        internal Launcher(int[] values, int factor, int recordedLaunches)
        {
            Check(baseline_stream_create(out stream));
            (sums, terms) = (new(stream, new int[values.Length]), new(stream, values));
            (this.factor, count) = (factor, values.Length);
            if (recordedLaunches > 0)
            {
                Check(baseline_record(stream, sums.Address, terms.Address, factor, count, recordedLaunches, out graph));
            }
        }

        public void Launch(int repeats) => Check(graph != 0
            ? baseline_replay(stream, graph, repeats)
            : baseline_launch(stream, sums.Address, terms.Address, factor, count, repeats));

        public void Wait() => Check(baseline_wait(stream));

        public int[] ReadSums() => sums.Read();

        public void Dispose()
        {
            Check(graph != 0 ? baseline_graph_destroy(graph) : 0);
            sums.Dispose();
            terms.Dispose();
            Check(baseline_stream_destroy(stream));
        }
    }

    private sealed class PinnedPair : IPinnedPair
    {
        private readonly Memory<float> device;
        private readonly void* host;

        internal PinnedPair(nint stream, int length)
        {
            device = new(stream, length);
            Check(baseline_pin(device.Bytes, out host));
        }

        public void WriteHost(float[] from) => from.CopyTo(new Span<float>(host, from.Length));

        public void ReadHost(float[] to) => new Span<float>(host, to.Length).CopyTo(to);

        public void Upload() => device.Upload(host, 1);

        public void Download() => device.Download(host, 1);

        public void Dispose()
        {
            device.Dispose();
            Check(baseline_unpin(host));
        }
    }

    private sealed class Product : IProduct
    {
        private readonly nint stream, blas;
        private readonly Memory<float> a, b, c;
        private readonly int order;

        /// <summary>Mooring must have loaded cuBLAS by now.</summary>
        internal Product(nint stream, float[] left, float[] right, int order)
        {
            (this.stream, this.order) = (stream, order);
            (a, b, c) = (new(stream, left), new(stream, right), new(stream, new float[left.Length]));
            Check(baseline_blas_create(LoadedLibraries(), stream, out blas));
        }

        public void Multiply(int repeats)
        {
            Check(baseline_multiply(blas, a.Address, b.Address, c.Address, order, repeats));
            Check(baseline_wait(stream));
        }

        public float[] Read() => c.Read();

        public void Dispose()
        {
            Check(baseline_blas_destroy(blas));
            a.Dispose();
            b.Dispose();
            c.Dispose();
        }
    }
}
