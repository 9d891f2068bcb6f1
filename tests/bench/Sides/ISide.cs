namespace Mooring.Bench;

/// <summary>One way to use the GPU. Each side does the same work, and loops in its own code.</summary>
internal interface ISide
{
    string Name { get; }

    /// <summary>A stream of its own, on which each launch adds <paramref name="factor"/> times the terms to zeroed sums.</summary>
    ILauncher CreateLauncher(int[] terms, int factor);

    IMemory Allocate(int length);

    /// <summary>Lives through whole instances, each of which writes offset, offset + 1, … to the result.</summary>
    void Cycle(int offset, int[] result, int repeats);

    void AllocateAndFree(int length, int repeats);
}

/// <summary>A side that also has graphs, pinned memory and cuBLAS.</summary>
internal interface IFullSide : ISide
{
    /// <summary>A launcher for which one repeat is a graph of <paramref name="launches"/> launches and a wait.</summary>
    ILauncher CreateGraph(int[] terms, int factor, int launches);

    IPinnedPair CreatePinnedPair(int length);

    IProduct CreateProduct(float[] a, float[] b, int order);
}

internal interface ILauncher : IDisposable
{
    void Launch(int repeats);

    void Wait();

    int[] ReadSums();
}

/// <summary>Device memory. Each repeat of a transfer is complete before the next starts.</summary>
internal interface IMemory : IDisposable
{
    void Upload(float[] from, int repeats);

    void Download(float[] to, int repeats);
}

/// <summary>Device memory, and pinned host memory of the same length.</summary>
internal interface IPinnedPair : IDisposable
{
    void WriteHost(float[] from);

    void ReadHost(float[] to);

    void Upload();

    void Download();
}

internal interface IProduct : IDisposable
{
    /// <summary>Enqueues the products, then waits.</summary>
    void Multiply(int repeats);

    float[] Read();
}
