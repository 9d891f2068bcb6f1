namespace Mooring.Bench;

/// <summary>ILGPU, where the build had it.</summary>
internal static class Peer
{
    internal const string Label = "ILGPU";

#if ILGPU
    internal static string Description => $"{Label} {typeof(ILGPU.Context).Assembly.GetName().Version!.ToString(3)}";

    internal static ISide? Open(int ordinal) => new IlgpuSide(ordinal);
#else
    internal static string Description => $"built without {Label}";

    internal static ISide? Open(int ordinal) => null;
#endif
}
