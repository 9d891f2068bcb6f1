using System.Numerics;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>Linear algebra on one stream, through cuBLAS. Any thread may call it.</summary>
/// <remarks>
/// Elements are <see cref="float"/>, <see cref="double"/>, <see cref="ComplexF"/> or <see cref="Complex"/>. Any real number
/// converts to alpha and beta, which are rounded to the routine's precision. A routine only enqueues its work, unless it
/// says that it waits. Shapes that do not match, and an output that overlaps an input, throw <see cref="ArgumentException"/>.
/// </remarks>
public sealed unsafe partial class Blas
{
    private readonly CudaInstance instance;
    private readonly CudaStream? stream;
    private readonly uint precision;

    internal Blas(CudaInstance instance, CudaStream? stream, uint precision = 0) =>
        (this.instance, this.stream, this.precision) = (instance, stream, precision);

    /// <summary>
    /// The same routines on the same stream, but Gemm may round <see cref="float"/> and <see cref="ComplexF"/> inputs to
    /// 10 bits of fraction to use tensor cores. This object stays as it is.
    /// </summary>
    public Blas WithTf32() => new(instance, stream, NativeMethods.MOORING_BLAS_TF32);

    internal static uint Flags(MatrixTriangle triangle, MatrixSide side = MatrixSide.Left)
    {
        uint fill = triangle switch
        {
            MatrixTriangle.Lower => 0,
            MatrixTriangle.Upper => NativeMethods.MOORING_BLAS_UPPER,
            MatrixTriangle.UnitLower => NativeMethods.MOORING_BLAS_UNIT_DIAGONAL,
            MatrixTriangle.UnitUpper => NativeMethods.MOORING_BLAS_UNIT_DIAGONAL | NativeMethods.MOORING_BLAS_UPPER,
            _ => throw Require.OutOfRange(nameof(triangle), $"a {nameof(MatrixTriangle)}", triangle),
        };
        return side switch
        {
            MatrixSide.Left => fill,
            MatrixSide.Right => fill | NativeMethods.MOORING_BLAS_RIGHT,
            _ => throw Require.OutOfRange(nameof(side), $"a {nameof(MatrixSide)}", side),
        };
    }

    private void Run<TInput, TOutput>(
        MooringBlasRoutine routine, in DeviceMatrix<TInput> a, in DeviceMatrix<TInput> b, in DeviceMatrix<TOutput> c,
        Complex alpha = default, Complex beta = default, uint flags = 0, in DeviceMatrix<int> status = default)
        where TInput : unmanaged
        where TOutput : unmanaged
    {
        MooringBlasCall call = default;
        (call.size, call.routine, call.flags) = ((uint)sizeof(MooringBlasCall), (uint)routine, flags);
        (call.alpha, call.alpha_imaginary, call.beta, call.beta_imaginary) = (alpha.Real, alpha.Imaginary, beta.Real, beta.Imaginary);
        a.Describe(ref call.a);
        b.Describe(ref call.b);
        c.Describe(ref call.c);
        if (status.Buffer is not null)
        {
            status.Describe(ref call.status);
        }

        instance.NoteRecordable(stream, "A BLAS call");
        MooringWait wait = default;
        MooringStatus outcome = NativeMethods.mooring_blas(instance.Handle, &call, stream?.Handle, &wait);
        if (outcome is MooringStatus.Pending or MooringStatus.OutOfMemory)
        {
            Persist(&call, wait);
        }
        else
        {
            instance.Check(outcome);
        }

        GC.KeepAlive(a.Buffer);
        GC.KeepAlive(b.Buffer);
        GC.KeepAlive(c.Buffer);
        GC.KeepAlive(status.Buffer);
    }

    // Apart from Run, which would otherwise allocate the closure on every call.
    private void Persist(MooringBlasCall* call, MooringWait begun) =>
        instance.CallAllocating(wait => NativeMethods.mooring_blas(instance.Handle, call, stream?.Handle, wait), begun);

    // Has `enqueue` write to device memory, and downloads that as any other copy is, so that the wait can be interrupted.
    private T[] Fetch<T>(long length, Action<DeviceVector<T>> enqueue)
        where T : unmanaged
    {
        using DeviceBuffer<T> result = instance.AllocateUninitialized<T>(length, stream);
        enqueue(result.AsVector());
        return result.ToArray(stream);
    }
}
