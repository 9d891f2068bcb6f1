namespace Mooring.Cuda.Tests;

[InProcess(InProcessAttribute.Refused)]
public sealed class Direct3DTests
{
    private const string NeedsStandIn = "needs Direct3D's stand-in";

    // The plug-in disposes nothing.
    private static readonly List<object> Held = [];

    private static long Registered => new Emulator().Alive("graphics resource").Count;

    [Fact]
    [EmulatorOnly(NeedsStandIn)]
    public void AResourceBelongsToTheThreadThatRegisteredIt()
    {
        using CudaInstance gpu = CudaInstance.Open();
        using StandIn image = StandIn.Texture(TextureShape.Of2D(8, 8)), vertices = StandIn.Buffer(4);
        Refusal.Says(() => gpu.RegisterDirect3D11Buffer<int>(new IntPtr(image.Name)), "is a texture");
        Refusal.Says(() => gpu.RegisterDirect3D11Texture<UChar4>(new IntPtr(vertices.Name)), "is a buffer");

        int[] texels = Painter.Noise(64);
        image.Write(texels);
        GraphicsTexture<UChar4> texture = gpu.RegisterDirect3D11Texture<UChar4>(new IntPtr(image.Name), Painter.Writable);
        Refusal.Says(() => OwnThread.Run(() => texture.Map(), "a map is refused"), "the thread that registered it");
        Texture<UChar4> view = texture.Map();
        new Painter(gpu).Add(view, 9);
        long unmaps = new Emulator().Calls("cuGraphicsUnmap");
        OwnThread.Run(gpu.Dispose, "the instance closes");
        Assert.Equal(unmaps, new Emulator().Calls("cuGraphicsUnmap"));
        gpu.Device.Trim();
        Assert.Equal(Painter.Plus(texels, 9), image.Read());
        GC.KeepAlive(view);
    }

    [Fact]
    [EmulatorOnly(NeedsStandIn)]
    public void RegisteringFirstEndsAReleasedRegistrationAndIsRefusedBesideALiveOne()
    {
        using CudaInstance gpu = CudaInstance.Open();
        using StandIn vertices = StandIn.Buffer(4);
        GraphicsBuffer<int> Register() => gpu.RegisterDirect3D11Buffer<int>(new IntPtr(vertices.Name));
        GraphicsBuffer<int> first = Register();
        new Painter(gpu).Sleep(200);
        OwnThread.Run(first.Dispose, "it is disposed");
        using GraphicsBuffer<int> second = Register();
        Assert.Equal(1, Registered);
        Refusal.Says(() => Register(), "registered already");
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    [EmulatorOnly(NeedsStandIn)]
    public void DisposingOnItsThreadUnregistersAtOnceThoughKernelsRun(bool wholeInstance)
    {
        using CudaInstance gpu = CudaInstance.Open(), other = CudaInstance.Open();
        using StandIn vertices = StandIn.Buffer(4);
        GraphicsBuffer<int> buffer = gpu.RegisterDirect3D11Buffer<int>(new IntPtr(vertices.Name));
        new Painter(other).Sleep(200);
        buffer.Map().Dispose();
        (wholeInstance ? gpu : (IDisposable)buffer).Dispose();
        Assert.Equal(0, Registered);
    }

    [Theory]
    [InlineData("Register", false)]
    [InlineData("Map", false)]
    [InlineData("Trim", false)]
    [InlineData("Trim", true)]
    [EmulatorOnly(NeedsStandIn)]
    public void WhatAnUnloadOrAnotherThreadLeavesIsDoneOnlyInRegisterMapAndTrim(string call, bool unloadsHere)
    {
        using CudaInstance gpu = CudaInstance.Open();
        using StandIn left = StandIn.Buffer(4), kept = StandIn.Buffer(4), fresh = StandIn.Buffer(4);
        using GraphicsBuffer<int> buffer = gpu.RegisterDirect3D11Buffer<int>(new IntPtr(kept.Name));
        var sandbox = new Sandbox();
        sandbox.Call(LeaveMapped, left.Name);
        long calls = new Emulator().Calls("cuGraphics");
        if (unloadsHere)
        {
            sandbox.Unload();
        }
        else
        {
            OwnThread.Run(sandbox.Unload, "the plug-in unloads");
        }

        gpu.Allocate<int>(4).Dispose();
        gpu.Synchronize();
        Assert.Equal(calls, new Emulator().Calls("cuGraphics"));

        using IDisposable? made = call switch
        {
            "Register" => gpu.RegisterDirect3D11Buffer<int>(new IntPtr(fresh.Name)),
            "Map" => buffer.Map(),
            _ => null,
        };
        if (made is null)
        {
            gpu.Device.Trim();
        }

        Assert.Equal([7, 7, 7, 7], left.Read());
        gpu.Device.Trim();
        Assert.Equal(call == "Register" ? 2 : 1, Registered);
    }

    private static void LeaveMapped(uint name)
    {
        DeviceBuffer<int> view = CudaInstance.Open().RegisterDirect3D11Buffer<int>(new IntPtr(name)).Map();
        view.Fill(7);
        Held.Add(view);
    }
}
