namespace Mooring.Cuda.Tests;

/// <summary>What the torture test's threads share.</summary>
internal sealed class Game
{
    public long Operations;
    public long Comparisons;
    public long Cancellations;
    public volatile bool HasFailed;

    /// <summary>Desks that a thread has put down, for any other to pick up.</summary>
    public Desk?[] Desks { get; } = new Desk?[8];

    /// <summary>Instances that many desks use at once.</summary>
    public Room?[] Rooms { get; } = new Room?[6];

    /// <summary>
    /// Repeats a call until no injected failure hits it. The model assumes that a failed attempt did nothing,
    /// so a launch or replay that fails and still runs shows as a wrong value.
    /// </summary>
    public static T Persist<T>(Func<T> call)
    {
        for (int attempt = 1; ; attempt++)
        {
            try
            {
                return call();
            }
            catch (CudaException error) when (IsInjected(error) && attempt < 1000)
            {
            }
        }
    }

    public static void Persist(Action call) => Persist(() =>
    {
        call();
        return true;
    });

    public static bool IsInjected(Exception error) =>
        TestHost.OnEmulator && (error.GetType() == typeof(CudaException) || error is CudaOutOfMemoryException);

    public void Compare(float[] expected, float[] actual)
    {
        Interlocked.Increment(ref Comparisons);
        if (!System.Linq.Enumerable.SequenceEqual(expected, actual))
        {
            Assert.Equal(expected, actual);
        }
    }

    /// <summary>Abandons all that is left.</summary>
    public void End()
    {
        Array.Clear(Desks, 0, Desks.Length);
        Array.Clear(Rooms, 0, Rooms.Length);
    }
}

/// <summary>An instance that any thread may close while others are using it.</summary>
internal sealed class Room(bool privateContext)
{
    /// <summary>A buffer that one thread is launching kernels on, and that any other may dispose.</summary>
    public DeviceBuffer<float>? Doomed;

    private static readonly System.Collections.Concurrent.ConcurrentQueue<WeakReference> Opened = new();

    private volatile bool closed;

    public CudaInstance Gpu { get; } = Open(privateContext);

    public bool IsClosed => closed;

    /// <summary>The instances that the collector has not found to be garbage.</summary>
    public static CudaInstance[] Reachable() => [.. Opened.Select(weak => weak.Target).OfType<CudaInstance>()];

    public void Close()
    {
        closed = true;
        Gpu.Dispose();
    }

    private static CudaInstance Open(bool privateContext)
    {
        CudaInstance gpu = Game.Persist(() => CudaInstance.Open(new InstanceOptions { PrivateContext = privateContext }));
        Opened.Enqueue(new WeakReference(gpu));
        return gpu;
    }
}
