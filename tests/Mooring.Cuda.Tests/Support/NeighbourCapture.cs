namespace Mooring.Cuda.Tests;

/// <summary>A neighbour that captures a graph in global mode, as PyTorch does by default.</summary>
public static unsafe class NeighbourCapture
{
    public const int Global = 0, ThreadLocal = 1;

    private const int NonBlocking = 1;

    /// <summary>Sets this thread's capture mode, and gives the one that it had.</summary>
    public static int ExchangeMode(int mode)
    {
        Neighbour.Call("cuThreadExchangeStreamCaptureMode", (long)&mode);
        return mode;
    }

    /// <summary>Runs <paramref name="meanwhile"/> on this thread during a capture, and fails unless the graph then gives its values.</summary>
    public static void Survives(Action meanwhile)
    {
        using IDisposable context = Neighbour.UsePrimaryContext();
        long address = Neighbour.Upload(new byte[4]), stream = Neighbour.Get("cuStreamCreate", NonBlocking), graph;
        Neighbour.Call("cuStreamBeginCapture_v2", stream, Global);
        try
        {
            Neighbour.Call("cuMemsetD8Async", address, 1, 4, stream);
            meanwhile();
            Neighbour.Call("cuMemsetD8Async", address + 2, 2, 2, stream);
        }
        finally
        {
            Neighbour.Call("cuStreamEndCapture", stream, (long)&graph);
        }

        long executable = Neighbour.Get("cuGraphInstantiateWithFlags", graph, 0);
        Neighbour.Call("cuGraphLaunch", executable, stream);
        Neighbour.Call("cuStreamSynchronize", stream);
        Assert.Equal<byte>([1, 1, 2, 2], Neighbour.Download<byte>(address, 4));
        Neighbour.Call("cuGraphExecDestroy", executable);
        Neighbour.Call("cuGraphDestroy", graph);
        Neighbour.Call("cuStreamDestroy_v2", stream);
        Neighbour.Call("cuMemFree_v2", address);
    }
}
