namespace Mooring.Cuda.Tests;

/// <summary>
/// Resources that one thread at a time works on, each beside the values that it must hold. Buffers, the texture and
/// the pinned buffer are all squares of one size, of small whole numbers, so every result is exact.
/// </summary>
internal sealed partial class Desk
{
    private const int Modulus = 64;

    // A large side makes a transfer too big for the smallest staging slot, or for one piece.
    private static readonly int[] Sides = [1, 2, 3, 5, 8, 8, 12, 12];
    private static readonly int[] LargeSides = [70, 190];

    private readonly Game game;
    private readonly Random random;
    private readonly int side;
    private readonly Lane[] lanes;
    private readonly Cell[] cells;
    private Lane lane;

    public Desk(Game game, Room room, int seed)
    {
        (this.game, Room, random) = (game, room, new Random(seed));
        side = Pick(random.Next(40) == 0 ? LargeSides : Sides);
        lanes = [new Lane(null), NewLane()];
        lane = Pick(lanes);
        cells = [NewCell(), NewCell(), NewCell(), NewCell()];
        code = new Code(Game.Persist(() => Gpu.Compile(Source)));
        ReplaceTexture();
    }

    public Room Room { get; }

    private CudaInstance Gpu => Room.Gpu;

    private int Length => side * side;

    /// <summary>For copies and settings, which are ordered with every use on any stream.</summary>
    private CudaStream? AnyStream => Pick(lanes).Stream;

    public void SwitchStream() => lane = Pick(lanes);

    public void ReplaceStream()
    {
        Lane old = lanes[1];
        old.End = EndOf(old);
        lane = lanes[1] = NewLane();
        LetGo(old.Stream);
    }

    public void Synchronize()
    {
        switch (random.Next(4))
        {
            case 0:
                Game.Persist(Gpu.Synchronize);
                Array.ForEach(cells, cell => cell.Lane = null);
                break;
            case 1:
                Game.Persist(() => Gpu.SynchronizeAsync().GetAwaiter().GetResult());
                Array.ForEach(cells, cell => cell.Lane = null);
                break;
            default:
                Game.Persist(lanes[1].Stream!.Synchronize);
                Array.ForEach(cells, cell => cell.Lane = cell.Lane == lanes[1] ? null : cell.Lane);
                break;
        }
    }

    private T Pick<T>(T[] choices) => choices[random.Next(choices.Length)];

    private bool Toss() => random.Next(2) == 0;

    /// <summary>Disposes a resource, perhaps twice, or leaves it to the collector.</summary>
    private void LetGo(IDisposable? resource)
    {
        for (int times = Pick([0, 1, 1, 1, 1, 2]); times > 0; times--)
        {
            resource?.Dispose();
        }
    }

    private float[] Pattern(int first)
    {
        float[] values = new float[Length];
        for (int i = 0; i < values.Length; i++)
        {
            values[i] = (first + (i * 7) + (i / Modulus)) % Modulus;
        }

        return values;
    }

    private float[] NewValues() => Pattern(random.Next(Modulus));

    private Lane NewLane() => new(Game.Persist(Gpu.CreateStream));

    private CudaEvent EndOf(Lane other) => Game.Persist(() => other.Stream is null ? Gpu.RecordEvent() : other.Stream.RecordEvent());

    /// <summary>Orders the next kernel after those that used its buffers on other streams, as CUDA leaves to its callers.</summary>
    private void Claim(params Cell[] used)
    {
        foreach (Lane other in used.Select(cell => cell.Lane).OfType<Lane>().Where(other => other != lane).Distinct())
        {
            CudaEvent end = other.End ?? EndOf(other);
            Game.Persist(() => (lane.Stream is null ? Gpu.WaitFor : (Action<CudaEvent>)lane.Stream.WaitFor)(end));
            LetGo(end == other.End ? null : end);
        }

        Array.ForEach(used, cell => cell.Lane = lane);
    }

    /// <summary>A stream, or the instance's own, which every desk in the room shares.</summary>
    private sealed class Lane(CudaStream? stream)
    {
        public CudaStream? Stream { get; } = stream;

        /// <summary>Follows all the stream's work, once the stream is gone.</summary>
        public CudaEvent? End { get; set; }
    }

    /// <summary>A resource and what it must hold. The array is replaced and never changed.</summary>
    private class Modelled<T>(T resource, float[] values)
    {
        public T Resource { get; } = resource;

        public float[] Values { get; set; } = values;
    }

    private sealed class Cell(DeviceBuffer<float> buffer, float[] values) : Modelled<DeviceBuffer<float>>(buffer, values)
    {
        /// <summary>Where a kernel may still be using the buffer.</summary>
        public Lane? Lane { get; set; }

        public void Copied(float[] values) => (Values, Lane) = (values, null);
    }
}
