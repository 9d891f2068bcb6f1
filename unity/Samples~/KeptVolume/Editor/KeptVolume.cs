using Mooring.Cuda;
using Unity.Collections;
using Unity.Collections.LowLevel.Unsafe;
using UnityEditor;
using UnityEngine;

/// <summary>Samples a volume after every script reload, and uploads it only the first time.</summary>
public static class KeptVolume
{
    internal const int Size = 32;

    private const string Source = @"
        texture<float, 3> volume;

        __global__ void slice(float* output, int size, float depth) {
            int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
            if (x < size && y < size) output[y * size + x] = tex3D(volume, x + 0.5f, y + 0.5f, depth);
        }";

    [InitializeOnLoadMethod]
    [MenuItem("Tools/Mooring/Sample the kept volume")]
    public static unsafe void Sample()
    {
        using CudaInstance gpu = CudaInstance.Open();
        DeviceBuffer<float> output = Slice(gpu, out bool uploaded);
        using var slice = new NativeArray<float>(Size * Size, Allocator.Temp);
        output.CopyTo((float*)slice.GetUnsafePtr(), slice.Length);
        Debug.Log($"The volume was {(uploaded ? "uploaded" : "already on the GPU")}. Its voxel (3, 0, 10) is {slice[3]}.");
    }

    internal static DeviceBuffer<float> Slice(CudaInstance gpu, out bool uploaded)
    {
        bool isNew = false;
        Texture<float> volume = gpu.GetOrKeep("kept-volume", "1", () =>
        {
            isNew = true;
            return Upload(gpu);
        });
        uploaded = isNew;

        CudaModule module = gpu.Compile(Source);
        module.BindTexture("volume", volume);
        DeviceBuffer<float> output = gpu.Allocate<float>(Size * Size);
        module.GetKernel("slice").Launch(LaunchShape.Cover(Size, Size), output, Size, 10.5f);
        return output;
    }

    private static unsafe Texture<float> Upload(CudaInstance gpu)
    {
        using var voxels = new NativeArray<float>(Size * Size * Size, Allocator.Temp);
        var values = (float*)voxels.GetUnsafePtr();
        for (int i = 0; i < voxels.Length; i++)
        {
            values[i] = i;
        }

        return gpu.CreateTexture(values, voxels.Length, TextureShape.Of3D(Size, Size, Size));
    }
}
