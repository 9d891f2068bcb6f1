namespace Mooring.Cuda.Tests;

/// <summary>What the hardware would ignore or get silently wrong is refused, with the cause.</summary>
public sealed class TextureRefusalTests : InstanceTest
{
    private static readonly TextureShape Square = TextureShape.Of2D(4, 4);

    [Fact]
    public void OptionsThatTheHardwareWouldIgnoreAreRefused()
    {
        Refused("Set ReadMode to NormalizedFloat", () => Gpu.CreateTexture<ushort>(Square, new() { Filter = TextureFilter.Linear }));
        Refused("Convert them to float", () => Gpu.CreateTexture<int>(Square.WithMipmaps(), new() { MipmapFilter = TextureFilter.Linear, NormalizedCoordinates = true }));
        Refused("only 8- and 16-bit integers", () => Gpu.CreateTexture<uint>(Square, new() { ReadMode = TextureReadMode.NormalizedFloat }));
        Refused("need NormalizedCoordinates", () => Gpu.CreateTexture<float>(Square, new() { Address = TextureAddress.Wrap }));
        Refused("need NormalizedCoordinates", () => Gpu.CreateTexture<float>(Square, new() { AddressY = TextureAddress.Mirror }));
        Refused("needs NormalizedCoordinates", () => Gpu.CreateTexture<float>(Square.WithMipmaps()));
        Refused("Srgb needs", () => Gpu.CreateTexture<ushort>(Square, new() { Srgb = true, ReadMode = TextureReadMode.NormalizedFloat }));
        Refused("unsigned char can hold, got 256", () => Gpu.CreateTexture<byte>(Square, new() { BorderColor = new(256, 0, 0, 0) }));
        Refused("got 2 and 1", () => Gpu.CreateTexture<float>(Square, new() { MinLevel = 2, MaxLevel = 1 }));
        Refused("got NaN", () => Gpu.CreateTexture<float>(Square, new() { MipmapBias = float.NaN }));
        Refused("cannot be a surface", () => Gpu.CreateTexture<float>(Square, new() { Restorable = true, AllowSurface = true }));
        Refused("Filter: expected 0 to 1, got 2", () => Gpu.CreateTexture<float>(Square, new() { Filter = (TextureFilter)2 }));
        Refused("no address mode 9", () => Gpu.CreateTexture<float>(Square, new() { Address = (TextureAddress)9 }));
    }

    [Fact]
    public void TexelTypesThatTheHardwareLacksAreRefused()
    {
        Refused("got double", () => Gpu.CreateTexture<double>(Square));
        Refused("got float3", () => Gpu.CreateTexture<Float3>(Square));
        Refused("got bfloat16", () => Gpu.CreateTexture<BFloat16>(Square));
        Refused("got a struct of 16 bytes", () => Gpu.CreateTexture<Guid>(Square));
    }

    [Fact]
    public void ImpossibleShapesAreRefused()
    {
        Refused("height: expected 1 or more, got 0", () => TextureShape.Of2D(1, 0));
        Refused("levels: expected 1 to 3, got 4", () => Square.WithMipmaps(4));
        Refused("overflow", () => TextureShape.Of3D(int.MaxValue, int.MaxValue, int.MaxValue));
        Refused("at least one texel", () => Gpu.CreateTexture<float>(default(TextureShape)));
        Refused("got 1000000", () => Gpu.CreateTexture<byte>(TextureShape.Of2D(1, 1_000_000)));
        Refused("texels: expected 16 elements, got 15", () => Gpu.CreateTexture(new float[15], Square));
        Assert.Throws<CudaOutOfMemoryException>(() => Gpu.CreateTexture<Float4>(TextureShape.Of3D(16384, 16384, 16384)));
    }

    [Fact]
    public void ARefusedCopyChangesNothing()
    {
        Texture<int> texture = Gpu.CreateTexture(Work.Ramp(16), Square, new TextureOptions { Restorable = true });
        Refused("expected a region within 4 x 4 x 1", () => texture.Slice(new TextureRegion(3, 0, 2, 1)));
        Refused("expected a region within", () => texture.Slice(new TextureRegion(int.MaxValue, 0, int.MaxValue, 1)));
        Refused("level: expected 0 to 0, got 1", () => texture.Slice(new TextureRegion(0, 0, 0, 1, 1, 1, 1)));
        Refused("source: expected 4 elements, got 16", () => texture.Slice(new TextureRegion(0, 0, 2, 2)).CopyFrom(new int[16]));
        Refused("host copy", () => texture.CopyFrom(Gpu.Allocate<int>(16)));
        Refused("host copy", () => texture.CopyFrom(Gpu.AllocatePinned<int>(16)));
        using CudaInstance other = CudaInstance.Open();
        Refused("another instance", () => texture.CopyTo(other.Allocate<int>(16)));
        Assert.Equal(Work.Ramp(16), texture.ToArray());
    }

