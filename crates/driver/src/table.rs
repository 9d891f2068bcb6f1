//! The macro that declares a function table.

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

pub(crate) use table;
