//! Rewrites the generated bindings.

use xtask::files;

fn main() -> anyhow::Result<()> {
    for (path, text) in mooring_bindings::generate()? {
        if files::write(&files::root().join(path), &text)? {
            eprintln!("wrote {path}");
        }
    }
    Ok(())
}
