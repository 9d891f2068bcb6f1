namespace Mooring.Cuda.Tests;

// Kernels, their constant and texture, BLAS and graphs.
internal sealed partial class Desk
{
    private const string Source = """
        texture<float, 2, cudaReadModeElementType> image;
        __constant__ int offset;
        __constant__ long long wide;
        __constant__ int table[200];

        __global__ void mix(float* output, const float* input, int side, int amount) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < side * side)
                output[i] = ((int)input[i] + (int)tex2D(image, i % side + 0.5f, i / side + 0.5f) + offset + wide + table[side % 200] + amount) % 64;
        }

        __global__ void dawdle(unsigned nanoseconds) { __nanosleep(nanoseconds); }
        """;

    private const int LargestProduct = 16;

    private Code code;
    private (CudaGraph Graph, Cell[] Cells, Action Model)? graph;

    public void Launch()
    {
        (Cell output, Cell input, int amount) = (Pick(cells), Pick(cells), random.Next(Modulus));
        Claim(output, input);
        Game.Persist(() => code.Launch(lane.Stream, output.Resource, input.Resource, side, amount));
        output.Values = code.Mix(input.Values, amount);
    }

    /// <summary>Repeats the same calls often enough for them to be kept, with constants that change now and then.</summary>
    public void Loop()
    {
        Cell cell = Pick(cells);
        Claim(cell);
        for (int rounds = side > LargestProduct ? 3 : 16; rounds > 0; rounds--)
        {
            int amount = random.Next(Modulus);
            code.Constants[0] = random.Next(4) == 0 ? random.Next(3) * 7 : code.Constants[0];
            Game.Persist(() => code.Module.SetConstant("offset", code.Constants[0], lane.Stream));
            Game.Persist(() => code.Module.BindTexture("image", code.Image!.Resource, lane.Stream));
            Game.Persist(() => code.Launch(lane.Stream, cell.Resource, cell.Resource, side, amount));
            cell.Values = code.Mix(cell.Values, amount);
        }
    }

    /// <summary>Keeps later work queued while its resources are changed and released.</summary>
    public void LaunchSlowly() => Game.Persist(() => code.Module.GetKernel("dawdle").Launch(lane.Stream, new LaunchShape(1, 1), random.Next(300_000)));

    /// <summary>Takes another thread's buffer away and checks its successor, then offers one of its own.</summary>
    public void DisposeUnderALaunch()
    {
        if (Interlocked.Exchange(ref Room.Doomed, null) is { } theirs)
        {
            theirs.Dispose();
            using DeviceBuffer<float> next = Game.Persist(() => Gpu.Allocate<float>(theirs.Length));
            game.Compare(new float[next.Length], Game.Persist(() => next.ToArray()));
        }

        DeviceBuffer<float> ours = Room.Doomed = Game.Persist(() => Gpu.Allocate<float>(Length));
        try
        {
            for (int i = 0; i < 6; i++)
            {
                Game.Persist(() => code.Launch(null, ours, ours, side, 1));
            }
        }
        catch (ObjectDisposedException) when (Room.Doomed != ours)
        {
        }
    }

    public void Multiply()
    {
        (Cell output, Cell a, Cell b) = (Pick(cells), Pick(cells), Pick(cells));
        if (output == a || output == b || side > LargestProduct || a.Values.Max() >= Modulus || b.Values.Max() >= Modulus)
        {
            Launch();
            return;
        }

        Claim(output, a, b);
        Game.Persist(() => Gemm(a, b, output, lane.Stream));
        output.Values = Product(a.Values, b.Values);
    }

    /// <summary>Sets some of the constants, often to what they were. The whole table is too large to be gathered.</summary>
    public void SetConstant()
    {
        for (int count = random.Next(1, 5); count > 0; count--)
        {
            (int which, int value, bool isWhole) = (random.Next(3), random.Next(3) * 7, Toss());
            code.Constants[which] = value;
            Game.Persist(which switch
            {
                0 => () => code.Module.SetConstant("offset", value, AnyStream),
                1 => () => code.Module.SetConstant("wide", value, AnyStream),
                _ => () => code.Module.SetConstant("table", isWhole ? 0 : side % 200, Enumerable.Repeat(value, isWhole ? 200 : 1).ToArray(), AnyStream),
            });
        }
    }

