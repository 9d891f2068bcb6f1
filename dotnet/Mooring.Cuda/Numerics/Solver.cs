using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>Factorisations of one matrix on one stream, through cuSOLVER. Any thread may call it.</summary>
/// <remarks>
/// Elements are <see cref="float"/>, <see cref="double"/>, <see cref="ComplexF"/> or <see cref="System.Numerics.Complex"/>. A
/// routine waits for its answer, so a graph cannot record it. It works on copies: an output may share memory with an
/// input, and a call that throws or is cancelled changes nothing. Leave the operands alone until an asynchronous call has ended.
/// </remarks>
public sealed class Solver
{
    private readonly CudaInstance instance;
    private readonly CudaStream? stream;

    internal Solver(CudaInstance instance, CudaStream? stream) => (this.instance, this.stream) = (instance, stream);

    /// <summary>Solves <c>a·x = b</c> for a square <paramref name="a"/>, by LU factorisation with row exchanges.</summary>
    /// <exception cref="CudaSingularMatrixException">A pivot is exactly zero.</exception>
    public void Solve<T>(DeviceMatrix<T> a, DeviceMatrix<T> b, DeviceMatrix<T> x)
        where T : unmanaged => Call(MooringSolverRoutine.Solve).With(a).With(b).With(x).Run();

    /// <inheritdoc cref="Solve{T}(DeviceMatrix{T}, DeviceMatrix{T}, DeviceMatrix{T})"/>
    public Task SolveAsync<T>(DeviceMatrix<T> a, DeviceMatrix<T> b, DeviceMatrix<T> x, CancellationToken cancellation = default)
        where T : unmanaged => Call(MooringSolverRoutine.Solve).With(a).With(b).With(x).RunAsync(cancellation);

    /// <summary>Factors a square matrix for <see cref="SolveLu"/>, so that <c>P·a = L·U</c>.</summary>
    /// <remarks>
    /// <paramref name="factors"/> gets U, and below the diagonal L, whose diagonal is all ones. P exchanges each row
    /// <c>i</c> in turn with row <c>pivots[i]</c>, counted from zero.
    /// </remarks>
    /// <exception cref="CudaSingularMatrixException">A pivot is exactly zero.</exception>
    public void Lu<T>(DeviceMatrix<T> a, DeviceMatrix<T> factors, DeviceVector<int> pivots)
        where T : unmanaged => Call(MooringSolverRoutine.Lu).With(a).With(factors).With(pivots).Run();

    /// <inheritdoc cref="Lu{T}(DeviceMatrix{T}, DeviceMatrix{T}, DeviceVector{int})"/>
    public Task LuAsync<T>(DeviceMatrix<T> a, DeviceMatrix<T> factors, DeviceVector<int> pivots, CancellationToken cancellation = default)
        where T : unmanaged => Call(MooringSolverRoutine.Lu).With(a).With(factors).With(pivots).RunAsync(cancellation);

    /// <summary>Solves <c>a·x = b</c>, given what <see cref="Lu"/> has made of <c>a</c>.</summary>
    public void SolveLu<T>(DeviceMatrix<T> factors, DeviceVector<int> pivots, DeviceMatrix<T> b, DeviceMatrix<T> x)
        where T : unmanaged => Call(MooringSolverRoutine.SolveLu).With(factors).With(pivots).With(b).With(x).Run();

    /// <inheritdoc cref="SolveLu{T}(DeviceMatrix{T}, DeviceVector{int}, DeviceMatrix{T}, DeviceMatrix{T})"/>
    public Task SolveLuAsync<T>(DeviceMatrix<T> factors, DeviceVector<int> pivots, DeviceMatrix<T> b, DeviceMatrix<T> x, CancellationToken cancellation = default)
        where T : unmanaged => Call(MooringSolverRoutine.SolveLu).With(factors).With(pivots).With(b).With(x).RunAsync(cancellation);

