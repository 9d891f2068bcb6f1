namespace Mooring.Cuda.Tests;

// An OpenGL context belongs to the thread that made it, so each test makes its own.
[InProcess(InProcessAttribute.Refused)]
public sealed class OpenGlTests
{
    private static readonly TextureShape Image = TextureShape.Of2D(37, 19);

    [Fact]
    public void KernelsReadWhatOpenGlWroteAndOpenGlReadsWhatTheyWroteOnAnyStream()
    {
        using var gl = new OpenGl();
        using CudaInstance gpu = CudaInstance.Open();
        (GlObject image, GlObject vertices) = (gl.Texture(Image), gl.Buffer(1001));
        GraphicsTexture<UChar4> texture = gpu.RegisterOpenGLTexture<UChar4>(image.Name, OpenGLTarget.Texture2D, Painter.Writable);
        GraphicsBuffer<int> buffer = gpu.RegisterOpenGLBuffer<int>(vertices.Name);
        (var painter, CudaStream first, CudaStream second) = (new Painter(gpu), gpu.CreateStream(), gpu.CreateStream());
        foreach ((CudaStream? mapper, CudaStream? user) in new[] { (null, null), (first, first), (first, second), (gpu.BorrowStream(IntPtr.Zero), second) })
        {
            (int[] texels, int[] values) = (Painter.Noise(Image.Length, user?.GetHashCode() ?? 0), Painter.Noise(1001, mapper?.GetHashCode() ?? 0));
            image.Write(texels);
            vertices.Write(values);
            using (Texture<UChar4> frame = mapper is null ? texture.Map() : texture.Map(mapper))
            using (DeviceBuffer<int> mapped = mapper is null ? buffer.Map() : buffer.Map(mapper))
            {
                painter.Sleep(20, user);
                painter.Add(frame, 3, user);
                painter.Add(frame, 4, user);
                painter.Add(mapped, 5, user);
            }

            Assert.Equal(Painter.Plus(texels, 7), image.Read());
            Assert.Equal(Painter.Plus(values, 5), vertices.Read());
        }
    }

    [Theory]
    [InlineData(TextureKind.Texture2D)]
    [InlineData(TextureKind.Texture3D)]
    [InlineData(TextureKind.Layered2D)]
    public void EachKindHasOpenGlsShapeAndIsCopiedBothWays(TextureKind kind)
    {
        TextureShape shape = kind switch
        {
            TextureKind.Texture3D => TextureShape.Of3D(9, 5, 3),
            TextureKind.Layered2D => TextureShape.OfLayered2D(9, 5, 3),
            _ => Image,
        };
        using var gl = new OpenGl();
        using CudaInstance gpu = CudaInstance.Open();
        (GlObject image, int[] before, int[] after) = (gl.Texture(shape), Painter.Noise(shape.Length, 1), Painter.Noise(shape.Length, 2));
        image.Write(before);
        using (Texture<UChar4> view = gpu.RegisterOpenGLTexture<UChar4>(image.Name, OpenGl.TargetOf(shape)).Map())
        {
            Assert.Equal(shape.ToString(), view.Shape.ToString());
            Assert.Equal(before, view.ToArray().Select(texel => texel.X | (texel.Y << 8) | (texel.Z << 16) | (texel.W << 24)));
            view.CopyFrom(gpu.Upload(after).Cast<UChar4>());
        }

        Assert.Equal(after, image.Read());
    }

    [Fact]
    public void StridedCopiesAndFillsReachAViewOnlyInItsScope()
    {
        using var gl = new OpenGl();
        using CudaInstance gpu = CudaInstance.Open();
        (GlObject image, GlObject vertices, int[] padded) = (gl.Texture(Image), gl.Buffer(100), Painter.Noise(40 * Image.Height));
        StridedLayout bottomUp = StridedLayout.Of2D<UChar4>(Image.Width, Image.Height, -4 * 40);
        GraphicsTexture<UChar4> texture = gpu.RegisterOpenGLTexture<UChar4>(image.Name, OpenGLTarget.Texture2D);
        foreach (StridedView source in new[] { bottomUp.Over(padded), bottomUp.Over(gpu.Upload(padded)) })
        {
            image.Write(new int[Image.Length]);
            StridedView destination;
            using (Texture<UChar4> view = texture.Map())
            {
                gpu.Copy(source, destination = view);
            }

            Assert.Throws<ObjectDisposedException>(() => gpu.Copy(source, destination));
            Assert.Equal(Enumerable.Range(1, Image.Height).SelectMany(row => padded.Skip(40 * (Image.Height - row)).Take(Image.Width)), image.Read());
        }

        using (DeviceBuffer<int> view = gpu.RegisterOpenGLBuffer<int>(vertices.Name).Map())
        {
            view.Fill(123456);
        }

        Assert.Equal(Enumerable.Repeat(123456, 100), vertices.Read());
    }

