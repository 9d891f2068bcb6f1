namespace Mooring.Cuda.Lifetime;

/// <summary>
/// Threads for work that may neither wait for the thread pool nor hold up a caller for good. Each ends with its work,
/// because a live thread keeps its load context loaded.
/// </summary>
internal static class BackgroundThread
{
    /// <summary>Starts one without the caller's execution context, whose values may belong to a plug-in.</summary>
    public static Thread Start(string name, ThreadStart work)
    {
        var thread = new Thread(work) { IsBackground = true, Name = name };
        using AsyncFlowControl? flow = ExecutionContext.IsFlowSuppressed() ? null : ExecutionContext.SuppressFlow();
        thread.Start();
        return thread;
    }

    /// <summary>Gives null if the process can have no more threads.</summary>
    public static Thread? TryStart(string name, ThreadStart work)
    {
        try
        {
            return Start(name, work);
        }
        catch (SystemException error) when (error is OutOfMemoryException or ThreadStartException or ThreadStateException)
        {
            return null;
        }
    }
}
