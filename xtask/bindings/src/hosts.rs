//! The C header and the Python module, through interoptopus.

use anyhow::Result;
use interoptopus::writer::IndentWriter;
use interoptopus::Interop;
use interoptopus_backend_c::{CIndentationStyle, CNamingStyle};
use regex::Regex;
use xtask::files;

const NOTICE: &str = "Generated from src/ffi by `cargo xtask generate`. Do not edit.";

pub fn c_header() -> Result<String> {
    let config = interoptopus_backend_c::Config {
        ifndef: "MOORING_H".into(),
        file_header_comment: format!("// {NOTICE}\n//{}", conventions()?),
        indentation: CIndentationStyle::KAndR,
        type_naming: CNamingStyle::UpperCamelCase,
        enum_variant_naming: CNamingStyle::ShoutySnakeCase,
        ..Default::default()
    };
    let header = text(interoptopus_backend_c::Generator::new(config, mooring::ffi::inventory()))?;
    // In C a `const` variable is a definition, which two files of one program could not both include.
    let header = Regex::new(r"(?m)^const (\w+) (\w+) = (.+);")?.replace_all(&header, "#define $2 (($1)$3)");
    let header = Regex::new(r"const const (\w+)\*\*")?.replace_all(&header, "const $1* const*");
    Ok(crate::tidy(&header, 1))
}

/// The rules that all exports share, which the C ABI's own documentation states.
fn conventions() -> Result<String> {
    let module = files::read(&files::root().join("src/ffi/mod.rs"))?;
    let lines =
        module.lines().filter_map(|line| line.strip_prefix("//!")).skip_while(|line| !line.contains('#'));
    Ok(lines.map(|line| format!("\n//{line}")).collect())
}

pub fn python_module() -> Result<String> {
    let generator =
        interoptopus_backend_cpython::Generator::new(Default::default(), mooring::ffi::inventory());
    Ok(crate::tidy(&format!("# {NOTICE}\n{}", text(generator)?), 2))
}

fn text(generator: impl Interop) -> Result<String> {
    let mut bytes = Vec::new();
    generator.write_to(&mut IndentWriter::new(&mut bytes))?;
    Ok(String::from_utf8(bytes)?)
}