    [Fact]
    public void AViewThatOutlivesItsScopeThrowsByEveryRoute()
    {
        using var gl = new OpenGl();
        using CudaInstance gpu = CudaInstance.Open();
        (GlObject vertices, var painter) = (gl.Buffer(256), new Painter(gpu));
        vertices.Write(Work.Ramp(256));
        GraphicsBuffer<int> buffer = gpu.RegisterOpenGLBuffer<int>(vertices.Name);
        Kernel throughBinding = painter.Module.GetKernel("add_to_bound");

        DeviceBuffer<int> view = buffer.Map();
        (DeviceBuffer<int> slice, DeviceBuffer<float> cast, Texture<int> over) = (view.Slice(8, 8), view.Cast<float>(), view.CreateTexture());
        using CudaLease lease = view.Lend();
        CudaGraph graph = gpu.Record(stream => painter.Add(view, 1, stream));
        painter.Module.BindBuffer("bound", view);
        CudaGraph bindingGraph = gpu.Record(stream => throughBinding.Launch(stream, new LaunchShape(1, 256), 1000));
        graph.Launch();
        throughBinding.Launch(new LaunchShape(1, 256), 10);
        throughBinding.Launch(new LaunchShape(1, 256), 100);
        Refusal.Says(() => gpu.GetOrKeep("view", "1", () => view.CreateTexture()), "borrowed");
        view.Dispose();

        Assert.All(new Action[] { () => view.ToArray(), () => slice.Clear(), () => cast.ToArray() }, use => Assert.Throws<ObjectDisposedException>(use));
        Action[] held =
        [
            () => throughBinding.Launch(new LaunchShape(1, 256), 1),
            () => painter.Module.Clone().GetKernel("add_to_bound").Launch(new LaunchShape(1, 256), 1),
            () => graph.Launch(),
            () => bindingGraph.Launch(),
            () => _ = lease.Pointer,
            () => _ = over.TextureObject,
        ];
        Assert.All(held, use => Refusal.Says<ObjectDisposedException>(use, "the scope that mapped it has ended"));
        Assert.Equal(Work.Ramp(256, 111), vertices.Read());

        // A new scope revives no old view, but a graph follows a new binding.
        using (DeviceBuffer<int> next = buffer.Map())
        {
            painter.Module.BindBuffer("bound", next);
            Assert.Throws<ObjectDisposedException>(() => graph.Launch());
            bindingGraph.Launch();
        }

        Assert.Equal(Work.Ramp(256, 1111), vertices.Read());
    }

    [Fact]
    public void ATextureThatIsStillBoundIsSampledInItsScopeAndRefusedAfterIt()
    {
        using var gl = new OpenGl();
        using CudaInstance gpu = CudaInstance.Open();
        (GlObject image, int[] texels, var painter) = (gl.Texture(Image), Painter.Noise(Image.Length), new Painter(gpu));
        image.Write(texels);
        DeviceBuffer<int> reds = gpu.Allocate<int>(Image.Width);
        void Sample() => painter.Module.GetKernel("reds").Launch(new LaunchShape(1, Image.Width), reds);
        using (GraphicsTexture<UChar4> texture = gpu.RegisterOpenGLTexture<UChar4>(image.Name, OpenGLTarget.Texture2D))
        using (Texture<UChar4> view = texture.Map())
        {
            painter.Module.BindTexture("source", view);
            Sample();
        }

        Refusal.Says<ObjectDisposedException>(Sample, "bound to source", "has ended");
        Assert.Equal(texels.Take(Image.Width).Select(texel => texel & 255), reds.ToArray());
    }

    [Fact]
    public void WhatCannotBeRegisteredOrMappedIsRefusedByName()
    {
        using var gl = new OpenGl();
        using CudaInstance gpu = CudaInstance.Open();
        uint name = gl.Texture(Image).Name;
        Refusal.Says(() => gpu.RegisterOpenGLTexture<float>(gl.DepthTexture(), OpenGLTarget.Texture2D), "unsupported format");
        Refusal.Says(() => gpu.RegisterOpenGLTexture<float>(name, OpenGLTarget.Texture2D), "texels are uchar4", "registered with float");
        Refusal.Says(() => gpu.RegisterOpenGLTexture<UChar4>(987654, OpenGLTarget.Texture2D), "no texture 987654");
        Refusal.Says(() => gpu.RegisterOpenGLBuffer<int>(name), $"no buffer {name}");
        Refusal.Says(() => gpu.RegisterOpenGLTexture<UChar4>(name, (OpenGLTarget)0x9100), "target 0x9100");
        Refusal.Says(() => gpu.RegisterOpenGLTexture<UChar4>(name, OpenGLTarget.Texture2D, new() { Restorable = true }), "Restorable");
        TextureShape cube = TextureShape.OfCubemap(4);
        Refusal.Says(() => gpu.RegisterOpenGLTexture<UChar4>(gl.Texture(cube).Name, OpenGl.TargetOf(cube)), "cube map");
        Refusal.Says(() => gpu.RegisterDirect3D11Buffer<int>(IntPtr.Zero), TestHost.OnEmulator || TestHost.OnWindows ? "null" : "only on Windows");

        GraphicsTexture<UChar4> texture = gpu.RegisterOpenGLTexture<UChar4>(name, OpenGLTarget.Texture2D);
        Refusal.Says(() => gpu.Record(stream => texture.Map(stream)), "cannot be recorded");
        Refusal.Says(() => OwnThread.Run(() => texture.Map(), "a map is refused"), "OpenGL context", "is current");
        Refusal.Says(() => OwnThread.Run(() => gpu.RegisterOpenGLBuffer<int>(1), "a registration is refused"), "No OpenGL context is current");
        using Texture<UChar4> view = texture.Map();
        Refusal.Says(() => texture.Map(), "mapped already");
        Refusal.Says(() => new Painter(gpu).Add(view, 1), "AllowSurface");
    }

    [Fact]
    [EmulatorOnly("needs a second device, and Direct3D's stand-in")]
    public void AnotherGpusResourceIsRefused()
    {
        using var gl = new OpenGl();
        using CudaInstance other = CudaInstance.Open(CudaDevice.Emulated(1));
        uint name = gl.Buffer(4).Name;
        Refusal.Says(() => other.RegisterOpenGLBuffer<int>(name), "another GPU's", "device 0", "device 1");
        Refusal.Says(() => other.RegisterDirect3D11Buffer<int>(new IntPtr(name)), "another GPU's", "device 1");
        Assert.NotEqual(CudaDevice.Emulator.Uuid, other.Device.Uuid);
    }
}
