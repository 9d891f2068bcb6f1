//! The function tables whose calls go to the session that the thread is visiting.
//!
//! Both ends of each row are made here from its declaration in `mooring-driver`. The word after the row's `=` is a
//! `Class`, or `Local` for a row that `client/local.rs` answers. The words after its arguments' are codecs.

use std::ffi::{c_char, c_int, c_uint, c_void};

use mooring_driver::{code, Blas, Code, Driver, Fft, Solver};

use super::codec::{self, Codec};
use crate::client::{call, local, Class};
use crate::server::Incoming;

/// A row's number has its table above this bit, and its place in the table below.
const TABLE: u32 = 8;

macro_rules! codec {
    ($ty:ty, $step:ident) => {
        <codec::Plain as Codec<$ty>>::$step
    };
    ($ty:ty, $step:ident, $codec:ident) => {
        <codec::$codec as Codec<$ty>>::$step
    };
}

/// The application's end of a row.
macro_rules! proxy {
    ([] $number:expr, $name:ident($($arg:ident: $ty:ty = [$($codec:tt)*]),*)) => {{
        unsafe extern "C" fn unsent($(_: $ty),*) -> Code { code::NOT_SUPPORTED }
        unsent
    }};
    ([Local] $number:expr, $name:ident $arguments:tt) => { local::$name };
    ([$class:ident] $number:expr, $name:ident($($arg:ident: $ty:ty = [$($codec:ident $(($extent:expr))?)?]),*)) => {{
        unsafe extern "C" fn row<const N: u16>($($arg: $ty),*) -> Code {
            // SAFETY: the arguments are as the row requires.
            unsafe {
                call(
                    Class::$class,
                    N << TABLE | $number,
                    |call| {$(
                        $($(call.extent = $extent as usize;)?)?
                        codec!($ty, send $(, $codec)?)($arg, call);
                    )*},
                    |reply, made| {
                        $(codec!($ty, accept $(, $codec)?)($arg, reply, made)?;)*
                        Ok(())
                    },
                )
            }
        }
        row::<N>
    }};
}

/// The worker's end of a row.
macro_rules! served {
    ([$(Local)?] $call:ident, $row:expr, $arguments:tt) => { Err(code::NOT_SUPPORTED) };
    ([$class:ident] $call:ident, $row:expr, ($($arg:ident: $ty:ty = [$($codec:ident)?]),*)) => {{
        $(let mut $arg = codec!($ty, hold $(, $codec)?)($call)?;)*
        // SAFETY: the arguments are the application's, and what they point to is held.
        let result = unsafe { $row($(codec!($ty, value $(, $codec)?)(&mut $arg)),*) };
        $(codec!($ty, give $(, $codec)?)($arg, $call, result == code::SUCCESS);)*
        mooring_driver::mapping::ok(result)
    }};
}

/// Both ends of a table.
macro_rules! ends {
    ($table:ty; required { $($required:tt)* } optional { $($optional:tt)* }) => {
        ends! { $table; $($required)* $($optional)* }
    };
    ($table:ty; $(
        $name:ident($($arg:ident: $ty:ty $(as $theirs:ty)? $(= $codec:ident $(($extent:expr))?)?),* $(,)?)
        $(= $class:ident)?;
    )*) => {
        #[allow(dead_code, reason = "rows that are not sent have a number too")]
        #[allow(clippy::enum_variant_names, reason = "they are a library's names")]
        enum Row { $($name),* }

        pub const NAMES: &[&str] = &[$(stringify!($name)),*];

        /// The table whose number is `N`.
        pub const fn proxy<const N: u16>() -> $table {
            type Table = $table;
            Table {$(
                $name: proxy!([$($class)?] Row::$name as u16, $name($($arg: $ty = [$($codec $(($extent))?)?]),*)),
            )*}
        }

        #[inline]
        pub fn serve(table: &$table, index: u16, call: &mut Incoming) -> Result<(), Code> {
            match index {
                $(_ if index == Row::$name as u16 => {
                    served!([$($class)?] call, (table.$name), ($($arg: $ty = [$($codec)?]),*))
                })*
                _ => Err(code::NOT_SUPPORTED),
            }
        }
    };
}

