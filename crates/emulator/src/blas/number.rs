//! The four types that BLAS computes in.

use matrixmultiply::CGemmOption::Standard;
use rustfft::num_complex::{Complex, ComplexFloat};

/// A matrix as `matrixmultiply` takes it: its first element, and the steps to the next row and column.
type Strided<P> = (P, isize, isize);

pub(crate) trait Number:
    ComplexFloat<Real: Default + Send + Sync> + Default + Send + Sync + 'static
{
    /// The nearest number. A real type drops the imaginary part.
    fn of(real: f64, imaginary: f64) -> Self;

    /// `c = alpha·a·b + beta·c` for sizes `[m, k, n]`.
    ///
    /// # Safety
    /// Each matrix is valid for its sizes and steps, and `c` overlaps nothing.
    unsafe fn gemm(
        sizes: [usize; 3],
        alpha: Self,
        a: Strided<*const Self>,
        b: Strided<*const Self>,
        beta: Self,
        c: Strided<*mut Self>,
    );
}

macro_rules! number {
    ($type:ty, $gemm:ident($($option:ident),*), $factor:expr, $of:expr) => {
        impl Number for $type {
            fn of(real: f64, imaginary: f64) -> Self {
                $of(real, imaginary)
            }

            unsafe fn gemm(
                [m, k, n]: [usize; 3],
                alpha: Self,
                a: Strided<*const Self>,
                b: Strided<*const Self>,
                beta: Self,
                c: Strided<*mut Self>,
            ) {
                let [alpha, beta] = [alpha, beta].map($factor);
                // SAFETY: the caller's contract. `Complex` is laid out as an array of two.
                unsafe {
                    matrixmultiply::$gemm(
                        $($option,)* m, k, n, alpha, a.0.cast(), a.1, a.2, b.0.cast(), b.1, b.2,
                        beta, c.0.cast(), c.1, c.2,
                    );
                }
            }
        }
    };
}

number!(f32, sgemm(), |x| x, |x, _| x as f32);
number!(f64, dgemm(), |x| x, |x, _| x);
number!(Complex<f32>, cgemm(Standard, Standard), |z| [z.re, z.im], |x, y| Complex::new(x as f32, y as f32));
number!(Complex<f64>, zgemm(Standard, Standard), |z| [z.re, z.im], Complex::new);
