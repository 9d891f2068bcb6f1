//! Keeps NVRTC out of the current directory when it follows an include itself, as it does for `#include MACRO`.
//!
//! NVRTC first looks for a quoted name beside the including file, and takes a file with a relative name to lie in
//! the current directory. So each text is given under an absolute name, with a `#line` that restores its own name
//! for messages. Its own name remains as a header that only includes the absolute one.

use std::path::{Path, MAIN_SEPARATOR};

use super::alias;

/// A folder that nobody can make, for text that lies in none.
const NOWHERE: &str = if cfg!(windows) { "C:/NUL/NUL" } else { "/dev/null/none" };

/// A file as NVRTC is given it: a name and a text.
pub type Given = (String, String);

/// The source. It keeps its file name, which is part of the symbols of what is `static`.
pub fn source(name: &str, text: &str, folder: Option<&Path>) -> Given {
    (place(folder, name.rsplit(['/', '\\']).next().unwrap_or(name)), renamed(name, text))
}

/// A header, and its stand-in. Each header needs a `number` of its own.
pub fn header(number: usize, name: &str, text: &str, folder: Option<&Path>) -> [Given; 2] {
    let absolute = place(folder, &format!("(header {number})"));
    let stand_in = format!("#include \"{}\"\n", alias::of(&absolute));
    [(absolute, renamed(name, text)), (name.to_owned(), stand_in)]
}

fn place(folder: Option<&Path>, name: &str) -> String {
    let folder = folder.and_then(Path::to_str).filter(|folder| !folder.contains(['"', '\n']));
    format!("{}/{name}", folder.unwrap_or(NOWHERE).replace(MAIN_SEPARATOR, "/"))
}

fn renamed(name: &str, text: &str) -> String {
    format!("#line 1 \"{}\"\n{text}", alias::of(name).replace('\\', "\\\\").replace('"', "\\\""))
}