    /// <summary>Factors the symmetric or Hermitian matrix of which <paramref name="a"/> holds one triangle, as <c>L·Lᴴ</c> or <c>Uᴴ·U</c>.</summary>
    /// <remarks><paramref name="factor"/> gets L for the lower triangle or U for the upper one, and zeros in its other triangle.</remarks>
    /// <exception cref="CudaSingularMatrixException">The matrix is not positive definite.</exception>
    public void Cholesky<T>(MatrixTriangle triangle, DeviceMatrix<T> a, DeviceMatrix<T> factor)
        where T : unmanaged => Call(MooringSolverRoutine.Cholesky, triangle).With(a).With(factor).Run();

    /// <inheritdoc cref="Cholesky{T}(MatrixTriangle, DeviceMatrix{T}, DeviceMatrix{T})"/>
    public Task CholeskyAsync<T>(MatrixTriangle triangle, DeviceMatrix<T> a, DeviceMatrix<T> factor, CancellationToken cancellation = default)
        where T : unmanaged => Call(MooringSolverRoutine.Cholesky, triangle).With(a).With(factor).RunAsync(cancellation);

    /// <summary>Solves <c>a·x = b</c>, given what <see cref="Cholesky"/> has made of <c>a</c> for the same triangle.</summary>
    public void SolveCholesky<T>(MatrixTriangle triangle, DeviceMatrix<T> factor, DeviceMatrix<T> b, DeviceMatrix<T> x)
        where T : unmanaged => Call(MooringSolverRoutine.SolveCholesky, triangle).With(factor).With(b).With(x).Run();

    /// <inheritdoc cref="SolveCholesky{T}(MatrixTriangle, DeviceMatrix{T}, DeviceMatrix{T}, DeviceMatrix{T})"/>
    public Task SolveCholeskyAsync<T>(MatrixTriangle triangle, DeviceMatrix<T> factor, DeviceMatrix<T> b, DeviceMatrix<T> x, CancellationToken cancellation = default)
        where T : unmanaged => Call(MooringSolverRoutine.SolveCholesky, triangle).With(factor).With(b).With(x).RunAsync(cancellation);

    /// <summary>Finds the <paramref name="x"/> that brings <c>a·x</c> nearest to <paramref name="b"/>. For a wide <paramref name="a"/>, it is the shortest exact solution.</summary>
    /// <exception cref="CudaSingularMatrixException">A column of <paramref name="a"/>, or a row of a wide one, depends on the others.</exception>
    public void LeastSquares<T>(DeviceMatrix<T> a, DeviceMatrix<T> b, DeviceMatrix<T> x)
        where T : unmanaged => Call(MooringSolverRoutine.LeastSquares).With(a).With(b).With(x).Run();

    /// <inheritdoc cref="LeastSquares{T}(DeviceMatrix{T}, DeviceMatrix{T}, DeviceMatrix{T})"/>
    public Task LeastSquaresAsync<T>(DeviceMatrix<T> a, DeviceMatrix<T> b, DeviceMatrix<T> x, CancellationToken cancellation = default)
        where T : unmanaged => Call(MooringSolverRoutine.LeastSquares).With(a).With(b).With(x).RunAsync(cancellation);

    /// <summary>Finds the singular values, from the largest down. There are as many as the shorter side of <paramref name="a"/> is long.</summary>
    /// <remarks>The values are <see cref="float"/> for single-precision elements, and <see cref="double"/> for the others.</remarks>
    public void Svd<T, TReal>(DeviceMatrix<T> a, DeviceVector<TReal> values)
        where T : unmanaged
        where TReal : unmanaged => Call(MooringSolverRoutine.Svd).With(a).With(values).Run();

    /// <inheritdoc cref="Svd{T, TReal}(DeviceMatrix{T}, DeviceVector{TReal})"/>
    public Task SvdAsync<T, TReal>(DeviceMatrix<T> a, DeviceVector<TReal> values, CancellationToken cancellation = default)
        where T : unmanaged
        where TReal : unmanaged => Call(MooringSolverRoutine.Svd).With(a).With(values).RunAsync(cancellation);

