using System.Threading.RateLimiting;
using Mooring.Cuda;

namespace Mooring.Examples;

/// <summary>
/// Keeps one request's fault from failing the others. A fault loses all unfinished work in the worker, and every request
/// that had some gets the same exception. So each runs again with the worker to itself, where only the guilty one fails.
/// </summary>
internal sealed class Retrier : IDisposable
{
    // This also bounds the threads that wait in a call while the worker is replaced.
    private const int Places = 8;

    private readonly ConcurrencyLimiter places = new(new() { PermitLimit = Places, QueueLimit = int.MaxValue });
    private readonly Lock counting = new();
    private int running;
    private long overlaps;

    /// <summary>Runs work that is safe to repeat, and that has left nothing on the device when it ends.</summary>
    /// <exception cref="CudaDeviceFaultedException">The worker ended while it had only this work, or none can start.</exception>
    public async Task<(T Result, bool Retried)> RunAsync<T>(Func<Task<T>> work, CancellationToken cancellation)
    {
        using (await places.AcquireAsync(1, cancellation))
        {
            long before = Enter();
            try
            {
                return (await work(), false);
            }
            catch (CudaDeviceFaultedException fault) when (fault.Recovered && Interlocked.Read(ref overlaps) != before)
            {
                // It had company, so the fault may be another's.
            }
            finally
            {
                Interlocked.Decrement(ref running);
            }
        }

        using (await places.AcquireAsync(Places, cancellation))
        {
            return (await work(), true);
        }
    }

    public void Dispose() => places.Dispose();

    /// <summary>Gives a count that <see cref="overlaps"/> keeps for as long as this attempt is alone.</summary>
    private long Enter()
    {
        lock (counting)
        {
            return Interlocked.Increment(ref running) == 1 ? overlaps : overlaps++;
        }
    }
}
