#if NET
using System.Runtime.CompilerServices;
#endif

namespace Mooring.Cuda.Tests;

public sealed class SubscriberTests
{
    [Fact]
    public void HandlersRunInOrderAndARemovalTakesTheLatestOfItsKind()
    {
        var heard = new List<char>();
        Action<string> a = _ => heard.Add('a'), b = _ => heard.Add('b');
        CudaDiagnostics.Log += a + b + a;
        CudaDiagnostics.Log += b;
        CudaDiagnostics.Log -= a;
        CauseAMessage();
        CudaDiagnostics.Log -= a + b + b;
        CauseAMessage();
        Assert.Equal("abb", string.Concat(heard));
    }

    // With a search of all handlers at each step, this would take 10^11 of them.
    [Fact(Timeout = 120_000)]
    [Isolated]
    public void AQuarterOfAMillionHandlersComeAndGo()
    {
        Counter[] counters = [.. Enumerable.Range(0, 250_000).Select(_ => new Counter())];
        Array.ForEach(counters, counter => CudaDiagnostics.Log += counter.Hear);
        CauseAMessage();
        Array.ForEach(counters, counter => CudaDiagnostics.Log -= counter.Hear);
        CauseAMessage();
        Assert.True(counters.All(counter => counter.Count == 1));
    }

#if NET
    public static IEnumerable<object[]> Kinds =>
        from kind in new[] { "progress", "multicast", "generic type", "generic method", "closed static", "nested delegate", "writer", "host's closure" }
        from byHost in new[] { false, true }
        select new object[] { kind, byHost };

    [Theory]
    [MemberData(nameof(Kinds))]
    [InlineData("progress event", false)]
    public void NoKindOfHandlerKeepsAPluginLoaded(string kind, bool byHost)
    {
        using CudaInstance gpu = CudaInstance.Open();
        using var stays = new LogWatch();
        var sandbox = new Sandbox();
        SubscribeFrom(sandbox, gpu, kind, byHost);
        sandbox.Unload();
        CauseAMessage();
        stays.Single("out of memory");
    }

    [Fact]
    public void AHostsHandlerOutlivesAPluginThatItsClosureReferredTo()
    {
        var sandbox = new Sandbox();
        var heard = new StrongBox<int>();
        Action forgetPlugin = SubscribeHostsClosure(sandbox, heard, out WeakReference handler);
        sandbox.BeginUnload();
        forgetPlugin();
        sandbox.Unload();
        CauseAMessage();
        CudaDiagnostics.Log -= (Action<string>?)handler.Target;
        CauseAMessage();
        Assert.Equal(1, heard.Value);
        GC.KeepAlive(forgetPlugin);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static Action SubscribeHostsClosure(Sandbox sandbox, StrongBox<int> heard, out WeakReference weak)
    {
        object? plugin = sandbox.Call(MakeCounter);
        Action<string> handler = _ => heard.Value++;
        CudaDiagnostics.Log += handler;
        weak = new WeakReference(handler);
        return () => plugin = plugin is null ? plugin : null;
    }

    private static object MakeCounter() => new Counter();

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void SubscribeFrom(Sandbox sandbox, CudaInstance gpu, string kind, bool byHost)
    {
        Func<object, Action<string>> hostsClosure = state => _ => GC.KeepAlive(state);
        var handler = (Action<string>)sandbox.Call(Make, kind, hostsClosure, typeof(SubscriberTests))!;
        if (byHost)
        {
            Subscribe(gpu, handler);
        }
        else
        {
            sandbox.Call(Subscribe, gpu, handler);
        }
    }

    private static void Subscribe(CudaInstance gpu, Action<string> handler)
    {
        gpu.DeviceLost += new Action<object?, EventArgs>((_, _) => handler("lost")).Invoke;
        gpu.Faulted += (_, _) => handler("faulted");
        CudaDiagnostics.Log += handler;
    }

    // Runs in the plug-in, so Counter is the plug-in's type, and `host` is the host's copy of this class.
    private static Action<string> Make(string kind, Func<object, Action<string>> hostsClosure, Type host)
    {
        System.Reflection.MethodInfo Hosts(string name) => host.GetMethod(name, TestCase.AnyStatic)!;
        var counter = new Counter();
        var raising = new Progress<string>();
        raising.ProgressChanged += (_, message) => counter.Hear(message);
        return kind switch
        {
            "progress" => ((IProgress<string>)new Progress<string>(counter.Hear)).Report,
            "progress event" => ((IProgress<string>)raising).Report,
            "multicast" => counter.Hear + hostsClosure(counter) + counter.Hear,
            "generic type" => host.GetNestedType("Generic`1", TestCase.AnyStatic)!.MakeGenericType(typeof(Counter[])).GetMethod("Hear")!.CreateDelegate<Action<string>>(),
            "generic method" => Hosts(nameof(HearAs)).MakeGenericMethod(typeof(List<Counter>)).CreateDelegate<Action<string>>(),
            "closed static" => Hosts(nameof(HearWith)).CreateDelegate<Action<string>>(new List<Counter>()),
            "nested delegate" => new Action<string>(counter.Hear).Invoke,
            "writer" => TextWriter.Synchronized(new Writer()).WriteLine,
            _ => hostsClosure(counter),
        };
    }

    private static void HearAs<T>(string message) => GC.KeepAlive(message);

    private static void HearWith(object state, string message) => GC.KeepAlive(state);

    private static class Generic<T>
    {
        public static void Hear(string message) => GC.KeepAlive(message);
    }

    private sealed class Writer : StringWriter;
#endif

    private static void CauseAMessage()
    {
        using CudaInstance gpu = CudaInstance.Open(new InstanceOptions { MemoryLimit = 1 });
        Assert.Throws<CudaOutOfMemoryException>(() => gpu.Allocate<int>(1));
    }

    private sealed class Counter
    {
        public int Count { get; private set; }

        public void Hear(string message) => Count++;
    }
}