    [Fact]
    public void ATextureThatDoesNotSuitItsReferenceLeavesTheOldBinding()
    {
        CudaModule module = Gpu.Compile("""
            texture<unsigned char, 2> bytes;
            surface<void, 2> target;
            __constant__ double scale;
            __global__ void first(int* output) { *output = tex2D(bytes, 0, 0) + (int)scale; }
            __global__ void write(float* unused) { surf2Dwrite(1, target, 0, 0); }
            """);
        module.BindTexture("bytes", Gpu.CreateTexture<byte>([42], TextureShape.Of2D(1, 1)));
        Refused("expected a 2D texture, got a 3D one", () => module.BindTexture("bytes", Gpu.CreateTexture<byte>(TextureShape.Of3D(4, 4, 1))));
        Refused("expected texels of unsigned char, got uchar2", () => module.BindTexture("bytes", Gpu.CreateTexture<UChar2>(Square)));
        Refused("expected texels of unsigned char, got char", () => module.BindTexture("bytes", Gpu.CreateTexture<sbyte>(Square)));
        Refused("ReadMode ElementType, got NormalizedFloat", () => module.BindTexture("bytes", Gpu.CreateTexture<byte>(Square, new() { ReadMode = TextureReadMode.NormalizedFloat })));
        Refused("got a surface", () => module.BindTexture("bytes", Gpu.CreateTexture<byte>(Square, new() { AllowSurface = true }).AsSurface()));
        Refused("without AllowSurface", () => module.BindTexture("target", Gpu.CreateTexture<int>(Square)));
        Refused("expected a 2D surface, got a 1D one", () => module.BindTexture("target", Gpu.CreateTexture<int>(TextureShape.Of1D(4), new() { AllowSurface = true })));
        Refused("expected double, got a texture", () => module.BindTexture("scale", Gpu.CreateTexture<float>(Square)));
        Refused("expected float*, got a texture", () => module.GetKernel("write").Launch(new LaunchShape(1, 1), Gpu.CreateTexture<float>(Square)));
        Refused("AsSurface", () => module.BindTexture("target", default(TextureSurface)));

        DeviceBuffer<int> output = Gpu.Allocate<int>(1);
        module.GetKernel("first").Launch(new LaunchShape(1, 1), output);
        Assert.Equal([42], output.ToArray());
    }

    [Fact]
    public void ABufferThatTheHardwareCannotReadInPlaceIsRefused()
    {
        DeviceBuffer<float> buffer = Gpu.Allocate<float>(64);
        Refused("starts 4 bytes after", () => buffer.Slice(1).CreateTexture());
        Refused("got 0", () => buffer.Slice(0, 0).CreateTexture());
        Refused("tex1Dfetch", () => buffer.CreateTexture(new TextureOptions { Filter = TextureFilter.Linear }));
        Refused("such as 8 elements, got 5", () => buffer.CreateTexture(5, 2, 5));
        Refused("need 276 bytes, but the buffer has 256", () => buffer.CreateTexture(5, 9, 8));
        Refused("neither a surface nor Restorable", () => buffer.CreateTexture(8, 8, 8, new TextureOptions { Restorable = true }));
        Refused("copy to or from the buffer", () => buffer.CreateTexture().ToArray());
    }

    [Fact]
    public void ADisposedTextureAndItsViewsAreRefused()
    {
        Texture<int> texture = Gpu.CreateTexture<int>(Square, new() { AllowSurface = true });
        (Texels<int> level, TextureSurface surface) = (texture.Slice(Square.Level(0)), texture.AsSurface());
        texture.Dispose();
        Assert.Throws<ObjectDisposedException>(() => texture.TextureObject);
        Assert.Throws<ObjectDisposedException>(() => level.ToArray());
        Assert.Throws<ObjectDisposedException>(() => surface.SurfaceObject);
    }

    private static void Refused(string cause, Action action) => Refusal.Says(action, cause);
}
