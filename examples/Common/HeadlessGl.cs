using System.Runtime.InteropServices;

namespace Mooring.Examples;

/// <summary>An OpenGL context with no window, through EGL on Linux, and as much of OpenGL 4.5 as fills and reads its objects.</summary>
internal sealed unsafe class HeadlessGl : IDisposable
{
    public const uint Texture2D = 0x0DE1, Rgba8 = 0x8058;

    private const string Egl = "libEGL.so.1", Gl = "libOpenGL.so.0";
    private const uint Texture3D = 0x806F, Texture2DArray = 0x8C1A, Rgba = 0x1908, UnsignedByte = 0x1401, DynamicDraw = 0x88E8;
    private const uint PlatformDevice = 0x313F, CudaDevice = 0x323A, OpenGlApi = 0x30A2;

    private readonly IntPtr display, context;

    /// <summary>Creates a context on the GPU with this CUDA ordinal, and makes it current.</summary>
    /// <exception cref="PlatformNotSupportedException">There is no EGL, or it does not list that GPU.</exception>
    public HeadlessGl(int ordinal)
    {
        try
        {
            display = eglGetPlatformDisplay(PlatformDevice, Find(ordinal), null);
        }
        catch (DllNotFoundException missing)
        {
            throw new PlatformNotSupportedException($"OpenGL without a window needs {Egl}", missing);
        }

        Check(eglInitialize(display, null, null) && eglBindAPI(OpenGlApi));
        context = eglCreateContext(display, IntPtr.Zero, IntPtr.Zero, null);
        Check(context != IntPtr.Zero);
        MakeCurrent();
    }

    private delegate bool QueryDevices(int room, IntPtr* devices, out int count);

    private delegate bool QueryAttribute(IntPtr device, uint attribute, out long value);

    /// <summary>A texture of one level. Only a volume and an array have a depth.</summary>
    public static uint CreateTexture(uint target, uint format, int width, int height, int depth)
    {
        glCreateTextures(target, 1, out uint name);
        if (target is Texture3D or Texture2DArray)
        {
            glTextureStorage3D(name, 1, format, width, height, depth);
        }
        else
        {
            glTextureStorage2D(name, 1, format, width, height);
        }

        CheckGl();
        return name;
    }

    /// <summary>Fills an RGBA8 texture. Red is a texel's lowest byte.</summary>
    public static void WriteTexture(uint name, int width, int height, int[] texels)
    {
        if (texels.Length == width * height)
        {
            glTextureSubImage2D(name, 0, 0, 0, width, height, Rgba, UnsignedByte, texels);
        }
        else
        {
            glTextureSubImage3D(name, 0, 0, 0, 0, width, height, texels.Length / width / height, Rgba, UnsignedByte, texels);
        }

        CheckGl();
    }

    public static int[] ReadTexture(uint name, int length)
    {
        int[] texels = new int[length];
        glGetTextureImage(name, 0, Rgba, UnsignedByte, 4 * length, texels);
        CheckGl();
        return texels;
    }

    public static uint CreateBuffer(int length)
    {
        glCreateBuffers(1, out uint name);
        glNamedBufferData(name, 4L * length, null, DynamicDraw);
        CheckGl();
        return name;
    }

    public static void WriteBuffer(uint name, int[] values)
    {
        glNamedBufferSubData(name, 0, 4L * values.Length, values);
        CheckGl();
    }

    public static int[] ReadBuffer(uint name, int length)
    {
        int[] values = new int[length];
        glGetNamedBufferSubData(name, 0, 4L * length, values);
        CheckGl();
        return values;
    }

    public static void DeleteTexture(uint name) => glDeleteTextures(1, ref name);

    public static void Finish() => glFinish();

    public void MakeCurrent() => Check(eglBindAPI(OpenGlApi) && eglMakeCurrent(display, IntPtr.Zero, IntPtr.Zero, context));

