//! The C header and the Python module, through interoptopus.

use anyhow::Result;
use interoptopus::Interop;
use interoptopus_backend_c::{CIndentationStyle, CNamingStyle};

const NOTICE: &str = "Generated from src/ffi by `cargo xtask generate`. Do not edit.";

pub fn c_header() -> Result<String> {
    let config = interoptopus_backend_c::Config {
        ifndef: "MOORING_H".into(),
        file_header_comment: format!("/* {NOTICE} */"),
        indentation: CIndentationStyle::KAndR,
        type_naming: CNamingStyle::UpperCamelCase,
        enum_variant_naming: CNamingStyle::ShoutySnakeCase,
        ..Default::default()
    };
    let header = interoptopus_backend_c::Generator::new(config, mooring::ffi::inventory()).write_string()?;
    Ok(crate::tidy(&header, 1))
}

pub fn python_module() -> Result<String> {
    let generator =
        interoptopus_backend_cpython::Generator::new(Default::default(), mooring::ffi::inventory());
    Ok(crate::tidy(&format!("# {NOTICE}\n{}", generator.write_string()?), 2))
}