/// [`ends`] for a table of routines that take a handle first. A row with no class runs on the handle's stream.
macro_rules! typed_ends {
    (@class [$table:ty] [$($done:tt)*]) => { ends! { $table; $($done)* } };
    (@class $table:tt [$($done:tt)*] $name:ident $arguments:tt; $($rest:tt)*) => {
        typed_ends! { @class $table [$($done)* $name $arguments = Runs;] $($rest)* }
    };
    (@class $table:tt [$($done:tt)*] $name:ident $arguments:tt = $class:ident; $($rest:tt)*) => {
        typed_ends! { @class $table [$($done)* $name $arguments = $class;] $($rest)* }
    };
    ($table:ty; $($name:ident = $symbols:tt($($arguments:tt)*) $(= $class:ident)?;)*) => {
        type T = c_void;
        type R = c_void;

        typed_ends! { @class [$table] [] $($name(handle: Handle = Object, $($arguments)*) $(= $class)?;)* }
    };
}

mod cuda {
    use mooring_driver::sys::*;

    use super::*;

    mooring_driver::driver_rows!(ends! { Driver; });
}

mod blas {
    use mooring_driver::blas::sys::{cublasHandle_t as Handle, cublasOperation_t as Op, *};

    use super::*;

    mooring_driver::blas_rows!(ends! { mooring_driver::blas::Common; });
}

mod routines {
    use mooring_driver::blas::sys::{
        cublasDiagType_t as Diagonal, cublasFillMode_t as Fill, cublasHandle_t as Handle,
        cublasOperation_t as Op, cublasSideMode_t as Side,
    };

    use super::*;

    mooring_driver::routine_rows!(typed_ends! { mooring_driver::blas::Routines; });
}

mod fft {
    use mooring_driver::fft::sys::*;

    use super::*;

    mooring_driver::fft_rows!(ends! { Fft; });
}

mod solver {
    use mooring_driver::solver::sys::{cudaStream_t, cusolverDnHandle_t as Handle};

    use super::*;

    mooring_driver::solver_rows!(ends! { mooring_driver::solver::Common; });
}

mod factorisations {
    use std::ffi::c_schar;

    use mooring_driver::solver::{Fill, Handle, Op, Side, Vectors};

    use super::*;

    mooring_driver::factorisation_rows!(typed_ends! { mooring_driver::solver::Routines; });
}

// Table 0 is that of the requests that are no rows.
pub static DRIVER: Driver = cuda::proxy::<1>();
pub static FFT: Fft = fft::proxy::<2>();
pub static BLAS: Blas = Blas {
    common: blas::proxy::<3>(),
    typed: [routines::proxy::<4>(), routines::proxy::<5>(), routines::proxy::<6>(), routines::proxy::<7>()],
};
pub static SOLVER: Solver = {
    use factorisations::proxy as typed;
    Solver {
        common: solver::proxy::<12>(),
        typed: [typed::<8>(), typed::<9>(), typed::<10>(), typed::<11>()],
    }
};

/// A library that a worker loads on first use.
#[derive(Clone, Copy)]
pub enum Library {
    Blas,
    Fft,
    Solver,
}

fn split(row: u16) -> (usize, u16) {
    (usize::from(row >> TABLE), row % (1 << TABLE))
}

/// Whether a row is of a [`Library`].
pub(crate) fn is_of_a_library(row: u16) -> bool {
    split(row).0 > 1
}

pub(crate) fn name(row: u16) -> &'static str {
    let (table, index) = split(row);
    let names = match table {
        0 => &[],
        1 => cuda::NAMES,
        2 => fft::NAMES,
        3 => blas::NAMES,
        4..8 => routines::NAMES,
        8..12 => factorisations::NAMES,
        _ => solver::NAMES,
    };
    names.get(usize::from(index)).unwrap_or(&"a request").trim_end_matches("_v2")
}

/// Runs a row in the worker. `None` for a request that is no row.
#[inline]
pub(crate) fn serve(row: u16, call: &mut Incoming) -> Option<Result<(), Code>> {
    let (server, (table, index)) = (call.server, split(row));
    let missing = |_| code::NOT_SUPPORTED;
    Some(match table {
        0 => return None,
        1 => cuda::serve(server.mapper.driver, index, call),
        2 => server.fft().map_err(missing).and_then(|fft| fft::serve(fft, index, call)),
        3 => server.blas().map_err(missing).and_then(|blas| blas::serve(&blas.common, index, call)),
        4..8 => server
            .blas()
            .map_err(missing)
            .and_then(|blas| routines::serve(&blas.typed[table % 4], index, call)),
        8..12 => server
            .solver()
            .map_err(missing)
            .and_then(|solver| factorisations::serve(&solver.typed[table % 4], index, call)),
        _ => server.solver().map_err(missing).and_then(|solver| solver::serve(&solver.common, index, call)),
    })
}
