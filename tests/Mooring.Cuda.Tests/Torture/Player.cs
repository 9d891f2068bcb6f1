namespace Mooring.Cuda.Tests;

/// <summary>One thread of the torture test. Its choices follow its seed; how the threads interleave does not.</summary>
internal sealed class Player(Game game, int seed)
{
    /// <summary>Each operation, and its chance in about 10,000.</summary>
    private static readonly (int Weight, string Name, Action<Player> Run)[] Operations =
    [
        (2200, "launch", player => player.Desk.Launch()),
        (100, "loop", player => player.Desk.Loop()),
        (200, "dispose under a launch", player => player.Desk.DisposeUnderALaunch()),
        (100, "slow launch", player => player.Desk.LaunchSlowly()),
        (500, "multiply", player => player.Desk.Multiply()),
        (400, "replay", player => player.Desk.Replay()),
        (30, "record", player => player.Desk.Record()),
        (500, "set constant", player => player.Desk.SetConstant()),
        (15, "clone module", player => player.Desk.CloneModule()),
        (40, "replace texture", player => player.Desk.ReplaceTexture()),
        (200, "use texture", player => player.Desk.UseTexture()),
        (1200, "replace buffer", player => player.Desk.ReplaceBuffer()),
        (700, "upload", player => player.Desk.Upload()),
        (500, "copy", player => player.Desk.Copy()),
        (150, "turn over", player => player.Desk.TurnOver()),
        (1200, "download", player => player.Desk.Download()),
        (400, "begin download", player => player.Desk.BeginDownload()),
        (200, "cancel download", player => player.Desk.CancelDownload()),
        (10, "replace pinned", player => player.Desk.ReplacePinned()),
        (500, "use pinned", player => player.Desk.UsePinned()),
        (100, "use kept", player => player.Desk.UseKept()),
        (400, "switch stream", player => player.Desk.SwitchStream()),
        (40, "replace stream", player => player.Desk.ReplaceStream()),
        (150, "synchronize", player => player.Desk.Synchronize()),
        (100, "use disposed", player => player.Desk.UseDisposed()),
        (300, "swap desks", player => player.SwapDesks()),
        (10, "abandon desk", player => player.desk = null),
        (2, "close instance", player => player.Desk.Room.Close()),
        (1, "abandon instance", player => player.AbandonRoom()),
        (2, "collect", _ => GC.Collect()),
        (1, "trim", _ => CudaDevice.Default.Trim()),
    ];

    private static readonly int[] Lottery = [.. Operations.SelectMany((operation, index) => Enumerable.Repeat(index, operation.Weight))];

    private static Player? leftBehind;

    private readonly Random random = new(seed);
    private readonly Game game = game;
    private Desk? desk;
    private Room? room;

    private Desk Desk => desk ??= new Desk(game, room = EnterRoom(), random.Next());

    /// <summary>For a plug-in that is about to be unloaded, with work in flight and nothing disposed.</summary>
    public static void PlayAndWalkAway(int seed)
    {
        leftBehind = new Player(new Game(), seed);
        leftBehind.Play(100);
    }

    public void Play(int count)
    {
        var recent = new Queue<string>();
        for (int done = 0; done < count && !game.HasFailed; done++)
        {
            (_, string name, Action<Player> run) = Operations[Lottery[random.Next(Lottery.Length)]];
            recent.Enqueue(name);
            if (recent.Count > 12)
            {
                recent.Dequeue();
            }

            try
            {
                room = desk?.Room;
                run(this);
            }
            catch (ObjectDisposedException) when (room?.IsClosed == true)
            {
                desk = null;
            }
            catch (Exception error)
            {
                game.HasFailed = true;
                Assert.Fail($"operation {done} of player {seed}, the last of: {string.Join(", ", recent)}\n{error}");
            }

            Interlocked.Increment(ref game.Operations);
        }
    }

    private Room EnterRoom()
    {
        ref Room? place = ref game.Rooms[random.Next(game.Rooms.Length)];

        // A GPU runs two contexts in turns, which would slow the whole test down.
        bool privateContext = random.Next(4) == 0 && TestHost.OnEmulator;
        return Volatile.Read(ref place) is { IsClosed: false } open ? open : place = new Room(privateContext);
    }

    private void AbandonRoom()
    {
        game.Rooms[random.Next(game.Rooms.Length)] = null;
        desk = null;
    }

    private void SwapDesks() => desk = Interlocked.Exchange(ref game.Desks[random.Next(game.Desks.Length)], desk);
}
