namespace Mooring.Cuda.Algorithms;

public static partial class DeviceAlgorithms
{
    // What a thread of convert.cu takes.
    private const int ConvertItems = 8;

    // Adding +0 would lose the sign of a zero.
    private const double NoOffset = -0.0;

    /// <summary>
    /// Enqueues a conversion to the nearest values of another type, with ties to even. An integer destination saturates, and gets
    /// 0 for NaN. The destination may be the values' own bytes, if the types have one size.
    /// </summary>
    public static void ConvertTo<T, TOther>(this DeviceBuffer<T> values, DeviceBuffer<TOther> destination, CudaStream? stream = null)
        where T : unmanaged
        where TOther : unmanaged => Convert(values, destination, null, stream);

    /// <summary>Enqueues a conversion of <c>value * scale</c>, which is computed in double precision.</summary>
    public static void ConvertTo<T, TOther>(this DeviceBuffer<T> values, DeviceBuffer<TOther> destination, double scale, CudaStream? stream = null)
        where T : unmanaged
        where TOther : unmanaged => Convert(values, destination, (scale, NoOffset), stream);

    /// <summary>Enqueues a conversion of <c>value * scale + offset</c>, which is computed in double precision.</summary>
    public static void ConvertTo<T, TOther>(this DeviceBuffer<T> values, DeviceBuffer<TOther> destination, double scale, double offset, CudaStream? stream = null)
        where T : unmanaged
        where TOther : unmanaged => Convert(values, destination, (scale, offset), stream);

    private static void Convert<T, TOther>(DeviceBuffer<T> values, DeviceBuffer<TOther> destination, (double Scale, double Offset)? line, CudaStream? stream)
        where T : unmanaged
        where TOther : unmanaged
    {
        Number from = Number.Of<T>(nameof(values)), to = Number.Of<TOther>(nameof(destination));
        Operand input = Operand.Read(values);
        Operand.Written(destination).OfLength(input.Length).SameAsOrApartFrom(input);

        bool isWide = line is null && from is { IsInteger: true, Bytes: 8 } && to is { IsInteger: true, Bytes: 8 };
        Kernel convert = Kernels.Convert.Get(input.Instance, isWide ? "convert_wide" : "convert");
        LaunchShape shape = convert.Blocks(convert.Tiles(input.Length, ConvertItems));
        if (isWide)
        {
            convert.Launch(stream, shape, values, from, destination, to, input.Length);
        }
        else
        {
            convert.Launch(stream, shape, values, from, destination, to, input.Length, line?.Scale ?? 1, line?.Offset ?? NoOffset);
        }
    }
}
