using Mooring.Cuda;

using CudaInstance gpu = CudaInstance.Open();
using CudaModule module = gpu.Compile("""
    texture<float, 2> source;
    __constant__ float gain;

    __global__ void brighten(float* output, int width, int height) {
        int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
        if (x < width && y < height) output[y * width + x] = gain * tex2D(source, x + 0.5f, y + 0.5f);
    }
    """);
using Texture<float> image = gpu.CreateTexture<float>([1, 2, 3, 4, 5, 6], TextureShape.Of2D(3, 2));
using DeviceBuffer<float> bright = gpu.Allocate<float>(6);
using DeviceBuffer<float> ones = gpu.Upload<float>([1, 1, 1]);
using DeviceBuffer<float> sums = gpu.Allocate<float>(2);

module.SetConstant("gain", 10f);
module.BindTexture("source", image);
module.GetKernel("brighten").Launch(LaunchShape.Cover(3, 2), bright, 3, 2);
gpu.Blas.Gemm(bright.AsMatrix(2, 3), ones.AsMatrix(3, 1), sums.AsMatrix(2, 1));

float[] result = await sums.ToArrayAsync();
Console.WriteLine($"Row sums: {string.Join(", ", result)}");
return result is [60, 150] ? 0 : 1;
