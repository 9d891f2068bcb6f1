using System.Numerics;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

// Level 1.
public sealed partial class Blas
{
    /// <summary>Computes <c>y = alpha·x + y</c>.</summary>
    public void Axpy<T>(Complex alpha, DeviceVector<T> x, DeviceVector<T> y)
        where T : unmanaged => Run(MooringBlasRoutine.Axpy, x.Column, default, y.Column, alpha);

    /// <summary>Computes <c>x = alpha·x</c>.</summary>
    public void Scal<T>(Complex alpha, DeviceVector<T> x)
        where T : unmanaged => Run<T, T>(MooringBlasRoutine.Scal, default, default, x.Column, alpha);

    /// <summary>Copies <paramref name="x"/> to <paramref name="y"/>.</summary>
    public void Copy<T>(DeviceVector<T> x, DeviceVector<T> y)
        where T : unmanaged => Run(MooringBlasRoutine.Copy, x.Column, default, y.Column);

    /// <summary>Exchanges the elements of two vectors.</summary>
    public void Swap<T>(DeviceVector<T> x, DeviceVector<T> y)
        where T : unmanaged => Run(MooringBlasRoutine.Swap, x.Column, default, y.Column);

    /// <summary>Waits for the sum of <c>x[i]·y[i]</c>.</summary>
    public T Dot<T>(DeviceVector<T> x, DeviceVector<T> y)
        where T : unmanaged => Fetch<T>(1, result => Dot(x, y, result))[0];

    /// <summary>Writes the sum of <c>x[i]·y[i]</c> to a vector of one element, without waiting.</summary>
    public void Dot<T>(DeviceVector<T> x, DeviceVector<T> y, DeviceVector<T> result)
        where T : unmanaged => Run(MooringBlasRoutine.Dot, x.Column, y.Column, result.Column);

    /// <summary>Waits for the sum of <c>conj(x[i])·y[i]</c>.</summary>
    public T Dotc<T>(DeviceVector<T> x, DeviceVector<T> y)
        where T : unmanaged => Fetch<T>(1, result => Dotc(x, y, result))[0];

    /// <summary>Writes the sum of <c>conj(x[i])·y[i]</c> to a vector of one element, without waiting.</summary>
    public void Dotc<T>(DeviceVector<T> x, DeviceVector<T> y, DeviceVector<T> result)
        where T : unmanaged => Run(MooringBlasRoutine.Dotc, x.Column, y.Column, result.Column);

    /// <summary>Waits for the Euclidean length.</summary>
    public double Nrm2<T>(DeviceVector<T> x)
        where T : unmanaged => FetchReal(MooringBlasRoutine.Nrm2, x);

    /// <summary>Writes the Euclidean length to a real vector of one element, without waiting.</summary>
    public void Nrm2<T, TReal>(DeviceVector<T> x, DeviceVector<TReal> result)
        where T : unmanaged
        where TReal : unmanaged => Reduce(MooringBlasRoutine.Nrm2, x, result);

    /// <summary>Waits for the sum of the magnitudes of all real and imaginary parts.</summary>
    public double Asum<T>(DeviceVector<T> x)
        where T : unmanaged => FetchReal(MooringBlasRoutine.Asum, x);

    /// <summary>Writes the sum of the magnitudes of all real and imaginary parts to a real vector of one element, without waiting.</summary>
    public void Asum<T, TReal>(DeviceVector<T> x, DeviceVector<TReal> result)
        where T : unmanaged
        where TReal : unmanaged => Reduce(MooringBlasRoutine.Asum, x, result);

    /// <summary>Waits for the index, from zero, of the first element with the largest <c>|re| + |im|</c>. It is -1 for an empty vector.</summary>
    public long Iamax<T>(DeviceVector<T> x)
        where T : unmanaged => Fetch<long>(1, result => Iamax(x, result))[0];

    /// <summary>Writes the index that <see cref="Iamax{T}(DeviceVector{T})"/> gives to a vector of one element, without waiting.</summary>
    public void Iamax<T>(DeviceVector<T> x, DeviceVector<long> result)
        where T : unmanaged => Reduce(MooringBlasRoutine.Iamax, x, result);

    private void Reduce<T, TResult>(MooringBlasRoutine routine, in DeviceVector<T> x, in DeviceVector<TResult> result)
        where T : unmanaged
        where TResult : unmanaged => Run(routine, x.Column, default, result.Column);

    private double FetchReal<T>(MooringBlasRoutine routine, DeviceVector<T> x)
        where T : unmanaged => Element<T>.Value.scalar == Element<double>.Value.scalar
            ? Fetch<double>(1, result => Reduce(routine, x, result))[0]
            : Fetch<float>(1, result => Reduce(routine, x, result))[0];
}
