using System.Reflection;
#if NET
using System.Runtime.InteropServices;
using System.Runtime.Loader;
#endif

namespace Mooring.Cuda.Tests;

/// <summary>Mooring beside the subscriptions of an ordinary host. Each scenario starts in a process that has not used it.</summary>
public static class HostEventTests
{
    [Fact]
    public static void APluginRunsAndUnloadsBesideHandlersOfEveryEventOfItsHost() =>
        Assert.Equal("exit handler computed", Child.Run(RunBesideEveryEvent).Trim());

#if NET
    [Theory]
    [InlineData("shared")]
    [InlineData("own")]
    [InlineData("netstandard")]
    public static void HandlersOfUnloadingFromBeforeAndAfterOpenAllRun(string copy)
    {
        foreach (bool before in new[] { true, false })
        {
            long live = CudaDiagnostics.Snapshot().LiveInstances;
            var ran = new List<string>();
            var sandbox = new Sandbox(FolderOf(copy));
            sandbox.Call(OpenBetweenHandlers, ran, before);
            sandbox.BeginUnload();
            Assert.Equal(before ? ["before", "after"] : ["after"], ran.ToArray());
            Assert.Equal(live, CudaDiagnostics.Snapshot().LiveInstances);
            sandbox.Unload();
        }
    }

    [Theory]
    [InlineData("own")]
    [InlineData("netstandard")]
    public static void AHostMaySetItsOwnImportResolverForMooring(string copy) => Child.Run(RunWithOwnResolver, FolderOf(copy)!);

    [Fact]
    public static void AResolverOfNativeLibrariesMayCallMooringOrWaitForAThreadThatDoes()
    {
        using var child = Child.Start(ResolveWhileCallingMooring);
        Assert.Equal((0, ""), child.Wait(60_000));
    }

    [Fact]
    public static void APluginsOwnCopyUnloadsThoughAnotherContextOwnsOneOfItsInstances()
    {
        var other = new AssemblyLoadContext("other", isCollectible: true);
        Sandbox.Once(TestHost.Folder, OpenFor, other);
        other.Unload();
    }

    [Fact]
    public static void AMetricsListenerThatThrowsAtTheUnloadLeavesNoInstanceOpen()
    {
        CudaInstance.Open().Dispose();
        long live = CudaDiagnostics.Snapshot().LiveInstances;
        int armed = 0;
        using var listener = new System.Diagnostics.Metrics.MeterListener();
        listener.InstrumentPublished = (instrument, _) => listener.EnableMeasurementEvents(instrument);
        listener.MeasurementsCompleted = (_, _) => Assert.Equal(0, Interlocked.Exchange(ref armed, 0));
        listener.Start();
        var sandbox = new Sandbox(TestHost.Folder);
        sandbox.Call(Plugin.Run, 1);
        armed = 1;
        sandbox.BeginUnload();
        Assert.Equal((0, live), (armed, CudaDiagnostics.Snapshot().LiveInstances));
    }

    private static string? FolderOf(string copy)
    {
        string? folder = copy switch { "shared" => null, "own" => TestHost.Folder, _ => Path.GetFullPath(Path.Combine(TestHost.Folder, "..", "net472")) };
        Skip.Unless(folder is null || File.Exists(Path.Combine(folder, "Mooring.Cuda.dll")), "the suite was not built for net472");
        return folder;
    }

    private static void OpenBetweenHandlers(List<string> ran, bool before)
    {
        AssemblyLoadContext context = AssemblyLoadContext.GetLoadContext(typeof(HostEventTests).Assembly)!;
        context.Unloading += before ? _ => ran.Add("before") : null;
        Plugin.Run(1);
        context.Unloading += _ => ran.Add("after");
    }

    private static void OpenFor(object owner) => CudaInstance.Open(new InstanceOptions { Owner = owner }).Synchronize();

    private static void RunWithOwnResolver(string folder) => Assert.Equal(true, Sandbox.Once(folder, SetResolverAndRun, Path.Combine(folder, Interop.LibrarySearch.FileName)));

