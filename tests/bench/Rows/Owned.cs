namespace Mooring.Bench;

/// <summary>A list that disposes its items.</summary>
internal sealed class Owned<T>(IEnumerable<T> items) : List<T>(items), IDisposable
    where T : IDisposable
{
    public void Dispose() => ForEach(item => item.Dispose());
}
