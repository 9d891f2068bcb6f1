using System.Numerics;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>Fourier transforms on one stream, through cuFFT. Any thread may call it.</summary>
/// <remarks>
/// Neither direction scales: a forward and an inverse transform multiply a signal by its number of points. Each buffer or slice
/// must have exactly the elements that the shape needs. The input is left as it is, unless it is also the output.
/// </remarks>
public sealed unsafe class Fft
{
    private readonly CudaInstance instance;
    private readonly CudaStream? stream;

    internal Fft(CudaInstance instance, CudaStream? stream) => (this.instance, this.stream) = (instance, stream);

    /// <summary>Enqueues the transform whose exponent is negative. The output may be the input.</summary>
    public void Forward(DeviceBuffer<ComplexF> input, DeviceBuffer<ComplexF> output, FftShape shape) => Run(input, output, shape, 0);

    /// <inheritdoc cref="Forward(DeviceBuffer{ComplexF}, DeviceBuffer{ComplexF}, FftShape)"/>
    public void Forward(DeviceBuffer<Complex> input, DeviceBuffer<Complex> output, FftShape shape) => Run(input, output, shape, 0);

    /// <summary>Enqueues the transform of real signals. Each row of the output has the first <c>Width / 2 + 1</c> frequencies.</summary>
    public void Forward(DeviceBuffer<float> input, DeviceBuffer<ComplexF> output, FftShape shape) => Run(input, output, shape, 0);

    /// <inheritdoc cref="Forward(DeviceBuffer{float}, DeviceBuffer{ComplexF}, FftShape)"/>
    public void Forward(DeviceBuffer<double> input, DeviceBuffer<Complex> output, FftShape shape) => Run(input, output, shape, 0);

    /// <summary>Enqueues the transform whose exponent is positive. The output may be the input.</summary>
    public void Inverse(DeviceBuffer<ComplexF> input, DeviceBuffer<ComplexF> output, FftShape shape) => Run(input, output, shape, NativeMethods.MOORING_FFT_INVERSE);

    /// <inheritdoc cref="Inverse(DeviceBuffer{ComplexF}, DeviceBuffer{ComplexF}, FftShape)"/>
    public void Inverse(DeviceBuffer<Complex> input, DeviceBuffer<Complex> output, FftShape shape) => Run(input, output, shape, NativeMethods.MOORING_FFT_INVERSE);

    /// <summary>Enqueues the transform back to real signals. Its result is defined only if the input is a real signal's spectrum.</summary>
    public void Inverse(DeviceBuffer<ComplexF> input, DeviceBuffer<float> output, FftShape shape) => Run(input, output, shape, NativeMethods.MOORING_FFT_INVERSE);

    /// <inheritdoc cref="Inverse(DeviceBuffer{ComplexF}, DeviceBuffer{float}, FftShape)"/>
    public void Inverse(DeviceBuffer<Complex> input, DeviceBuffer<double> output, FftShape shape) => Run(input, output, shape, NativeMethods.MOORING_FFT_INVERSE);

    private void Run<TInput, TOutput>(DeviceBuffer<TInput> input, DeviceBuffer<TOutput> output, FftShape shape, uint flags)
        where TInput : unmanaged
        where TOutput : unmanaged
    {
        var call = new MooringFftCall
        {
            size = (uint)sizeof(MooringFftCall),
            flags = flags,
            width = (ulong)shape.Width,
            height = (ulong)shape.Height,
            depth = (ulong)shape.Depth,
            count = (ulong)shape.BatchCount,
            input = Require.NotNull(input).Id,
            input_offset = (ulong)input.Offset,
            input_length = (ulong)input.Length,
            output = Require.NotNull(output).Id,
            output_offset = (ulong)output.Offset,
            output_length = (ulong)output.Length,
        };
        instance.NoteRecordable(stream, "An FFT");
        MooringWait wait = default;
        MooringStatus outcome = NativeMethods.mooring_fft(instance.Handle, &call, stream?.Handle, &wait);
        if (outcome is MooringStatus.Pending or MooringStatus.OutOfMemory)
        {
            Persist(&call, wait);
        }
        else
        {
            instance.Check(outcome);
        }

        GC.KeepAlive(input);
        GC.KeepAlive(output);
    }

    // Apart from Run, which would otherwise allocate the closure on every call.
    private void Persist(MooringFftCall* call, MooringWait begun) =>
        instance.CallAllocating(wait => NativeMethods.mooring_fft(instance.Handle, call, stream?.Handle, wait), begun);
}