    private static bool SetResolverAndRun(string library)
    {
        bool asked = false;
        NativeLibrary.SetDllImportResolver(typeof(CudaInstance).Assembly, (name, _, _) => name == "mooring" && (asked = true) ? NativeLibrary.Load(library) : 0);
        Plugin.Run(2);
        return asked;
    }

    private static void ResolveWhileCallingMooring()
    {
        using TemporaryFolder folder = Sandbox.Deploy();
        File.Delete(Path.Combine(folder.Path, Interop.LibrarySearch.FileName));
        AppDomain.CurrentDomain.SetData("APP_CONTEXT_BASE_DIRECTORY", folder.Path);
        var context = new Resolving(folder.Path);
        Type diagnostics = context.LoadFromAssemblyPath(Path.Combine(folder.Path, "Mooring.Cuda.dll")).GetType(typeof(CudaDiagnostics).FullName!)!;
        Func<string> describe = diagnostics.GetMethod(nameof(CudaDiagnostics.Describe))!.CreateDelegate<Func<string>>();
        context.OnFirstRequest = () =>
        {
            Assert.Contains("resolving", Assert.ThrowsAny<Exception>(describe).Message);
            Assert.Contains("NVRTC", Task.Run(describe).Result);
        };
        Assert.Contains("NVRTC", describe());
        Assert.Null(context.OnFirstRequest);
    }

    private sealed class Resolving(string name) : AssemblyLoadContext(name)
    {
        public Action? OnFirstRequest;

        protected override IntPtr LoadUnmanagedDll(string library)
        {
            if (library != "mooring")
            {
                return IntPtr.Zero;
            }

            Interlocked.Exchange(ref OnFirstRequest, null)?.Invoke();
            return LoadUnmanagedDllFromPath(Path.Combine(TestHost.Folder, Interop.LibrarySearch.FileName));
        }
    }
#endif

    [UncheckedExit("its instance stays open for the exit handler")]
    private static void RunBesideEveryEvent()
    {
        SubscribeToAll(typeof(Plugin).Assembly);
        CudaInstance gpu = CudaInstance.Open();
        Sandbox.Once(null, SubscribeAroundARun, (Action<Assembly>)SubscribeToAll);
        Sandbox.Once(TestHost.Folder, SubscribeAroundARun, (Action<Assembly>)SubscribeToAll);
        SubscribeToAll(typeof(Plugin).Assembly);
        Assert.Equal(1, CudaDiagnostics.Snapshot().LiveInstances);
        AppDomain.CurrentDomain.ProcessExit += (_, _) =>
        {
            new MainJob(gpu, 3).Run();
            Console.WriteLine("exit handler computed");
        };
    }

    // In a load context `subscribe` is the host's code, because a plug-in's own handlers of these events keep it loaded.
    private static void SubscribeAroundARun(Action<Assembly> subscribe)
    {
        subscribe(typeof(Plugin).Assembly);
        Plugin.Run(1);
        subscribe(typeof(Plugin).Assembly);
    }

    private static void SubscribeToAll(Assembly beside)
    {
        AppDomain domain = AppDomain.CurrentDomain;
        domain.ProcessExit += (_, _) => { };
        domain.DomainUnload += (_, _) => { };
        domain.UnhandledException += (_, _) => { };
        domain.FirstChanceException += (_, _) => { };
        domain.AssemblyLoad += (_, _) => { };
        domain.AssemblyResolve += (_, _) => null;
        domain.TypeResolve += (_, _) => null;
        TaskScheduler.UnobservedTaskException += (_, _) => { };
#if NET
        AssemblyLoadContext context = AssemblyLoadContext.GetLoadContext(beside)!;
        context.Unloading += _ => { };
        context.Resolving += (_, _) => null;
        context.ResolvingUnmanagedDll += (_, _) => IntPtr.Zero;
#endif
    }
}
