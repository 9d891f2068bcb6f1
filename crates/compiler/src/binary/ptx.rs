//! PTX.

use std::cell::LazyCell;
use std::collections::HashMap;

use mooring_driver::Version;
use mooring_ptx::{self as ptx, Program, Statement, Variable};

use super::kernels::{self, Declared};
use super::{capability, references, refuse};
use crate::architecture::{Architecture, Fit, Suffix};
use crate::source::text::decode;
use crate::type_names::{self, Long};
use crate::{names, CodeKind, Error, Image, Meaning, Parameter, Scalar, Space, Target, Type, VariableInfo};

/// PTX from outside, which may not suit the device.
pub fn read(bytes: &[u8], target: Target, long: Option<Long>) -> Result<Image, Error> {
    let text = ascii(bytes)?;
    if !text.contains(".version") {
        return refuse(match text.trim() {
            "" => "The module image is empty.",
            _ if text.contains("__global__") => {
                "The module image is CUDA source. Give it to Compile or CompileFile."
            }
            _ => "The module image is not PTX, a cubin or a fatbin.",
        });
    }
    let program = outline(&text)?;
    check(&program, target)?;
    if !program.is_dated() {
        return Ok(list(&text, &program, &HashMap::new(), long));
    }
    let modern =
        ptx::modernize(&text).or_else(|error| refuse(format!("The PTX cannot be loaded. {error}.")))?;
    let program = outline(&modern.text)?;
    check(&program, target)?;
    let mut image = list(&modern.text, &program, &HashMap::new(), long);
    references::give_types(&mut image, &modern.references);
    Ok(image)
}

/// PTX from NVRTC.
pub fn describe(bytes: &[u8]) -> Result<Image, Error> {
    describe_with(bytes, &HashMap::new())
}

/// `probes` gives, by symbol, the mangled name that has its type.
pub fn describe_with(bytes: &[u8], probes: &HashMap<&str, &str>) -> Result<Image, Error> {
    let text = ascii(bytes)?;
    Ok(list(&text, &outline(&text)?, probes, Some(Long::HOST)))
}

/// The driver refuses other characters even in a comment, where a source's path may put them.
fn ascii(bytes: &[u8]) -> Result<String, Error> {
    match decode(bytes) {
        Some(text) if text.is_ascii() => Ok(text),
        Some(text) => Ok(text.replace(|character: char| !character.is_ascii(), "?")),
        None => refuse("The module image is not PTX, a cubin or a fatbin."),
    }
}

fn outline(text: &str) -> Result<Program<'_>, Error> {
    ptx::outline(text).or_else(|error| refuse(format!("The PTX is truncated or malformed. {error}")))
}

pub fn architecture(bytes: &[u8]) -> Result<Architecture, Error> {
    Ok(architecture_of(&outline(&ascii(bytes)?)?))
}

fn architecture_of(program: &Program) -> Architecture {
    Architecture { number: program.architecture().unwrap_or(0), suffix: Suffix::ending(program.target) }
}

fn check(program: &Program, target: Target) -> Result<(), Error> {
    let (major, minor) = program.version;
    // CUDA 12.6 brought no new PTX, so from there to 12.9 the minor versions differ by one.
    let cuda_minor = minor.min(98) + u32::from(major == 8 && minor > 5);
    let needed = (major.min(999) + 4) * 1000 + cuda_minor * 10;
    // A device that interprets PTX refuses what it lacks by instruction, so the minor version does not matter.
    let step = if target.code == CodeKind::Ptx { 1000 } else { 1 };
    if needed / step > target.driver_version / step {
        let (needed, driver) = (Version(needed), Version(target.driver_version));
        return refuse(format!(
            "The PTX is version {major}.{minor}, which needs a driver for CUDA {needed}, but this driver is for CUDA \
             {driver}. Update the driver, or build with an older toolkit or as a cubin."
        ));
    }
    if architecture_of(program).ptx_fit(target) == Fit::No {
        return refuse(format!(
            "The PTX is for {}, but the device has compute capability {}. Build it with -arch=compute_{}.",
            program.target,
            capability(target.compute),
            target.compute
        ));
    }
    if program.address_size.is_some_and(|size| size != 64) {
        return refuse("The PTX is for 32-bit addresses. Build it for 64 bits.");
    }
    Ok(())
}

