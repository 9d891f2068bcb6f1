using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>One row of a <see cref="LaunchReport"/>: the launches of a kernel, or the replays of a graph.</summary>
public sealed class LaunchTimes
{
    internal unsafe LaunchTimes(MooringTimerRow row)
    {
        (Name, Count, Untimed) = (NativeText.Decode(row.name), (long)row.count, (long)row.untimed);
        (Total, Mean) = (ToTime(row.total_nanoseconds), ToTime(row.total_nanoseconds / Math.Max(row.count, 1)));
        (Min, Max) = (ToTime(row.least_nanoseconds), ToTime(row.most_nanoseconds));
    }

    /// <summary>The kernel's name in the source. A graph is named for its first three kernels, as in <c>graph(blur, sharpen)</c>.</summary>
    public string Name { get; }

    /// <summary>How many launches the times are of. If there are none, the times are zero.</summary>
    public long Count { get; }

    /// <summary>How many more launches have no time, such as those that a fault has hit.</summary>
    public long Untimed { get; }

    /// <summary>The sum of the device's times.</summary>
    public TimeSpan Total { get; }

    /// <summary>The mean of the device's times.</summary>
    public TimeSpan Mean { get; }

    /// <summary>The shortest of the device's times.</summary>
    public TimeSpan Min { get; }

    /// <summary>The longest of the device's times.</summary>
    public TimeSpan Max { get; }

    /// <inheritdoc/>
    public override string ToString() => FormattableString.Invariant($"{Name}: {Count} in {Total.TotalMilliseconds:F4} ms");

    private static TimeSpan ToTime(ulong nanoseconds) => TimeSpan.FromTicks((long)Math.Round(nanoseconds / 100.0));
}
