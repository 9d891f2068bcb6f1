namespace Mooring.Cuda.Tests;

public sealed class SourceFileTests : InstanceTest
{
    private const string Source = "#include \"../common/a.h\"\n#include <listed.h>\n#include \"memory.cuh\"\n#include <stdint.h>\n__global__ void k() {}";

    [Fact]
    public async Task AModuleListsItsOwnFilesAlsoWhenAnotherFolderFilledTheCache()
    {
        foreach (bool waits in new[] { false, false, true })
        {
            using var folder = new TemporaryFolder();
            (string[] files, CompileOptions options) = Project(folder, "");
            using CudaModule module = waits ? await Gpu.CompileFileAsync(files[0], options) : Gpu.CompileFile(files[0], options);
            using CudaModule clone = module.Clone();
            Assert.Equal(files, module.SourceFiles);
            Assert.Equal(files, clone.SourceFiles);
        }
    }

    [Theory]
    [InlineData("not C++")]
    [InlineData("__global__ void k() {}")]
    public void ACompileOrALinkThatFailsListsThemTooAlsoBeyondADomain(string linked)
    {
        using var folder = new TemporaryFolder();
#if NET
        // An exception leaves a load context as it is. Only a domain serialises it.
        CudaCompileException error = Assert.Throws<CudaCompileException>(() => CompileFile(folder.Write("lone.cu", "not C++")));
#else
        CudaCompileException error = Assert.Throws<CudaCompileException>(() => Sandbox.Once(null, CompileFile, folder.Write("lone.cu", "not C++")));
#endif
        Assert.Equal([Path.Combine(folder.Path, "lone.cu")], error.SourceFiles);

        (string[] files, CompileOptions options) = Project(folder, linked);
        Assert.Equal(files, Assert.Throws<CudaCompileException>(() => Gpu.CompileFile(files[0], options)).SourceFiles);
    }

    [Fact]
    public void TextAndImagesHaveNoFileOfTheirOwn()
    {
        using var folder = new TemporaryFolder();
        string header = folder.Write("é.h", "");
        using CudaModule compiled = Gpu.Compile("#include <é.h>\n__global__ void k() {}", new CompileOptions { IncludeDirectories = { folder.Path } });
        using CudaModule loaded = Gpu.LoadModule(folder.Write("k.ptx", ".version 8.0\n.target sm_50\n.address_size 64\n.entry k() { ret; }"));
        Assert.Equal([header], compiled.SourceFiles);
        Assert.Empty(loaded.SourceFiles);
        compiled.Dispose();
        Assert.Throws<ObjectDisposedException>(() => compiled.SourceFiles);
    }

    private static void CompileFile(string path)
    {
        using var gpu = CudaInstance.Open();
        gpu.CompileFile(path);
    }

    private static (string[] Files, CompileOptions Options) Project(TemporaryFolder folder, string linked)
    {
        string Write(string name, string text) => Path.GetFullPath(folder.Write(name, text));
        string[] files =
        [
            Write("src/k.cu", Source), Write("common/a.h", "#include \"b.h\""), Write("include/listed.h", ""), Write("common/b.h", ""),
            Write("src/linked.cu", "#include \"../common/b.h\"\n#include \"own.h\"\n" + linked), Write("src/own.h", ""),
        ];
        folder.Write("src/unused.h", "");
        return (files, new() { IncludeDirectories = { Path.Combine(folder.Path, "include") }, Headers = { ["memory.cuh"] = "" }, LinkedFiles = { files[4] } });
    }
}