fn list<'a>(text: &str, program: &Program<'a>, probes: &HashMap<&str, &'a str>, long: Option<Long>) -> Image {
    let kernel = |kernel: &ptx::Function<'a>| {
        let parameter = |it: &Variable| Parameter {
            offset: it.offset,
            size: it.size,
            ty: plain_type(it),
            ..Parameter::default()
        };
        let typed = probes.get(kernel.name).unwrap_or(&kernel.name);
        Declared {
            symbol: kernel.name,
            typed,
            parameters: Some(kernel.parameters.iter().map(parameter).collect()),
        }
    };
    let mentions = LazyCell::new(|| count_mentions(text, program));
    let variable = |variable: &Variable| {
        let (plain, probe) = (plain_type(variable), probes.get(variable.name));
        let probed = probe.and_then(|it| type_names::variable_type(it));
        let is_const = probe.is_some_and(|it| type_names::is_folded(it));
        // A table that kernels index at run time is read from memory, so setting it works.
        let is_table = || matches!(probed, Some(Type::Array(_))) && mentions[variable.name] > 1;
        Some(VariableInfo {
            folded: is_const && !is_table(),
            meaning: Meaning::Plain,
            space: state_space(variable)?,
            symbol: variable.name.to_owned(),
            name: names::source_name(variable.name),
            size: variable.size,
            ty: probed.map(|ty| ty.fitted(variable.size, &plain)).unwrap_or(plain),
        })
    };
    // The driver cannot find a variable that is declared inside a body.
    let mut statements = program.functions.iter().flat_map(|function| function.body.iter().flatten());
    let hidden =
        statements.any(|it| matches!(it, Statement::Variable(inner) if state_space(inner).is_some()));
    // Hand-written PTX may write to a variable whose name looks like one that a compiler makes. Of
    // those, only an empty string has no initialiser.
    let generated = |it: &Variable| {
        names::is_generated(it.name) && (!it.initializer.bytes.is_empty() || is_empty_string(it))
    };
    let is_listed = |it: &&Variable| !generated(it) && !names::is_library_constant(it.name);
    let mut constants = program.variables.iter().filter(|it| state_space(it) == Some(Space::Constant));
    let has = |word: &&str| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some();
    let mut image = Image {
        code: [text.as_bytes(), b"\0"].concat(),
        variables: program.variables.iter().filter(is_listed).filter_map(variable).collect(),
        complete: !hidden,
        lists_all_constants: !hidden && constants.all(|it| is_listed(&it)),
        takes_no_addresses: !["cvta.const", "generic(", ".callprototype", ".calltargets"].iter().any(has),
        ..Image::default()
    };
    kernels::add(&mut image, program.kernels().map(kernel).collect(), long);
    // Text that has an outline can be searched.
    let cooperative = ptx::grid_synchronizing_kernels(text).unwrap_or_default();
    image.kernels.iter_mut().for_each(|kernel| kernel.is_cooperative = cooperative.contains(&*kernel.symbol));
    image
}

/// How often each variable is named, its declaration included.
fn count_mentions<'a>(text: &str, program: &Program<'a>) -> HashMap<&'a str, usize> {
    let mut counts: HashMap<_, _> = program.variables.iter().map(|variable| (variable.name, 0)).collect();
    let code = text.lines().map(|line| line.split("//").next().unwrap_or_default());
    for word in code.flat_map(|line| line.split(|it: char| !it.is_ascii_alphanumeric() && !"_$".contains(it)))
    {
        counts.get_mut(word).into_iter().for_each(|count| *count += 1);
    }
    counts
}

fn is_empty_string(variable: &Variable) -> bool {
    variable.name.strip_prefix("$str").is_some_and(|rest| !rest.contains(char::is_alphabetic))
}

/// `None` for what the host cannot set.
fn state_space(variable: &Variable) -> Option<Space> {
    match variable.space {
        _ if variable.is_extern => None,
        ptx::Space::Const => Some(Space::Constant),
        ptx::Space::Global => Some(Space::Global),
        _ => None,
    }
}

fn plain_type(variable: &Variable) -> Type {
    let scalar = match variable.ty {
        _ if variable.lanes > 1 => return Type::Unknown,
        ptx::Type::F32 => Type::Scalar(Scalar::F32),
        ptx::Type::F64 => Type::Scalar(Scalar::F64),
        _ if variable.elements.is_some() => return Type::Unknown,
        _ if variable.is_pointer => Type::Pointer(Box::new(Type::Void)),
        // Newer compilers declare a float as bits too.
        ptx::Type::B16 | ptx::Type::B32 | ptx::Type::B64 | ptx::Type::F16 => Type::Unknown,
        _ => Type::Word,
    };
    if variable.elements.is_some() {
        Type::Array(Box::new(scalar))
    } else {
        scalar
    }
}
