//! The factorisations themselves, in one element type that holds all four.

use nalgebra::{Complex, DMatrix, SymmetricEigen};

pub(super) type Wide = Complex<f64>;
pub(super) type Matrix = DMatrix<Wide>;

/// The lower factor of the Hermitian matrix that has the lower triangle of `a`, or the size of the first leading
/// block that is not positive definite.
pub(super) fn cholesky(a: &Matrix) -> Result<Matrix, usize> {
    // Among complex numbers a negative pivot has a root too, so nalgebra does not refuse it.
    let factor = |n| {
        let mut block = a.view((0, 0), (n, n)).into_owned();
        (0..n).for_each(|at| block[(at, at)].im = 0.0);
        let lower = block.cholesky()?.unpack();
        lower.diagonal().iter().all(|pivot| pivot.re > pivot.im.abs()).then_some(lower)
    };
    let sizes: Vec<_> = (1..=a.nrows()).collect();
    factor(a.nrows()).ok_or_else(|| 1 + sizes.partition_point(|&n| factor(n).is_some()))
}

/// Applies `I − factor·v·vᴴ` to the columns of `c` from `first` on. `v` starts in row `k` with a one, and goes on
/// with what `a` has below its diagonal in column `k`.
fn reflect(v: &[Wide], k: usize, factor: Wide, c: &mut Matrix, first: usize) {
    for mut column in c.column_iter_mut().skip(first) {
        let along = factor * v.iter().zip(k..).map(|(v, row)| v.conj() * column[row]).sum::<Wide>();
        v.iter().zip(k..).for_each(|(v, row)| column[row] -= along * v);
    }
}

fn reflector(a: &Matrix, k: usize) -> Vec<Wide> {
    [Wide::ONE].into_iter().chain((k + 1..a.nrows()).map(|row| a[(row, k)])).collect()
}

/// Leaves R on and above the diagonal and Q's reflectors below it, and gives their factors. That is LAPACK's form,
/// which nalgebra has no way to read back.
pub(super) fn qr(a: &mut Matrix) -> Vec<Wide> {
    let (m, n) = a.shape();
    let clear = |k: usize| {
        let (first, length) = (a[(k, k)], (k..m).fold(0.0, |sum: f64, row| sum.hypot(a[(row, k)].norm())));
        if length == 0.0 {
            return Wide::ZERO;
        }
        let pivot = -length.copysign(first.re);
        let (scale, factor) = ((first - pivot).finv(), (pivot - first) / pivot);
        (k + 1..m).for_each(|row| a[(row, k)] *= scale);
        a[(k, k)] = pivot.into();
        reflect(&reflector(a, k), k, factor.conj(), a, k + 1);
        factor
    };
    (0..m.min(n)).map(clear).collect()
}

/// Multiplies `c` from the left by the Q of [`qr`], or by its adjoint.
pub(super) fn apply_q(a: &Matrix, factors: &[Wide], is_adjoint: bool, c: &mut Matrix) {
    for step in 0..factors.len() {
        let k = if is_adjoint { step } else { factors.len() - 1 - step };
        reflect(&reflector(a, k), k, if is_adjoint { factors[k].conj() } else { factors[k] }, c, 0);
    }
}

/// U, the singular values from the largest down, and Vᴴ, of a matrix that is not wide.
///
/// nalgebra's SVD is wrong for some matrices of low rank, such as 6 x 4 ones. So this rotates pairs of columns until
/// all are orthogonal, as in Jacobi's one-sided method.
pub(super) fn svd(a: &Matrix) -> Option<(Matrix, Vec<f64>, Matrix)> {
    const MOST_SWEEPS: usize = 100;
    let ((m, n), scale) = (a.shape(), a.camax().max(f64::MIN_POSITIVE));
    let (mut w, mut v) = (a.unscale(scale), Matrix::identity(n, n));
    (0..MOST_SWEEPS).find(|_| {
        let pairs = (0..n).flat_map(|second| (0..second).map(move |first| [first, second]));
        pairs.filter(|&pair| orthogonalize(&mut w, &mut v, pair)).count() == 0
    })?;
    let lengths: Vec<_> = w.column_iter().map(|column| column.norm() * scale).collect();
    let mut order: Vec<_> = (0..n).collect();
    order.sort_by(|&first, &second| lengths[second].total_cmp(&lengths[first]));

    // Q has a direction for a column of zeros too.
    let mut w = w.select_columns(&order);
    let factors = qr(&mut w);
    let mut u = Matrix::from_fn(m, n, |i, j| if i == j { w[(j, j)].re.signum() } else { 0.0 }.into());
    apply_q(&w, &factors, false, &mut u);
    Some((u, order.iter().map(|&at| lengths[at]).collect(), v.select_columns(&order).adjoint()))
}

/// Rotates two columns of both matrices so that those of `w` are orthogonal. False if they already were.
fn orthogonalize(w: &mut Matrix, v: &mut Matrix, [p, q]: [usize; 2]) -> bool {
    let [first, second] = [p, q].map(|at| w.column(at).norm());
    let (product, tolerance) =
        (w.column(p).dotc(&w.column(q)), f64::EPSILON * (4.0 + w.nrows() as f64).sqrt());
    if product.norm() <= tolerance * first * second || first.min(second) < f64::EPSILON.powi(4) {
        return false;
    }
    let slope = (second - first) * (second + first) / (2.0 * product.norm());
    let tangent = slope.signum() / (slope.abs() + slope.hypot(1.0));
    let cosine = tangent.hypot(1.0).recip();
    let sine = product.unscale(product.norm()) * tangent * cosine;
    for mut row in w.row_iter_mut().chain(v.row_iter_mut()) {
        (row[p], row[q]) = (row[p] * cosine - row[q] * sine.conj(), row[p] * sine + row[q] * cosine);
    }
    true
}

/// The eigenvalues from the smallest up, and their vectors, of the Hermitian matrix that has the lower triangle of `a`.
pub(super) fn eigen(mut a: Matrix) -> Option<(Vec<f64>, Matrix)> {
    let n = a.nrows();
    (0..n).for_each(|at| a[(at, at)].im = 0.0);
    let SymmetricEigen { eigenvalues, eigenvectors } = SymmetricEigen::try_new(a, f64::EPSILON, 1000 * n)?;
    let mut order: Vec<_> = (0..n).collect();
    order.sort_by(|&first, &second| eigenvalues[first].total_cmp(&eigenvalues[second]));
    Some((order.iter().map(|&at| eigenvalues[at]).collect(), eigenvectors.select_columns(&order)))
}
