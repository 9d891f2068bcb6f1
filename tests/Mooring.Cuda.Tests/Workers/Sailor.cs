namespace Mooring.Cuda.Tests;

/// <summary>
/// One thread of <see cref="StormTests"/>, with a stream and a model of its own. The model takes every call that returns
/// as done, and every call that throws as not done. Memory that differs from it must be damaged.
/// </summary>
internal sealed class Sailor(CudaInstance gpu, int seed)
{
    private const int Modulus = 1000;
    private const string Source = """
        texture<float, 1, cudaReadModeElementType> table;
        __constant__ float step;
        __global__ void mix(float* output, const float* input, int count) {
            for (int i = threadIdx.x; i < count; i += blockDim.x) output[i] = fmodf(input[i] + step + tex1D(table, i % 4 + 0.5f), 1000);
        }
        """;

    private readonly Random random = new(seed);
    private readonly int length = seed % 8 == 0 ? 300 : 8;
    private readonly float[] texels = [seed % 7, 1, 2, 3];
    private CudaStream stream = null!;
    private CudaModule module = null!;
    private Cell[] cells = [];
    private float step;
    private bool hasHeard;

    public long Steps { get; private set; }

    public long Comparisons { get; private set; }

    public long Damages { get; private set; }

    /// <summary>Repeats a call until no worker's end hits it.</summary>
    public static T Insist<T>(Func<T> call)
    {
        while (true)
        {
            try
            {
                return call();
            }
            catch (CudaDeviceFaultedException fault)
            {
                Thread.Sleep(fault.Recovered ? 0 : 10);
            }
        }
    }

    public static void Insist(Action call) => Insist(() =>
    {
        call();
        return true;
    });

    public void Work(CancellationToken calm)
    {
        using CudaStream own = stream = Insist(gpu.CreateStream);
        module = Insist(() => gpu.Compile(Source));
        using Texture<float> table = Insist(NewTable);
        Insist(() => module.BindTexture("table", table, stream));
        cells = [Insist(NewCell), Insist(NewCell), Insist(NewCell)];
        using PinnedBuffer<float> pinned = Insist(() => gpu.AllocatePinned<float>(length));
        using DeviceBuffer<float> fixedValues = Insist(NewFixedValues);
        using CudaGraph graph = Insist(() => gpu.Record(recording => Mix(fixedValues, cells[0].Buffer, recording)));
        hasHeard = true;
        while (!calm.IsCancellationRequested)
        {
            try
            {
                Step(cells[random.Next(3)], cells[random.Next(3)], pinned, graph);
            }
            catch (CudaDeviceFaultedException fault)
            {
                // A refusal of damaged memory is no report of the loss.
                hasHeard |= !fault.Message.Contains("is damaged");
                Insist(Audit);
            }

            Steps++;
        }

        Insist(Audit);
        Array.ForEach(cells, cell => Insist(() => Compare(cell.Values, cell.Buffer.ToArray(stream))));
        Array.ForEach(cells, cell => cell.Buffer.Dispose());
        module.Unload();
    }

    private void Step(Cell to, Cell from, PinnedBuffer<float> pinned, CudaGraph graph)
    {
        switch (random.Next(14))
        {
            case < 4:
                Mix(from.Buffer, to.Buffer, stream);
                to.Values = Mixed(from.Values);
                break;
            case 4:
                graph.Launch(stream);
                cells[0].Values = Mixed(Values(0));
                break;
            case 5 when to != from:
                to.Buffer.CopyFrom(from.Buffer, stream);
                to.Values = from.Values;
                break;
            case 6:
                Overwrite(to);
                break;
            case 7:
                float next = random.Next(10);
                Insist(() => module.SetConstant("step", next, stream));
                step = next;
                break;
            case 8:
                stream.Blas.Scal(0f, to.Buffer.AsVector());
                to.Values = new float[length];
                break;
            case 9:
                from.Buffer.CopyTo(pinned, stream);
                Compare(from.Values, pinned.ToArray());
                break;
            case 10:
                Compare(from.Values, from.Buffer.ToArrayAsync(stream).GetAwaiter().GetResult());
                break;
            case 11:
                Cell made = NewCell();
                cells[2].Buffer.Dispose();
                cells[2] = made;
                NewTable().Dispose();
                break;
            case 12:
                Audit();
                break;
            default:
                Compare(from.Values, from.Buffer.ToArray(stream));
                break;
        }
    }

    /// <summary>Requires that a wait has reported whatever loss has damaged a buffer, and mends those.</summary>
    private void Audit()
    {
        try
        {
            stream.Synchronize();
            Cell[] damaged = [.. cells.Where(cell => cell.Buffer.IsDamaged)];
            Assert.True(damaged.Length == 0 || hasHeard, "work was lost, and no call said so");
            Damages += damaged.Length;
            Array.ForEach(damaged, Overwrite);
            stream.Synchronize();
            hasHeard = false;
        }
        catch (CudaDeviceFaultedException)
        {
            hasHeard = true;
            throw;
        }
    }

    private void Overwrite(Cell cell)
    {
        float[] values = Values(random.Next(Modulus));
        cell.Buffer.CopyFrom(values, stream);
        cell.Values = values;
    }

    private void Compare(float[] expected, float[] actual)
    {
        Comparisons++;
        Assert.Equal(expected, actual);
    }

    private void Mix(DeviceBuffer<float> from, DeviceBuffer<float> to, CudaStream on) => module.GetKernel("mix").Launch(on, new LaunchShape(1, 8), to, from, length);

    private float[] Mixed(float[] values) => [.. values.Select((value, i) => (value + step + texels[i % 4]) % Modulus)];

    private float[] Values(int first) => [.. Enumerable.Range(first, length).Select(value => (float)(value % Modulus))];

    private Cell NewCell()
    {
        float[] values = Values(random.Next(Modulus));
        return new Cell(gpu.Upload(values, stream), values);
    }

    private DeviceBuffer<float> NewFixedValues()
    {
        using DeviceBuffer<float> values = gpu.Upload(Values(0), stream);
        return values.ToReadOnly(stream);
    }

    private Texture<float> NewTable()
    {
        Texture<float> table = gpu.CreateTexture(texels, TextureShape.Of1D(4), stream: stream);
        try
        {
            Compare(texels, table.ToArray(stream));
            return table;
        }
        catch (CudaDeviceFaultedException)
        {
            table.Dispose();
            throw;
        }
    }

    private sealed class Cell(DeviceBuffer<float> buffer, float[] values)
    {
        public DeviceBuffer<float> Buffer { get; } = buffer;

        public float[] Values { get; set; } = values;
    }
}
