//! What a file includes and which removed features it uses, found without preprocessing it.
//!
//! Code under a false `#if` counts too. That costs at worst a header that is read and never used.

use std::collections::HashMap;
use std::ops::Range;

use super::lexer::{self, Kind};
use crate::limits;

const WARP_FUNCTIONS: [&str; 7] =
    ["__shfl", "__shfl_up", "__shfl_down", "__shfl_xor", "__any", "__all", "__ballot"];

/// A file name in `#include` or `__has_include`.
pub struct Include {
    /// Where the name is, without its quotes or angle brackets.
    pub span: Range<usize>,
    pub quoted: bool,
}

/// Something that CUDA once declared. A file may use it, or declare it for itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Removed {
    used: bool,
    declared: bool,
}

impl Removed {
    pub fn is_needed(self) -> bool {
        self.used && !self.declared
    }
}

/// What the files of one compilation use, taken together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Uses {
    pub texture: Removed,
    pub surface: Removed,
    /// `__shfl` and its like.
    pub warp_functions: Removed,
    pub main: bool,
    /// `#include MACRO`, which only the preprocessor can follow.
    pub computed_include: bool,
}

impl Uses {
    fn reference(&mut self, name: &str) -> &mut Removed {
        if name == "texture" {
            &mut self.texture
        } else {
            &mut self.surface
        }
    }
}

/// Fails with the line that passes a limit, and which limit that is.
pub fn scan(text: &str, uses: &mut Uses) -> Result<Vec<Include>, (usize, String)> {
    let mut includes = Vec::new();
    let (mut window, mut depth, mut run) = ([""; 4], 0usize, 0);
    for token in lexer::code(text) {
        window = [window[1], window[2], window[3], token.text];
        match window {
            [_, "#", "include", _] | [_, "__has_include", "(", _] => match token.kind {
                Kind::Word => uses.computed_include = true,
                _ => includes.extend(include(text, token.start)),
            },
            [.., "struct" | "class" | "using", name @ ("texture" | "surface")] => {
                uses.reference(name).declared = true
            }
            // What follows the first word tells template arguments from a comparison.
            [name @ ("texture" | "surface"), "<", _, next]
                if token.kind == Kind::Word || ",<>:".contains(next) =>
            {
                uses.reference(name).used = true;
            }
            [_, lead, name, "("] if WARP_FUNCTIONS.contains(&name) => {
                let declares =
                    lead.bytes().next().is_some_and(lexer::in_word) && !matches!(lead, "return" | "else");
                uses.warp_functions.declared |= declares;
                uses.warp_functions.used = true;
            }
            [_, "int", "main", "("] => uses.main = true,
            _ => {}
        }
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        run = if matches!(token.text, ";" | "," | "{" | "}" | "#") { 0 } else { run + 1 };
        let excess = match (depth > limits::NESTING, run > limits::EXPRESSION) {
            (true, _) => format!("brackets nest more than {} deep, which is the limit", limits::NESTING),
            (_, true) => {
                format!("an expression has more than {} tokens, which is the limit", limits::EXPRESSION)
            }
            _ => continue,
        };
        return Err((1 + text[..token.start].matches('\n').count(), excess));
    }
    Ok(includes)
}

fn include(text: &str, start: usize) -> Option<Include> {
    const LONGEST_PATH: usize = 4096;
    let close = match text.as_bytes()[start] {
        b'"' => b'"',
        b'<' => b'>',
        _ => return None,
    };
    let name = &text.as_bytes()[start + 1..];
    let length =
        name.iter().take(LONGEST_PATH).position(|&byte| matches!(byte, b'"' | b'<' | b'>' | b'\n'))?;
    (name[length] == close).then_some(Include { span: start + 1..start + 1 + length, quoted: close == b'"' })
}

/// Qualifies the values of `names` with the namespaces around their keys' `__global__` declarations.
pub fn qualify_kernels(text: &str, names: &mut HashMap<&str, String>) {
    let mut scopes: Vec<String> = Vec::new();
    let (mut opening, mut in_kernel) = (None::<String>, false);
    for token in lexer::code(text) {
        match token.text {
            "namespace" => opening = Some(String::new()),
            "__global__" => in_kernel = true,
            "{" | ";" | "}" => {
                match (token.text, opening.take()) {
                    ("{", opened) => scopes.push(opened.unwrap_or_default()),
                    ("}", _) => drop(scopes.pop()),
                    _ => {}
                }
                in_kernel = false;
            }
            word if token.kind == Kind::Word => match names.get_mut(word).filter(|_| in_kernel) {
                Some(name) => (*name, in_kernel) = (scopes.concat() + word, false),
                None => opening = opening.map(|outer| outer + word + "::"),
            },
            _ => {}
        }
    }
}
