//! Linker settings that let the library outlive the hosts that load it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
        // Threads run this library's destructors when they end, so `dlclose` must never unmap it.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
        // With a soname, a later host finds the loaded copy by name, whichever folder it came from.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libmooring.so");
        // The system's loader can then run the library as a worker. See src/ffi/worker.rs.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-e,mooring_worker_start");
    }
}
