namespace Mooring.Cuda.Tests;

internal static class Refusal
{
    /// <summary>Requires an <see cref="ArgumentException"/> whose message has each phrase.</summary>
    public static void Says(Action call, params string[] phrases) => Says<ArgumentException>(call, phrases);

    public static void Says<T>(Action call, params string[] phrases)
        where T : Exception
    {
        string message = Assert.ThrowsAny<T>(call).Message;
        Assert.All(phrases, phrase => Assert.Contains(phrase, message));
    }
}