    public void CloneModule()
    {
        Code old = code;
        code = new Code(Game.Persist(old.Module.Clone)) { Constants = [.. old.Constants], Image = old.Image };
        LetGo(old.Module);

        // Otherwise its kernels keep it until a collection, and its load is seldom reused under queued work.
        if (Toss())
        {
            old.Module.Unload();
        }
    }

    public void ReplaceTexture()
    {
        (Texture<float>? old, float[] values) = (code.Image?.Resource, NewValues());
        var options = new TextureOptions { Restorable = Toss() };
        code.Image = new(Game.Persist(() => Gpu.CreateTexture(values, TextureShape.Of2D(side, side), options)), values);
        LetGo(old);
        Game.Persist(() => code.Module.BindTexture("image", code.Image.Resource, AnyStream));
    }

    public void UseTexture()
    {
        Modelled<Texture<float>> image = code.Image!;
        if (Toss())
        {
            image.Values = NewValues();
            Game.Persist(() => image.Resource.CopyFrom(image.Values, AnyStream));
        }
        else
        {
            game.Compare(image.Values, Game.Persist(() => image.Resource.ToArray(AnyStream)));
        }
    }

    /// <summary>Records a graph that goes on using these buffers and this module after the desk has let go of them.</summary>
    public void Record()
    {
        int at = random.Next(cells.Length);
        (Cell first, Cell second, Code used, int amount) = (cells[at], cells[(at + 1) % cells.Length], code, random.Next(Modulus));
        (Modelled<PinnedBuffer<float>>? host, bool multiplies) = (Toss() ? pinned : null, Toss() && side <= LargestProduct);
        void Steps(CudaStream stream)
        {
            if (host is not null)
            {
                first.Resource.CopyFrom(host.Resource, stream);
            }

            used.Launch(stream, first.Resource, first.Resource, side, amount);
            if (multiplies)
            {
                Gemm(first, first, second, stream);
            }
            else
            {
                first.Resource.CopyTo(second.Resource, stream);
            }

            if (host is not null)
            {
                second.Resource.CopyTo(host.Resource, stream);
            }
        }

        void Model()
        {
            first.Values = used.Mix(host?.Values ?? first.Values, amount);
            second.Values = multiplies ? Product(first.Values, first.Values) : first.Values;
            host?.Values = second.Values;
        }

        LetGo(graph?.Graph);
        graph = (Game.Persist(() => Gpu.Record(Steps)), [first, second], Model);
    }

    public void Replay()
    {
        if (graph is null)
        {
            Record();
        }

        (CudaGraph recorded, Cell[] used, Action model) = graph!.Value;
        Claim(used);
        Game.Persist(() => recorded.Launch(lane.Stream));
        model();
    }

    private void Gemm(Cell a, Cell b, Cell output, CudaStream? stream) =>
        (stream?.Blas ?? Gpu.Blas).Gemm(a.Resource.AsMatrix(side, side), b.Resource.AsMatrix(side, side), output.Resource.AsMatrix(side, side));

    private float[] Product(float[] a, float[] b)
    {
        float[] product = new float[Length];
        for (int i = 0; i < product.Length; i++)
        {
            for (int k = 0; k < side; k++)
            {
                product[i] += a[(i / side * side) + k] * b[(k * side) + (i % side)];
            }
        }

        return product;
    }

    /// <summary>A module, and the values that its launches must see.</summary>
    private sealed class Code(CudaModule module)
    {
        private readonly Kernel mix = Game.Persist(() => module.GetKernel("mix"));

        public CudaModule Module { get; } = module;

        public int[] Constants { get; set; } = new int[3];

        public Modelled<Texture<float>>? Image { get; set; }

        public void Launch(CudaStream? stream, DeviceBuffer<float> output, DeviceBuffer<float> input, int side, int amount) =>
            mix.Launch(stream, LaunchShape.Cover(side * side), output, input, side, amount);

        public float[] Mix(float[] input, int amount)
        {
            (float[] output, float[] texels, int offset) = (new float[input.Length], Image!.Values, Constants.Sum());
            for (int i = 0; i < output.Length; i++)
            {
                output[i] = ((int)input[i] + (int)texels[i] + offset + amount) % Modulus;
            }

            return output;
        }
    }
}
