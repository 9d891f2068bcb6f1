//! A mangled symbol's name in the source.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// A short symbol can stand for text of exponential length, so the text may only grow with the symbol.
struct Bounded {
    text: String,
    most: usize,
}

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.push_str(text);
        if self.text.len() > self.most {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}

pub fn demangle(symbol: &str, options: DemangleOptions) -> Option<String> {
    if !symbol.starts_with("_Z") {
        return None;
    }
    let mut bounded = Bounded { text: String::new(), most: (64 * symbol.len()).max(16 << 10) };
    Symbol::new(symbol).ok()?.structured_demangle(&mut bounded, &options.no_return_type()).ok()?;
    let mut name = bounded.text.replace("(anonymous namespace)::", "");
    // CUDA puts what is `static` into a namespace of its own.
    if name.starts_with("_INTERNAL_") {
        name = name.split_once("::")?.1.to_owned();
    }
    Some(name)
}

/// The name in the source, with namespaces and template arguments. A symbol that is not mangled is its own.
pub fn source_name(symbol: &str) -> String {
    demangle(symbol, DemangleOptions::new().no_params()).unwrap_or_else(|| symbol.to_owned())
}

/// The name with its parameters' types.
pub fn signature(symbol: &str) -> Option<String> {
    demangle(symbol, DemangleOptions::new())
}

/// Whether `symbol` is a static variable inside a function, or that variable's guard.
pub fn is_local(symbol: &str) -> bool {
    symbol.starts_with("_ZZ") || symbol.starts_with("_ZG")
}

/// Whether `symbol` is read-only data that the compiler made: a string, a table or a vtable.
pub fn is_generated(symbol: &str) -> bool {
    symbol.contains(['$', '.'])
        || ["__cudart_", "__unnamed_", "_ZT"].iter().any(|start| symbol.starts_with(start))
}

/// Whether `symbol` is a constant of the standard library or the toolkit, such as `numeric_limits<int>::is_signed`.
/// NVRTC makes a variable of each one that it sees, and one header can have a thousand.
pub fn is_library_constant(symbol: &str) -> bool {
    const NAMESPACES: [&str; 6] =
        ["St", "3std", "2nv6target", "4cuda3std", "4cuda3__", "18cooperative_groups"];
    let Some(path) = symbol.strip_prefix("_ZN").or(symbol.strip_prefix("_Z")) else { return false };
    // A name is mangled as its length and its text. What is `static` has CUDA's own namespace first.
    let past_internal = path
        .split_once("_INTERNAL_")
        .and_then(|(length, _)| path[length.len()..].get(length.parse().ok()?..));
    NAMESPACES.iter().any(|namespace| past_internal.unwrap_or(path).starts_with(namespace))
}

/// Text that ends in a bracketed group, as what is before the group and what is in it.
pub fn split_group(text: &str, open: char, close: char) -> Option<(&str, &str)> {
    let inside = text.strip_suffix(close)?;
    let mut depth = 1;
    let start = inside.rfind(|character| {
        depth += i32::from(character == close) - i32::from(character == open);
        depth == 0
    })?;
    Some((inside[..start].trim_end(), &inside[start + 1..]))
}
