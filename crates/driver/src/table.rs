//! The macros that declare function tables.

/// A library's result code. It is an integer because a newer library may return a value that cudarc's
/// closed enums do not have. Zero is success in every table.
pub type Code = u32;

/// Declares a table. Each row is checked against cudarc's declaration at compile time.
///
/// `name: Ours as Theirs` passes an integer where cudarc has an enum. A row under `optional` that the
/// library lacks returns the table's `unsupported` code.
///
/// What follows an `=` says how an argument or a row reaches a worker process. `mooring-worker` reads the same rows,
/// and defines those words. A row without one is not sent.
macro_rules! table {
    (
        $(#[$meta:meta])*
        pub struct $table:ident in $sys:ident -> $result:ident, unsupported = $unsupported:expr;
        required {$(
            $name:ident($($arg:ident: $ty:ty $(as $theirs:ty)? $(= $codec:expr)?),* $(,)?) $(= $class:ident)?;
        )*}
        optional {$(
            $oname:ident($($oarg:ident: $oty:ty $(as $otheirs:ty)? $(= $ocodec:expr)?),* $(,)?) $(= $oclass:ident)?;
        )*}
    ) => {
        $(#[$meta])*
        #[allow(non_snake_case)]
        pub struct $table {
            $(pub $name: unsafe extern "C" fn($($arg: $ty),*) -> $crate::Code,)*
            $(pub $oname: unsafe extern "C" fn($($oarg: $oty),*) -> $crate::Code,)*
        }

        $($crate::table::table!(@check $sys $result $name $(($ty $(, $theirs)?))*);)*
        $($crate::table::table!(@check $sys $result $oname $(($oty $(, $otheirs)?))*);)*

        impl $table {
            /// Fills the table from `library`, or names the first required function that it lacks.
            ///
            /// # Safety
            /// The library's symbols must have the signatures that the rows declare.
            pub unsafe fn load(library: &'static libloading::Library) -> Result<Self, &'static str> {
                Ok(Self {
                    // SAFETY: the caller vouches for the signature, and the library is never unloaded.
                    $($name: *unsafe { library.get(stringify!($name)) }.map_err(|_| stringify!($name))?,)*
                    $($oname: {
                        unsafe extern "C" fn absent($(_: $oty),*) -> $crate::Code {
                            $unsupported
                        }
                        // SAFETY: as above.
                        match unsafe { library.get(stringify!($oname)) } {
                            Ok(symbol) => *symbol,
                            Err(_) => absent,
                        }
                    },)*
                })
            }

            /// The address of the row called `name`.
            pub fn entry(&self, name: &str) -> Option<*const std::ffi::c_void> {
                match name {
                    $(stringify!($name) => Some(self.$name as *const _),)*
                    $(stringify!($oname) => Some(self.$oname as *const _),)*
                    _ => None,
                }
            }
        }
    };
    (@check $sys:ident $result:ident $name:ident $(($($ty:ty),+))*) => {
        const _: unsafe fn($($crate::table::table!(@theirs $($ty),+)),*) -> $sys::$result = $sys::$name;
    };
    (@theirs $ours:ty) => { $ours };
    (@theirs $ours:ty, $theirs:ty) => { $theirs };
}

/// Declares the routines that a library has once per element type. Each takes a `Handle` first. In a row, `T` is the
/// element and `R` its real type. All four forms are checked against cudarc, then share one signature in which both
/// are `c_void`.
macro_rules! typed_table {
    (
        $(#[$meta:meta])*
        pub struct $table:ident -> $result:ident;
        $($name:ident = [$s:ident, $d:ident, $c:ident, $z:ident](
            $($arg:ident: $ty:ty $(= $codec:expr)?),* $(,)?
        ) $(= $class:ident)?;)*
    ) => {
        type T = std::ffi::c_void;
        type R = std::ffi::c_void;

        $(#[$meta])*
        pub struct $table {
            $(pub $name: unsafe extern "C" fn(handle: Handle, $($arg: $ty),*) -> $crate::Code,)*
        }

        $crate::table::typed_table!(@check $result, f32, f32, $($s($($ty),*))*);
        $crate::table::typed_table!(@check $result, f64, f64, $($d($($ty),*))*);
        $crate::table::typed_table!(@check $result, sys::cuComplex, f32, $($c($($ty),*))*);
        $crate::table::typed_table!(@check $result, sys::cuDoubleComplex, f64, $($z($($ty),*))*);

        impl $table {
            /// The tables for `f32`, `f64`, complex `f32` and complex `f64`, in that order.
            unsafe fn load(library: &'static libloading::Library) -> Result<[Self; 4], &'static str> {
                let form = |index: usize| -> Result<Self, &'static str> {
                    Ok(Self {$($name: {
                        let symbol = [stringify!($s), stringify!($d), stringify!($c), stringify!($z)][index];
                        // SAFETY: the caller vouches for the signature, and the library is never unloaded.
                        *unsafe { library.get(symbol) }.map_err(|_| symbol)?
                    },)*})
                };
                Ok([form(0)?, form(1)?, form(2)?, form(3)?])
            }
        }
    };
    (@check $result:ident, $element:ty, $real:ty, $($symbol:ident($($ty:ty),*))*) => {
        const _: () = {
            type T = $element;
            type R = $real;
            $(const _: unsafe fn(Handle, $($ty),*) -> sys::$result = sys::$symbol;)*
        };
    };
}

pub(crate) use {table, typed_table};
