using System.Runtime.CompilerServices;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

// Watches the thread that runs the callback of CudaInstance.Record for work that should have been given the stream.
internal sealed class Recording : IDisposable
{
    [ThreadStatic]
    private static Recording? innermost;

    private readonly CudaInstance instance;
    private readonly Recording? outer = innermost;
    private object? firstMissed;
    private long missed;

    public Recording(CudaInstance instance)
    {
        this.instance = instance;
        innermost = this;
    }

    public static void RequireSynchronous(Action<CudaStream> record)
    {
        if (record.GetInvocationList().Any(single => single.Method.IsDefined(typeof(AsyncStateMachineAttribute), inherit: false)))
        {
            throw Require.Refusal(nameof(record), "synchronous code", "an async method. The recording would end at its first await, so await before Record");
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void NoteMissed(CudaInstance instance, object work)
    {
        Recording? recording = innermost;
        while (recording is not null && recording.instance != instance)
        {
            recording = recording.outer;
        }

        if (recording is not null && recording.missed++ == 0)
        {
            recording.firstMissed = work;
        }
    }

    public void Dispose()
    {
        innermost = outer;
        if (missed > 0)
        {
            Logger.Write(
                $"{firstMissed}{(missed > 1 ? $" and {missed - 1} more" : "")} ran at once and {(missed > 1 ? "are" : "is")} not in the graph. " +
                "To record work, pass it the stream that Record gives to its callback.");
        }
    }
}
