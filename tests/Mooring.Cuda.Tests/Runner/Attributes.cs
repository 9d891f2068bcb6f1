namespace Mooring.Cuda.Tests;

/// <summary>Marks a test. It may return a task. An instance method gets a new object, disposed afterwards.</summary>
[AttributeUsage(AttributeTargets.Method)]
public class FactAttribute : Attribute
{
    /// <summary>Milliseconds after which the test counts as hung and the run ends.</summary>
    public int Timeout { get; set; } = 300_000;
}

/// <summary>Marks a test that runs once for each of its <see cref="InlineDataAttribute"/> or <see cref="MemberDataAttribute"/> rows.</summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class TheoryAttribute : FactAttribute;

/// <summary>One row of arguments.</summary>
[AttributeUsage(AttributeTargets.Method, AllowMultiple = true)]
public sealed class InlineDataAttribute(params object?[]? data) : Attribute
{
    public object?[] Data { get; } = data ?? [null];
}

/// <summary>Names a static property, field or method of the test's class that gives rows of arguments.</summary>
[AttributeUsage(AttributeTargets.Method, AllowMultiple = true)]
public sealed class MemberDataAttribute(string member) : Attribute
{
    public string Member { get; } = member;
}

/// <summary>Skips a test, or a class of tests, where it can't run.</summary>
public abstract class ConditionAttribute : Attribute
{
    /// <summary>Why the test can't run here, or null.</summary>
    public abstract string? SkipReason { get; }
}

[AttributeUsage(AttributeTargets.Method | AttributeTargets.Class)]
public sealed class GpuOnlyAttribute(string reason = "needs a GPU") : ConditionAttribute
{
    public string Reason { get; } = reason;

    public override string? SkipReason => TestHost.OnEmulator ? Reason : null;
}

[AttributeUsage(AttributeTargets.Method | AttributeTargets.Class)]
public sealed class EmulatorOnlyAttribute(string reason = "needs the emulator") : ConditionAttribute
{
    public string Reason { get; } = reason;

    public override string? SkipReason => TestHost.OnEmulator ? null : Reason;
}

/// <summary>Skips a test in the run that has every instance in a worker.</summary>
[AttributeUsage(AttributeTargets.Method | AttributeTargets.Class)]
public sealed class InProcessAttribute(string reason) : ConditionAttribute
{
    public const string Refused = "a worker refuses this feature";
    public const string Neighbours = "a worker's context has no neighbours";
    public const string Final = "in a worker, a fault is not final";

    public string Reason { get; } = reason;

    public override string? SkipReason => TestHost.InWorkers ? Reason : null;
}

/// <summary>Runs each marked test in a process of its own, for tests that change process-wide state for good.</summary>
[AttributeUsage(AttributeTargets.Method | AttributeTargets.Class)]
public sealed class IsolatedAttribute : Attribute;

/// <summary>Keeps a test from running beside others under <c>--jobs</c>, for tests that read device-wide figures.</summary>
[AttributeUsage(AttributeTargets.Method | AttributeTargets.Class)]
public sealed class ExclusiveAttribute : Attribute;

/// <summary>
/// Marks a test or scenario that faults a device. Nothing can be freed there afterwards, so <see cref="LeakCheck"/>
/// passes over the ledgers. It still checks ids and misuses.
/// </summary>
[AttributeUsage(AttributeTargets.Method | AttributeTargets.Class)]
public sealed class FaultsTheDeviceAttribute : Attribute;

/// <summary>Marks a test or scenario that leaves one kind of object in the emulator's ledger on purpose.</summary>
[AttributeUsage(AttributeTargets.Method, AllowMultiple = true)]
public sealed class LeavesAttribute(string kind, string reason) : Attribute
{
    public string Kind { get; } = kind;

    public string Reason { get; } = reason;
}

/// <summary>Marks a test or scenario that may misuse the driver on purpose. It allows the log's entries that contain <paramref name="text"/>.</summary>
[AttributeUsage(AttributeTargets.Method, AllowMultiple = true)]
public sealed class MisusesAttribute(string text, string reason) : Attribute
{
    public string Text { get; } = text;

    public string Reason { get; } = reason;
}

/// <summary>Marks a scenario after which <see cref="LeakCheck"/> can't run, such as one that ends while its threads compute.</summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class UncheckedExitAttribute(string reason) : Attribute
{
    public string Reason { get; } = reason;
}
