namespace Mooring.Cuda.Tests;

public sealed class SurfaceTests : InstanceTest
{
    private static readonly TextureOptions Writable = new() { AllowSurface = true, NormalizedCoordinates = true };

    public static IEnumerable<object[]> Kinds => Reference.Kinds;

    [Theory]
    [MemberData(nameof(Kinds))]
    public void EveryKindIsReadAndWrittenThroughAReferenceAndAsAnObject(TextureKind kind)
    {
        string name = "surf" + Reference.Suffix(kind);
        string at = "4 * threadIdx.x" + kind switch { TextureKind.Texture1D => "", TextureKind.Texture2D => ", threadIdx.y", TextureKind.Layered1D => ", blockIdx.x", _ => ", threadIdx.y, blockIdx.x" };
        CudaModule module = Gpu.Compile($$"""
            surface<void, cudaSurfaceType{{Reference.Suffix(kind)}}> input, output;
            __device__ cudaSurfaceObject_t global;

            __global__ void combine(cudaSurfaceObject_t argument) {
                int value;
                {{name}}read(&value, input, {{at}});
                value += 10 * {{name}}read<int>(input, {{at}}) + 100 * {{name}}read<int>(global, {{at}});
                {{name}}write(value, output, {{at}});
                {{name}}write(-value, argument, {{at}});
            }
            """);
        TextureShape shape = Reference.ShapeOf(kind);
        int[] values = Work.Ramp((int)shape.Length, 1);
        Texture<int> input = Gpu.CreateTexture(values, shape, Writable), output = Gpu.CreateTexture<int>(shape, Writable), negated = Gpu.CreateTexture<int>(shape, Writable);
        module.BindTexture("input", input);
        module.BindTexture("global", input.AsSurface());
        module.BindTexture("output", output.AsSurface());
        module.GetKernel("combine").Launch(new LaunchShape(shape.Depth, new Dim3(shape.Width, shape.Height)), negated.AsSurface());
        Assert.Equal(values.Select(value => 111 * value), output.ToArray());
        Assert.Equal(values.Select(value => -111 * value), negated.ToArray());
    }

    [Fact]
    public void OutsideASurfaceAnAccessIsClampedOrDropped()
    {
        CudaModule module = Gpu.Compile("""
            surface<void, 2> image;
            __global__ void outside(int* output) {
                output[0] = surf2Dread<int>(image, 40, -1, cudaBoundaryModeClamp);
                output[1] = surf2Dread<int>(image, 40, 0, cudaBoundaryModeZero);
                surf2Dwrite(7, image, -4, 9, cudaBoundaryModeClamp);
                surf2Dwrite(8, image, 4, 2, cudaBoundaryModeZero);
            }
            """);
        Texture<int> image = Gpu.CreateTexture([1, 2, 3, 4], TextureShape.Of2D(2, 2), Writable);
        DeviceBuffer<int> output = Gpu.Upload([-1, -1]);
        module.BindTexture("image", image);
        module.GetKernel("outside").Launch(new LaunchShape(1, 1), output);
        Assert.Equal([2, 0], output.ToArray());
        Assert.Equal([1, 2, 7, 4], image.ToArray());
    }

    [Fact]
    public void AKernelBuildsEachMipmapLevelFromTheLast()
    {
        CudaModule module = Gpu.Compile("""
            surface<void, 2> next;
            __global__ void halve(cudaSurfaceObject_t last) {
                int x = threadIdx.x, y = threadIdx.y, sum = 0;
                for (int i = 0; i < 4; i++) sum += surf2Dread<int>(last, 4 * (2 * x + i % 2), 2 * y + i / 2);
                surf2Dwrite(sum, next, 4 * x, y);
            }
            """);
        Texture<int> texture = Gpu.CreateTexture<int>(TextureShape.Of2D(4, 4).WithMipmaps(), Writable);
        texture.Slice(texture.Shape.Level(0)).CopyFrom(Work.Ramp(16));
        for (int level = 1; level < 3; level++)
        {
            module.BindTexture("next", texture.AsSurface(level));
            module.GetKernel("halve").Launch(new LaunchShape(1, new Dim3(4 >> level, 4 >> level)), texture.AsSurface(level - 1));
        }

        Assert.Equal([.. Work.Ramp(16), 10, 18, 42, 50, 120], texture.ToArray());
    }

    [Fact]
    public void ObjectsInAStructReachTheirTextures()
    {
        CudaModule module = Gpu.Compile("""
            struct Job { cudaTextureObject_t from; cudaSurfaceObject_t to; };
            __global__ void reverse(Job job) { surf1Dwrite(tex1D<int>(job.from, 2 - threadIdx.x), job.to, 4 * threadIdx.x); }
            """);
        Texture<int> from = Gpu.CreateTexture([1, 2, 3], TextureShape.Of1D(3)), to = Gpu.CreateTexture<int>(TextureShape.Of1D(3), Writable);
        var job = new Job(from.TextureObject, to.AsSurface().SurfaceObject);
        module.GetKernel("reverse").Launch(new LaunchShape(1, 3), KernelArg.Of(job), KernelArg.Uses(from), KernelArg.Uses(to));
        Assert.Equal([3, 2, 1], to.ToArray());
    }

    private readonly struct Job(ulong from, ulong to)
    {
        public ulong From { get; } = from;

        public ulong To { get; } = to;
    }
}
