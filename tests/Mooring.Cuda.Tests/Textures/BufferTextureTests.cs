namespace Mooring.Cuda.Tests;

public sealed class BufferTextureTests : InstanceTest
{
    private const string Source = """
        texture<int> line;
        texture<float, 2> rows;
        __global__ void fetch(int* output) { output[threadIdx.x] = tex1Dfetch(line, (int)threadIdx.x - 1); }
        __global__ void sample(float* output, const float4* p) { output[threadIdx.x] = tex2D(rows, p[threadIdx.x].x, p[threadIdx.x].y); }
        """;

    [Fact]
    public void ALinearTextureSeesItsBufferChangeAndOutlivesIt()
    {
        CudaModule module = Gpu.Compile(Source);
        DeviceBuffer<int> buffer = Gpu.Upload(Work.Ramp(140)), output = Gpu.Allocate<int>(5);
        module.BindTexture("line", buffer.Slice(128, 3).CreateTexture());
        module.GetKernel("fetch").Launch(new LaunchShape(1, 5), output);
        Assert.Equal([0, 128, 129, 130, 0], output.ToArray());

        buffer.CopyFrom(Work.Ramp(140, 1000), Gpu.CreateStream());
        buffer.Dispose();
        Gpu.Upload(new int[140]);
        module.GetKernel("fetch").Launch(new LaunchShape(1, 5), output);
        Assert.Equal([0, 1128, 1129, 1130, 0], output.ToArray());
    }

    [Fact]
    public void APitchedTextureIsFilteredAndSkipsItsPadding()
    {
        const int Pitch = 16;
        TextureShape shape = Reference.ShapeOf(TextureKind.Texture2D);
        float[] texels = Reference.RandomTexels(shape);
        float[] padded = [.. Enumerable.Range(0, ((shape.Height - 1) * Pitch) + shape.Width).Select(i => i % Pitch < shape.Width ? texels[(i / Pitch * shape.Width) + (i % Pitch)] : float.NaN)];
        var options = new TextureOptions { Filter = TextureFilter.Linear, NormalizedCoordinates = true, AddressX = TextureAddress.Wrap };
        var reference = new Reference(texels, shape, options);
        Float4[] positions = reference.RandomPositions(200);

        CudaModule module = Gpu.Compile(Source);
        DeviceBuffer<float> output = Gpu.Allocate<float>(positions.Length);
        module.BindTexture("rows", Gpu.Upload(padded).CreateTexture(shape.Width, shape.Height, Pitch, options));
        module.GetKernel("sample").Launch(new LaunchShape(1, positions.Length), output, Gpu.Upload(positions));
        Assert.Equal([.. positions.Select(p => reference.Sample(p))], output.ToArray(), 0.01);
    }
}
