namespace Mooring.Cuda.Tests;

// Allocations and copies.
internal sealed partial class Desk
{
    public static readonly string[] KeptNames = ["torture-a", "torture-b", "torture-c"];

    private const float Guard = -1;

    private (Task<float[]> Task, float[] Expected)? download;
    private float[]? guarded;
    private Modelled<PinnedBuffer<float>>? pinned;

    public void ReplaceBuffer()
    {
        int at = random.Next(cells.Length);
        LetGo(cells[at].Resource);
        cells[at] = NewCell();
    }

    public void Upload() => Fill(Pick(cells));

    public void Copy()
    {
        (Cell to, Cell from) = (Pick(cells), Pick(cells));
        if (to == from)
        {
            Game.Persist(() => to.Resource.Clear(AnyStream));
            to.Copied(new float[Length]);
            return;
        }

        Game.Persist(() => to.Resource.CopyFrom(from.Resource, AnyStream));
        to.Copied(from.Values);
    }

    /// <summary>A strided copy with the rows in the opposite order: from the host, to it, or on the device.</summary>
    public void TurnOver()
    {
        (StridedLayout upright, StridedLayout bottomUp) = (StridedLayout.Of2D<float>(side, side), StridedLayout.Of2D<float>(side, side, -4 * side));
        float[] Turned(float[] values) => [.. Enumerable.Range(0, Length).Select(i => values[((side - 1 - (i / side)) * side) + (i % side)])];
        (Cell to, Cell from) = (Pick(cells), Pick(cells));
        float[] host = NewValues();
        if (random.Next(3) == 0)
        {
            Game.Persist(() => Gpu.Copy(bottomUp.Over(from.Resource), upright.Over(host), AnyStream));
            game.Compare(Turned(from.Values), host);
            return;
        }

        Game.Persist(() => Gpu.Copy(to == from ? upright.Over(host) : upright.Over(from.Resource), bottomUp.Over(to.Resource), AnyStream));
        to.Copied(Turned(to == from ? host : from.Values));
    }

    public void Download()
    {
        Cell cell = Pick(cells);
        game.Compare(cell.Values, Game.Persist(() => cell.Resource.ToArray(AnyStream)));
        cell.Lane = null;
    }

    /// <summary>Leaves a download pending while other operations change, or dispose, its source.</summary>
    public void BeginDownload()
    {
        if (download is (Task<float[]> task, float[] expected) && Succeeds(task))
        {
            game.Compare(expected, task.Result);
        }

        Cell cell = Pick(cells);
        download = (Game.Persist(() => cell.Resource.ToArrayAsync(AnyStream)), cell.Values);
    }

    public void CancelDownload()
    {
        Assert.True(guarded is null || Array.TrueForAll(guarded, value => value == Guard), "a cancelled copy wrote to its destination");
        Cell cell = Pick(cells);
        float[] destination = guarded = new float[Length];
        using var cancellation = new CancellationTokenSource();
        if (Toss())
        {
            LaunchSlowly();
        }

        Task copy = Game.Persist(() => cell.Resource.CopyToAsync(destination, lane.Stream, cancellation.Token));
        Thread.SpinWait(random.Next(200));
        cancellation.Cancel();
        try
        {
            if (Succeeds(copy))
            {
                game.Compare(cell.Values, destination);
            }
        }
        catch (OperationCanceledException)
        {
            Interlocked.Increment(ref game.Cancellations);
        }
        finally
        {
            for (int i = 0; i < destination.Length; i++)
            {
                destination[i] = Guard;
            }
        }
    }

    public void ReplacePinned()
    {
        LetGo(pinned?.Resource);
        pinned = null;
    }

    public void UsePinned()
    {
        Modelled<PinnedBuffer<float>> host = pinned ??= new(Game.Persist(() => Gpu.AllocatePinned<float>(Length)), new float[Length]);
        Cell cell = Pick(cells);
        switch (random.Next(4))
        {
            case 0:
                host.Values = NewValues();
                Game.Persist(() => host.Resource.CopyFrom(host.Values));
                break;
            case 1:
                Game.Persist(() => cell.Resource.CopyFrom(host.Resource, AnyStream));
                cell.Copied(host.Values);
                break;
            case 2:
                Game.Persist(() => cell.Resource.CopyTo(host.Resource, AnyStream));
                host.Values = cell.Values;
                break;
            default:
                game.Compare(host.Values, Game.Persist(host.Resource.ToArray));
                break;
        }
    }

    /// <summary>Reads a buffer that other desks, instances and plug-ins are keeping, replacing and forgetting.</summary>
    public void UseKept()
    {
        (string name, int first) = (Pick(KeptNames), random.Next(2));
        DeviceBuffer<float> kept = Game.Persist(() => Gpu.GetOrKeep(name, $"{side}.{first}", () => Gpu.Upload(Pattern(first))));
        Cell cell = Pick(cells);
        Game.Persist(() => cell.Resource.CopyFrom(kept, AnyStream));
        cell.Copied(Pattern(first));
        LetGo(kept);
        if (random.Next(8) == 0)
        {
            Gpu.Device.Forget(name);
        }
    }

    public void UseDisposed()
    {
        DeviceBuffer<float> gone = Game.Persist(() => Gpu.AllocateUninitialized<float>(Length));
        gone.Dispose();
        DeviceBuffer<float> live = Pick(cells).Resource;
        Action use = Pick<Action>([() => gone.ToArray(), () => live.CopyFrom(gone), () => code.Launch(lane.Stream, live, gone, side, 1)]);
        Assert.Throws<ObjectDisposedException>(() => Game.Persist(use));
    }

    private static bool Succeeds(Task task)
    {
        try
        {
            task.GetAwaiter().GetResult();
            return true;
        }
        catch (CudaException error) when (Game.IsInjected(error))
        {
            return false;
        }
    }

    private Cell NewCell()
    {
        if (Toss())
        {
            return new Cell(Game.Persist(() => Gpu.Allocate<float>(Length, AnyStream)), new float[Length]);
        }

        var cell = new Cell(Game.Persist(() => Gpu.AllocateUninitialized<float>(Length, AnyStream)), []);
        Fill(cell);
        return cell;
    }

    private void Fill(Cell cell)
    {
        cell.Copied(NewValues());
        float[] source = [.. cell.Values];
        Game.Persist(() => cell.Resource.CopyFrom(source, AnyStream));
        Array.Clear(source, 0, source.Length);
    }
}
