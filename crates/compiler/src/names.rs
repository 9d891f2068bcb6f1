//! A mangled symbol's name in the source.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// A short symbol can stand for text of exponential length.
struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > 16 << 10 {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}

pub fn demangle(symbol: &str, options: DemangleOptions) -> Option<String> {
    if !symbol.starts_with("_Z") || symbol.len() > 4096 {
        return None;
    }
    let mut text = Bounded(String::new());
    Symbol::new(symbol).ok()?.structured_demangle(&mut text, &options.no_return_type()).ok()?;
    let mut name = text.0.replace("(anonymous namespace)::", "");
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
