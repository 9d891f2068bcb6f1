// Mooring's C ABI through hand-written DllImports, without the managed library. bindings/mooring.h has the declarations.

using System.Runtime.InteropServices;

const uint DefaultDevice = 65535, Emulator = 65536, BufferArgument = 2;
const int Count = 256;
const string Source = """
    __constant__ float gain;
    __global__ void scale(float* values) { values[threadIdx.x] *= gain; }
    """;

var single = new Element(Scalar: 12, Lanes: 1, Size: sizeof(float));
float[] values = [.. Enumerable.Range(0, Count).Select(i => (float)i)], scaled = new float[Count];

Check(mooring_device_count(out uint gpus));
bool emulate = gpus == 0 && Environment.GetEnvironmentVariable("MOORING_DEVICE") is null;
Check(mooring_instance_open(emulate ? Emulator : DefaultDevice, 0, out ulong gpu));
try
{
    Check(mooring_module_compile(gpu, "scale.cu", Source, (ulong)Source.Length, 0, out ulong module, 0));
    Check(mooring_variable_write(module, "gain", single, 0, [2.5f], 1, 0, 0));
    Check(mooring_buffer_allocate(gpu, single, Count, 0, 0, out ulong buffer, 0));
    Check(mooring_buffer_write(buffer, 0, values, Count * sizeof(float), 0, 0));
    Check(mooring_kernel_get(module, "scale", out ulong kernel));
    Check(mooring_kernel_launch(kernel, new Shape(1, 1, 1, Count, 1, 1, 0), [new Argument(buffer, 0, default, BufferArgument)], 1, 0, 0));
    Check(mooring_buffer_read(buffer, 0, scaled, Count * sizeof(float), 0, 0));
}
finally
{
    // This releases the module and the buffer too.
    Check(mooring_release(gpu));
}

bool right = scaled.SequenceEqual(values.Select(value => 2.5f * value));
Console.WriteLine(right ? "The scaled values match the CPU's." : "The values are wrong.");
return right ? 0 : 1;

static void Check(int status)
{
    if (status != 0)
    {
        _ = mooring_last_error(out nint message);
        throw new InvalidOperationException(Marshal.PtrToStringUTF8(message));
    }
}

[DllImport("mooring")] static extern int mooring_last_error(out nint message);
[DllImport("mooring")] static extern int mooring_release(ulong id);
[DllImport("mooring")] static extern int mooring_device_count(out uint count);
[DllImport("mooring")] static extern int mooring_instance_open(uint device, nint options, out ulong instance);
[DllImport("mooring")] static extern int mooring_module_compile(ulong instance, string name, string source, ulong bytes, nint options, out ulong module, nint wait);
[DllImport("mooring")] static extern int mooring_variable_write(ulong module, string name, Element element, ulong first, float[] host, ulong count, ulong stream, nint wait);
[DllImport("mooring")] static extern int mooring_buffer_allocate(ulong instance, Element element, ulong length, uint flags, ulong stream, out ulong buffer, nint wait);
[DllImport("mooring")] static extern int mooring_buffer_write(ulong buffer, ulong offset, float[] host, ulong bytes, ulong stream, nint wait);
[DllImport("mooring")] static extern int mooring_buffer_read(ulong buffer, ulong offset, [Out] float[] host, ulong bytes, ulong stream, nint wait);
[DllImport("mooring")] static extern int mooring_kernel_get(ulong module, string name, out ulong kernel);
[DllImport("mooring")] static extern int mooring_kernel_launch(ulong kernel, in Shape shape, Argument[] arguments, uint count, ulong stream, nint wait);

internal readonly record struct Element(ushort Scalar, ushort Lanes, uint Size);

internal readonly record struct Shape(ulong GridX, ulong GridY, ulong GridZ, uint BlockX, uint BlockY, uint BlockZ, uint SharedBytes);

internal readonly record struct Argument(ulong Value, ulong Offset, Element Element, uint Kind);
