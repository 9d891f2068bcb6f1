using Mooring.Cuda;
using UnityEditor;
using UnityEngine;
using UnityEngine.Rendering;

/// <summary>Shows a slice of the kept volume in a RenderTexture. With Direct3D 11, the pixels never leave the GPU.</summary>
public static class SlicePicture
{
    private const int Size = KeptVolume.Size;

    private const string Source = @"
        __global__ void shade(uchar4* pixels, const float* slice, int count) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < count) pixels[i] = make_uchar4((int)slice[i] % 32 * 8, (int)slice[i] / 32 % 32 * 8, 128, 255);
        }";

    [MenuItem("Tools/Mooring/Show a slice")]
    public static void Show()
    {
        using CudaInstance gpu = CudaInstance.Open();
        DeviceBuffer<UChar4> pixels = gpu.Allocate<UChar4>(Size * Size);
        gpu.Compile(Source).GetKernel("shade").Launch(LaunchShape.Cover(Size * Size), pixels, KeptVolume.Slice(gpu, out _), Size * Size);

        // A RenderTexture may have a typeless format, which is not among CUDA's. So a plain texture takes the pixels first.
        var shared = new Texture2D(Size, Size, TextureFormat.RGBA32, mipChain: false, linear: true);
        shared.Apply();
        if (SystemInfo.graphicsDeviceType == GraphicsDeviceType.Direct3D11)
        {
            // GetNativeTexturePtr waits for Unity's render thread, which must not use Direct3D while Mooring does.
            using GraphicsTexture<UChar4> registered = gpu.RegisterDirect3D11Texture<UChar4>(shared.GetNativeTexturePtr());
            using Texture<UChar4> view = registered.Map();
            view.CopyFrom(pixels);

            // Disposing the two unmaps and unregisters at once, so Mooring has finished with Direct3D when this block ends.
        }
        else
        {
            shared.SetPixelData(pixels.ToArray(), 0);
            shared.Apply();
        }

        var picture = new RenderTexture(Size, Size, 0) { name = "Slice of the kept volume" };
        Graphics.Blit(shared, picture);
        Object.DestroyImmediate(shared);
        Selection.activeObject = picture;
    }
}
