using System.ComponentModel;
using System.Diagnostics;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Tests;

/// <summary>Each scenario runs in a process that has not loaded the native library yet.</summary>
public static class NativeLoaderTests
{
    private static CudaInstance? held;

    private static string LibraryName => LibrarySearch.FileName;

    [Fact]
    public static void ACopyInAnotherFolderUsesTheLibraryThatIsLoaded() => Child.Run(LoadFromTwoFolders, "");

    [Fact]
    public static void TheNetStandardAssemblyOnModernDotNetDoesToo()
    {
        string portable = Path.Combine(TestHost.Folder, "..", "net472", "Mooring.Cuda.dll");
        Skip.If(TestHost.Folder.EndsWith("net472", StringComparison.Ordinal), "needs modern .NET");
        Skip.Unless(File.Exists(portable), "needs the net472 build of the suite beside this one");
        Child.Run(LoadFromTwoFolders, portable);
    }

    [Fact]
    public static void AMissingLibraryIsReportedWithThePlacesTriedAndFoundOnceItIsThere() => Child.Run(LoadWithoutLibrary);

    [Fact]
    public static void AnOlderLibraryIsRefusedWithBothVersions() => Child.Run(LoadAfterOlderLibrary);

    [Fact]
    public static void A32BitProcessIsToldWhichSettingToChange()
    {
        NativeLoader.Require64Bit(8);
        Assert.Contains("Prefer 32-bit", Assert.Throws<CudaLibraryMissingException>(() => NativeLoader.Require64Bit(4)).Message);
    }

    private static void LoadFromTwoFolders(string secondAssembly)
    {
        using TemporaryFolder second = Sandbox.Deploy();
        if (secondAssembly.Length > 0)
        {
            File.Copy(secondAssembly, Path.Combine(second.Path, "Mooring.Cuda.dll"), overwrite: true);
        }

        // The first folder is deleted, as by a host that tidies up after each deployment.
        Sandbox first;
        using (TemporaryFolder folder = Sandbox.Deploy())
        {
            first = new Sandbox(folder.Path);
            first.Call(OpenInstance);
        }

        Assert.Equal("1 live", Sandbox.Once(second.Path, CountInstances));
        Assert.Equal("1 live", CountInstances());
        first.Unload();
    }

    private static void LoadWithoutLibrary()
    {
        using TemporaryFolder folder = Sandbox.Deploy();
        string library = Path.Combine(folder.Path, LibraryName);
        string packaged = Path.Combine(folder.Path, "runtimes", LibrarySearch.Platform, "native", LibraryName);
        File.Delete(library);
        Sandbox sandbox = AloneIn(folder);

        string message = (string)sandbox.Call(CountInstances)!;
        Assert.Contains($"{library}: no such file", message);
        Assert.Contains($"{packaged}: no such file", message);

        Directory.CreateDirectory(Path.GetDirectoryName(packaged)!);
        File.Copy(Path.Combine(TestHost.Folder, LibraryName), packaged);
        Assert.Equal("0 live", sandbox.Call(CountInstances));
    }

    [UncheckedExit("the library that it loads is a stand-in")]
    private static void LoadAfterOlderLibrary()
    {
        Skip.If(TestHost.OnWindows, "builds its stand-in for an old library with cc");
        using var old = new TemporaryFolder();
        string source = old.Write("old.c", """
            unsigned mooring_abi_version(void) { return 0; }
            int mooring_version(const char** release) { *release = "0.0.7"; return 0; }
            """);
        string library = Path.Combine(old.Path, LibraryName);
        try
        {
            using var compiler = Process.Start("cc", $"-shared -Wl,-soname,{LibraryName} -o \"{library}\" \"{source}\"");
            compiler.WaitForExit();
        }
        catch (Win32Exception)
        {
            throw new SkipException("needs cc");
        }

        Assert.Null(SystemLoader.Load(library));
        string message = CountInstances();
        Assert.Contains($"needs version {NativeMethods.MOORING_ABI_VERSION} or later", message);
        Assert.Contains($"{library}, from Mooring 0.0.7, which has version 0", message);
    }

    // A load context shares the host's base directory, which has the library.
    private static Sandbox AloneIn(TemporaryFolder folder)
    {
        AppDomain.CurrentDomain.SetData("APP_CONTEXT_BASE_DIRECTORY", folder.Path);
        return new Sandbox(folder.Path);
    }

    private static void OpenInstance() => held = CudaInstance.Open(CudaDevice.Emulator);

    private static string CountInstances()
    {
        try
        {
            return $"{CudaDiagnostics.Snapshot().LiveInstances} live";
        }
        catch (CudaLibraryMissingException error)
        {
            return error.Message;
        }
    }
}
