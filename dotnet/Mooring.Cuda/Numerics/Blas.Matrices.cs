using System.Numerics;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

// Levels 2 and 3, and linear systems.
public sealed partial class Blas
{
    /// <summary>Computes <c>y = a·x</c>.</summary>
    public void Gemv<T>(DeviceMatrix<T> a, DeviceVector<T> x, DeviceVector<T> y)
        where T : unmanaged => Gemv(Complex.One, a, x, Complex.Zero, y);

    /// <summary>Computes <c>y = alpha·a·x + beta·y</c>. As in BLAS, an empty <paramref name="x"/> leaves <paramref name="y"/> as it is.</summary>
    public void Gemv<T>(Complex alpha, DeviceMatrix<T> a, DeviceVector<T> x, Complex beta, DeviceVector<T> y)
        where T : unmanaged => Run(MooringBlasRoutine.Gemv, a, x.Column, y.Column, alpha, beta);

    /// <summary>Computes <c>a = alpha·x·yᵀ + a</c>. Nothing is conjugated.</summary>
    public void Ger<T>(Complex alpha, DeviceVector<T> x, DeviceVector<T> y, DeviceMatrix<T> a)
        where T : unmanaged => Run(MooringBlasRoutine.Ger, x.Column, y.Column, a, alpha);

    /// <summary>Computes <c>y = alpha·a·x + beta·y</c> for the symmetric matrix of which <paramref name="a"/> holds one triangle.</summary>
    public void Symv<T>(MatrixTriangle triangle, Complex alpha, DeviceMatrix<T> a, DeviceVector<T> x, Complex beta, DeviceVector<T> y)
        where T : unmanaged => Run(MooringBlasRoutine.Symv, a, x.Column, y.Column, alpha, beta, Flags(triangle));

    /// <summary>Replaces <paramref name="x"/> with <c>a⁻¹·x</c> for a triangular <paramref name="a"/>. A zero on the diagonal is not reported.</summary>
    public void Trsv<T>(MatrixTriangle triangle, DeviceMatrix<T> a, DeviceVector<T> x)
        where T : unmanaged => Run(MooringBlasRoutine.Trsv, a, default, x.Column, flags: Flags(triangle));

    /// <summary>Computes <c>c = a·b</c>.</summary>
    /// <inheritdoc cref="Gemm{TInput, TOutput}(Complex, DeviceMatrix{TInput}, DeviceMatrix{TInput}, Complex, DeviceMatrix{TOutput})"/>
    public void Gemm<TInput, TOutput>(DeviceMatrix<TInput> a, DeviceMatrix<TInput> b, DeviceMatrix<TOutput> c)
        where TInput : unmanaged
        where TOutput : unmanaged => Run(MooringBlasRoutine.Gemm, a, b, c, Complex.One, Complex.Zero, precision);

    /// <summary>Computes <c>c = alpha·a·b + beta·c</c>.</summary>
    /// <remarks>If <paramref name="c"/> is a batch, each input is a batch of the same size, or one matrix that all products share.</remarks>
    /// <typeparam name="TInput">A type that all routines take, or <see cref="Float16"/> or <see cref="BFloat16"/>, which are added up in <see cref="float"/>.</typeparam>
    /// <typeparam name="TOutput">The same type, or <see cref="float"/> for 16-bit inputs.</typeparam>
    public void Gemm<TInput, TOutput>(Complex alpha, DeviceMatrix<TInput> a, DeviceMatrix<TInput> b, Complex beta, DeviceMatrix<TOutput> c)
        where TInput : unmanaged
        where TOutput : unmanaged => Run(MooringBlasRoutine.Gemm, a, b, c, alpha, beta, precision);

    /// <summary>Computes <c>c = alpha·a·b + beta·c</c>, or <c>alpha·b·a + beta·c</c>, for the symmetric matrix of which <paramref name="a"/> holds one triangle.</summary>
    public void Symm<T>(MatrixSide side, MatrixTriangle triangle, Complex alpha, DeviceMatrix<T> a, DeviceMatrix<T> b, Complex beta, DeviceMatrix<T> c)
        where T : unmanaged => Run(MooringBlasRoutine.Symm, a, b, c, alpha, beta, Flags(triangle, side));

    /// <summary>Computes one triangle of <c>c = alpha·a·aᵀ + beta·c</c>, and leaves the other as it is.</summary>
    public void Syrk<T>(MatrixTriangle triangle, Complex alpha, DeviceMatrix<T> a, Complex beta, DeviceMatrix<T> c)
        where T : unmanaged => Run(MooringBlasRoutine.Syrk, a, default, c, alpha, beta, Flags(triangle));

    /// <summary>Replaces <paramref name="b"/> with <c>alpha·a⁻¹·b</c>, or <c>alpha·b·a⁻¹</c>, for a triangular <paramref name="a"/>. A zero on the diagonal is not reported.</summary>
    public void Trsm<T>(MatrixSide side, MatrixTriangle triangle, Complex alpha, DeviceMatrix<T> a, DeviceMatrix<T> b)
        where T : unmanaged => Run(MooringBlasRoutine.Trsm, a, default, b, alpha, flags: Flags(triangle, side));

    /// <summary>Computes <c>c = alpha·a + beta·b</c>, which also transposes and changes layouts. <paramref name="c"/> may be the very same view as an input.</summary>
    public void Geam<T>(Complex alpha, DeviceMatrix<T> a, Complex beta, DeviceMatrix<T> b, DeviceMatrix<T> c)
        where T : unmanaged => Run(MooringBlasRoutine.Geam, a, b, c, alpha, beta);

    /// <summary>Solves <c>a·x = b</c>, or a batch of such systems, and waits to learn whether any is singular.</summary>
    /// <remarks>The inputs are left as they are, unless <paramref name="x"/> is the very same view as <paramref name="b"/>.</remarks>
    /// <exception cref="CudaSingularMatrixException">A system is singular. The batch's other systems are solved.</exception>
    public void Solve<T>(DeviceMatrix<T> a, DeviceMatrix<T> b, DeviceMatrix<T> x)
        where T : unmanaged
    {
        int[] status = Fetch<int>(a.BatchCount, result => Solve(a, b, x, result));
        int first = Array.FindIndex(status, outcome => outcome != 0);
        if (first >= 0)
        {
            throw new CudaSingularMatrixException(status.Length == 1
                ? "Solve: a is singular."
                : $"Solve: matrix {first} of a is singular ({status.Count(outcome => outcome != 0)} of {status.Length} are).");
        }
    }

    /// <summary>Solves <c>a·x = b</c>, or a batch of such systems, without waiting.</summary>
    /// <param name="a">The square matrices.</param>
    /// <param name="b">The right-hand sides, one in each column.</param>
    /// <param name="x">Gets the solutions. It may be the very same view as <paramref name="b"/>.</param>
    /// <param name="status">Gets an element for each system: zero if it is solved, and more if it is singular.</param>
    public void Solve<T>(DeviceMatrix<T> a, DeviceMatrix<T> b, DeviceMatrix<T> x, DeviceVector<int> status)
        where T : unmanaged => Run(MooringBlasRoutine.Solve, a, b, x, status: status.Column);
}
