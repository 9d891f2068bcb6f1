// Unity's textures, as objects of the graphics API that the emulator plays.
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace UnityEngine.Rendering
{
    public enum GraphicsDeviceType
    {
        Direct3D11,
        Vulkan,
    }
}

namespace UnityEngine
{
    public enum TextureFormat
    {
        RGBA32,
    }

    public static class SystemInfo
    {
        public static Rendering.GraphicsDeviceType graphicsDeviceType =>
            (bool)AppDomain.CurrentDomain.GetData("direct3D") ? Rendering.GraphicsDeviceType.Direct3D11 : Rendering.GraphicsDeviceType.Vulkan;
    }

    public static class Graphics
    {
        public static void Blit(Texture2D source, RenderTexture destination) => Marshal.Copy(source.Address, destination.Pixels, 0, destination.Pixels.Length);
    }

    public class Object
    {
        public string name { get; set; } = "";

        public static void DestroyImmediate(Object unwanted)
        {
        }
    }

    public sealed class RenderTexture : Object
    {
        public RenderTexture(int width, int height, int depth) => Pixels = new byte[4 * width * height];

        internal byte[] Pixels { get; }
    }

    public sealed class Texture2D : Object
    {
        private readonly long number;

        public Texture2D(int width, int height, TextureFormat format, bool mipChain, bool linear) => number = Ask($"texture rgba8 {width} {height} 0 0");

        internal IntPtr Address => new(Ask($"access {number}"));

        public IntPtr GetNativeTexturePtr() => new(number);

        public unsafe void SetPixelData<T>(T[] data, int mipLevel)
            where T : unmanaged
        {
            fixed (T* start = data)
            {
                Buffer.MemoryCopy(start, (void*)Address, data.Length * sizeof(T), data.Length * sizeof(T));
            }
        }

        public void Apply()
        {
        }

        private static long Ask(string command)
        {
            byte[] answer = new byte[256];
            mooring_testing_command(0, Encoding.ASCII.GetBytes($"graphics {command}\0"), answer, (ulong)answer.Length);
            return long.Parse(Encoding.ASCII.GetString(answer).TrimEnd('\0'));
        }

        [DllImport("mooring")]
        private static extern int mooring_testing_command(uint ordinal, byte[] command, [Out] byte[] answer, ulong capacity);
    }
}

namespace UnityEditor
{
    public static class Selection
    {
        public static UnityEngine.Object activeObject
        {
            set => AppDomain.CurrentDomain.SetData("shown", ((UnityEngine.RenderTexture)value).Pixels);
        }
    }
}