    /// <summary>Factors a matrix as <c>u·diag(values)·vh</c>. The columns of <paramref name="u"/> and the rows of <paramref name="vh"/> are orthonormal, one for each value.</summary>
    /// <remarks>The values are <see cref="float"/> for single-precision elements, and <see cref="double"/> for the others.</remarks>
    public void Svd<T, TReal>(DeviceMatrix<T> a, DeviceMatrix<T> u, DeviceVector<TReal> values, DeviceMatrix<T> vh)
        where T : unmanaged
        where TReal : unmanaged => Call(MooringSolverRoutine.Svd).With(a).With(values).With(u).With(vh).Run();

    /// <inheritdoc cref="Svd{T, TReal}(DeviceMatrix{T}, DeviceMatrix{T}, DeviceVector{TReal}, DeviceMatrix{T})"/>
    public Task SvdAsync<T, TReal>(DeviceMatrix<T> a, DeviceMatrix<T> u, DeviceVector<TReal> values, DeviceMatrix<T> vh, CancellationToken cancellation = default)
        where T : unmanaged
        where TReal : unmanaged => Call(MooringSolverRoutine.Svd).With(a).With(values).With(u).With(vh).RunAsync(cancellation);

    /// <summary>Finds the eigenvalues, from the smallest up, of the symmetric or Hermitian matrix of which <paramref name="a"/> holds one triangle.</summary>
    /// <remarks>The values are <see cref="float"/> for single-precision elements, and <see cref="double"/> for the others.</remarks>
    public void SymmetricEigen<T, TReal>(MatrixTriangle triangle, DeviceMatrix<T> a, DeviceVector<TReal> values)
        where T : unmanaged
        where TReal : unmanaged => Call(MooringSolverRoutine.SymmetricEigen, triangle).With(a).With(values).Run();

    /// <inheritdoc cref="SymmetricEigen{T, TReal}(MatrixTriangle, DeviceMatrix{T}, DeviceVector{TReal})"/>
    public Task SymmetricEigenAsync<T, TReal>(MatrixTriangle triangle, DeviceMatrix<T> a, DeviceVector<TReal> values, CancellationToken cancellation = default)
        where T : unmanaged
        where TReal : unmanaged => Call(MooringSolverRoutine.SymmetricEigen, triangle).With(a).With(values).RunAsync(cancellation);

    /// <summary>Finds the eigenvalues, from the smallest up, and puts an orthonormal eigenvector for each in a column of <paramref name="vectors"/>.</summary>
    /// <remarks>The values are <see cref="float"/> for single-precision elements, and <see cref="double"/> for the others.</remarks>
    public void SymmetricEigen<T, TReal>(MatrixTriangle triangle, DeviceMatrix<T> a, DeviceVector<TReal> values, DeviceMatrix<T> vectors)
        where T : unmanaged
        where TReal : unmanaged => Call(MooringSolverRoutine.SymmetricEigen, triangle).With(a).With(values).With(vectors).Run();

    /// <inheritdoc cref="SymmetricEigen{T, TReal}(MatrixTriangle, DeviceMatrix{T}, DeviceVector{TReal}, DeviceMatrix{T})"/>
    public Task SymmetricEigenAsync<T, TReal>(MatrixTriangle triangle, DeviceMatrix<T> a, DeviceVector<TReal> values, DeviceMatrix<T> vectors, CancellationToken cancellation = default)
        where T : unmanaged
        where TReal : unmanaged => Call(MooringSolverRoutine.SymmetricEigen, triangle).With(a).With(values).With(vectors).RunAsync(cancellation);

    private SolverCall Call(MooringSolverRoutine routine, MatrixTriangle triangle = MatrixTriangle.Lower) =>
        triangle is MatrixTriangle.Lower or MatrixTriangle.Upper
            ? new(instance, stream, routine, Blas.Flags(triangle))
            : throw Require.OutOfRange(nameof(triangle), "Lower or Upper", triangle);
}
