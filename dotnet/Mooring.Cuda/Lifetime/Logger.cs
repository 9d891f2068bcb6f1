namespace Mooring.Cuda.Lifetime;

/// <summary>Messages about rare events, from any thread.</summary>
internal static class Logger
{
    private const int FinalizerMilliseconds = 1000;

    private static readonly Courier ForFinalizers = new("Mooring log");

    // While this thread is in a handler: the messages that the handler's own calls have caused.
    [ThreadStatic]
    private static List<string>? caused;

    public static Subscribers<Action<string>> Listeners { get; } = new();

    /// <summary>
    /// Logs a message, and tells whether anyone listens. What the handlers cause is logged when they have returned. What
    /// they cause then is dropped, or a handler that allocates would hear of running out of memory without end.
    /// </summary>
    public static bool Write(string message)
    {
        if (caused is not null)
        {
            caused.Add(message);
            return true;
        }

        try
        {
            caused = [];
            bool heard = Deliver(message);
            Array.ForEach(caused.ToArray(), next => Deliver(next));
            return heard;
        }
        finally
        {
            caused = null;
        }
    }

    /// <summary>Logs a message that the user has asked for, and prints it if nobody listens.</summary>
    public static void WriteOrPrint(string message)
    {
        if (!Write(message))
        {
            Print(message);
        }
    }

    /// <summary>
    /// <see cref="WriteOrPrint"/> for the finalizer's thread. A handler that blocked there would stop every release of an
    /// abandoned resource, and the process's exit.
    /// </summary>
    public static void WriteFromFinalizer(string message)
    {
        if (Environment.HasShutdownStarted || AppDomain.CurrentDomain.IsFinalizingForUnload())
        {
            // No thread can start any more.
            WriteOrPrint(message);
        }
        else if (!ForFinalizers.Run(() => WriteOrPrint(message), ForFinalizers.Unfinished == 0 ? FinalizerMilliseconds : 0))
        {
            Print(message);
        }
    }

    /// <summary>Runs the host's code where its exception has no caller to go to.</summary>
    public static void Shield(string what, Action code)
    {
        try
        {
            code();
        }
        catch (Exception error)
        {
            // The exception's own members are the host's code too.
            string text = error.GetType().Name;
            Ignoring(() => text = error.ToString());
            Write($"{what} threw {text}");
        }
    }

    private static bool Deliver(string message)
    {
        Action<string>[] listeners = Listeners.Current;
        Array.ForEach(listeners, listener => Ignoring(() => listener(message)));
        return listeners.Length > 0;
    }

    private static void Print(string message) => Ignoring(() => Console.Error.WriteLine(message));

    private static void Ignoring(Action code)
    {
        try
        {
            code();
        }
        catch (Exception)
        {
            // It would end the process from a finalizer, or stop an unload half way.
        }
    }
}
