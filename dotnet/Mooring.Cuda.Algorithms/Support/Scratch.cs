namespace Mooring.Cuda.Algorithms;

// Each call has scratch memory of its own, from the core's pool. So threads, streams and graphs share nothing, and nothing
// outlasts a lost context.
internal static class Scratch
{
    public static DeviceBuffer<ulong> Zeroed(CudaInstance gpu, long words, CudaStream? stream) =>
        Filled<ulong>(gpu, words, stream, scratch => scratch.Clear(stream));

    // Has `enqueue` leave a result on the device, and waits for it.
    public static unsafe T Return<T>(CudaInstance gpu, CudaStream? stream, Action<DeviceBuffer<T>> enqueue)
        where T : unmanaged
    {
        using DeviceBuffer<T> result = Filled(gpu, 1, stream, enqueue);
        T value;
        result.CopyTo(&value, 1, stream);
        return value;
    }

    // The work and the download have their places on the stream when this returns.
    public static Task<TResult> ReturnAsync<T, TResult>(
        CudaInstance gpu, CudaStream? stream, Action<DeviceBuffer<T>> enqueue, Func<T, TResult> finish, CancellationToken cancellation)
        where T : unmanaged
    {
        if (cancellation.IsCancellationRequested)
        {
            return Task.FromCanceled<TResult>(cancellation);
        }

        using DeviceBuffer<T> result = Filled(gpu, 1, stream, enqueue);
        return First(result.ToArrayAsync(stream, cancellation), finish);
    }

    public static Task<T> ReturnAsync<T>(CudaInstance gpu, CudaStream? stream, Action<DeviceBuffer<T>> enqueue, CancellationToken cancellation)
        where T : unmanaged => ReturnAsync(gpu, stream, enqueue, static value => value, cancellation);

    private static async Task<TResult> First<T, TResult>(Task<T[]> download, Func<T, TResult> finish) => finish((await download.ConfigureAwait(false))[0]);

    private static DeviceBuffer<T> Filled<T>(CudaInstance gpu, long length, CudaStream? stream, Action<DeviceBuffer<T>> fill)
        where T : unmanaged
    {
        DeviceBuffer<T> scratch = gpu.AllocateScratch<T>(length, stream);
        try
        {
            fill(scratch);
            return scratch;
        }
        catch
        {
            scratch.Dispose();
            throw;
        }
    }
}
