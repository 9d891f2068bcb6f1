using System.Globalization;
using System.Runtime.InteropServices;

namespace Mooring.Cuda.Tests;

/// <summary>One object of the graphics API that the emulator's commands play.</summary>
public sealed class StandIn(string description, int length, int device = 0) : IDisposable
{
    public uint Name { get; } = (uint)Ask(device, description);

    // This waits for the work that came before the last unmap, and fails while the object is mapped.
    public IntPtr Address => new(Ask(device, $"access {Name}"));

    public static StandIn Buffer(int length, int device = 0) => new($"buffer {4 * length}", length, device);

    public static StandIn Texture(TextureShape shape, string format = "rgba8")
    {
        int flags = shape.Kind switch { TextureKind.Layered2D => 1, TextureKind.Cubemap => 4, _ => 0 };
        return new($"texture {format} {shape.Width} {shape.Height} {(shape.Kind == TextureKind.Texture2D ? 0 : shape.Depth)} {flags}", (int)shape.Length);
    }

    public IntPtr Export() => new(Ask(device, $"export {Name}"));

    public void Write(int[] values) => Marshal.Copy(values, 0, Address, values.Length);

    public int[] Read()
    {
        int[] values = new int[length];
        Marshal.Copy(Address, values, 0, length);
        return values;
    }

    public void Dispose() => new Emulator(device).Command($"graphics delete {Name}");

    private static long Ask(int device, string command) => long.Parse(new Emulator(device).Command($"graphics {command}"), CultureInfo.InvariantCulture);
}
