namespace Mooring.Cuda.Lifetime;

/// <summary>Messages about rare events, from any thread.</summary>
internal static class Logger
{
    public static Subscribers<Action<string>> Listeners { get; } = new();

    /// <summary>Logs a message, and tells whether anyone listens.</summary>
    public static bool Write(string message)
    {
        Action<string>[] listeners = Listeners.Current;
        foreach (Action<string> listener in listeners)
        {
            try
            {
                listener(message);
            }
            catch (Exception)
            {
                // It would end the process from a finalizer, or stop an unload half way.
            }
        }

        return listeners.Length > 0;
    }
}