    /// <summary>Leaves this thread with no context.</summary>
    public void Leave() => Check(eglMakeCurrent(display, IntPtr.Zero, IntPtr.Zero, IntPtr.Zero));

    public void Dispose()
    {
        Leave();
        Check(eglDestroyContext(display, context));
    }

    private static IntPtr Find(int ordinal)
    {
        IntPtr list = eglGetProcAddress("eglQueryDevicesEXT"), ask = eglGetProcAddress("eglQueryDeviceAttribEXT");
        IntPtr* devices = stackalloc IntPtr[32];
        if (list != IntPtr.Zero && ask != IntPtr.Zero && Marshal.GetDelegateForFunctionPointer<QueryDevices>(list)(32, devices, out int count))
        {
            for (int i = 0; i < count; i++)
            {
                if (Marshal.GetDelegateForFunctionPointer<QueryAttribute>(ask)(devices[i], CudaDevice, out long number) && (int)number == ordinal)
                {
                    return devices[i];
                }
            }
        }

        throw new PlatformNotSupportedException($"EGL does not list GPU {ordinal}");
    }

    private static void Check(bool succeeded)
    {
        if (!succeeded)
        {
            throw new InvalidOperationException($"EGL failed with error 0x{eglGetError():X}.");
        }
    }

    private static void CheckGl()
    {
        if (glGetError() is not 0 and uint error)
        {
            throw new InvalidOperationException($"OpenGL failed with error 0x{error:X}.");
        }
    }

    [DllImport(Egl, BestFitMapping = false)] private static extern IntPtr eglGetProcAddress([MarshalAs(UnmanagedType.LPStr)] string name);
    [DllImport(Egl)] private static extern IntPtr eglGetPlatformDisplay(uint platform, IntPtr device, IntPtr* attributes);
    [DllImport(Egl)] private static extern bool eglInitialize(IntPtr display, int* major, int* minor);
    [DllImport(Egl)] private static extern bool eglBindAPI(uint api);
    [DllImport(Egl)] private static extern IntPtr eglCreateContext(IntPtr display, IntPtr config, IntPtr share, int* attributes);
    [DllImport(Egl)] private static extern bool eglMakeCurrent(IntPtr display, IntPtr draw, IntPtr read, IntPtr context);
    [DllImport(Egl)] private static extern bool eglDestroyContext(IntPtr display, IntPtr context);
    [DllImport(Egl)] private static extern int eglGetError();
    [DllImport(Gl)] private static extern uint glGetError();
    [DllImport(Gl)] private static extern void glFinish();
    [DllImport(Gl)] private static extern void glCreateTextures(uint target, int count, out uint name);
    [DllImport(Gl)] private static extern void glDeleteTextures(int count, ref uint name);
    [DllImport(Gl)] private static extern void glTextureStorage2D(uint name, int levels, uint format, int width, int height);
    [DllImport(Gl)] private static extern void glTextureStorage3D(uint name, int levels, uint format, int width, int height, int depth);
    [DllImport(Gl)] private static extern void glTextureSubImage2D(uint name, int level, int x, int y, int width, int height, uint format, uint type, int[] texels);
    [DllImport(Gl)] private static extern void glTextureSubImage3D(uint name, int level, int x, int y, int z, int width, int height, int depth, uint format, uint type, int[] texels);
    [DllImport(Gl)] private static extern void glGetTextureImage(uint name, int level, uint format, uint type, int bytes, [Out] int[] texels);
    [DllImport(Gl)] private static extern void glCreateBuffers(int count, out uint name);
    [DllImport(Gl)] private static extern void glNamedBufferData(uint name, long bytes, void* data, uint usage);
    [DllImport(Gl)] private static extern void glNamedBufferSubData(uint name, long offset, long bytes, int[] data);
    [DllImport(Gl)] private static extern void glGetNamedBufferSubData(uint name, long offset, long bytes, [Out] int[] data);
}
