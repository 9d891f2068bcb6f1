namespace Mooring.Cuda.Tests;

/// <summary>Runs calls that may never return on threads outside the pool, so that a hang fails one test.</summary>
public static class OwnThread
{
    private const int Patience = 60_000;

    public static Task Start(Action action) => Task.Factory.StartNew(action, CancellationToken.None, TaskCreationOptions.LongRunning, TaskScheduler.Default);

    /// <summary>Runs <paramref name="action"/> and lets its exception through. Fails if it hangs.</summary>
    public static void Run(Action action, string expectation) => Join(Start(action), expectation);

    /// <summary>Waits for <paramref name="task"/> and lets its exception through. Fails if it hangs.</summary>
    public static void Join(Task task, string expectation)
    {
        Assert.True(Task.WaitAny([task], Patience) == 0, $"timed out: {expectation}");
        task.GetAwaiter().GetResult();
    }
}
