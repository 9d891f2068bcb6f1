//! What a file includes and which removed features it uses, found without preprocessing it.
//!
//! Code under a false `#if` counts too. That costs at worst a header that is read and never used.

use std::ops::Range;

use super::lexer::{self, Kind};
use crate::limits;

/// A file name in `#include` or `__has_include`.
pub struct Include {
    /// Where the name is, without its quotes or angle brackets.
    pub span: Range<usize>,
    pub quoted: bool,
}

/// What the files of one compilation use, taken together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Uses {
    references: bool,
    own_references: bool,
    old_warp_functions: bool,
    own_warp_functions: bool,
    pub main: bool,
    /// `#include MACRO`, which only the preprocessor can follow.
    pub computed_include: bool,
}

impl Uses {
    /// Whether `texture<>` or `surface<>` is used and not defined.
    pub fn needs_references(self) -> bool {
        self.references && !self.own_references
    }

    /// Whether `__shfl` or its like is used and not defined.
    pub fn needs_old_warp_functions(self) -> bool {
        self.old_warp_functions && !self.own_warp_functions
    }
}

/// Fails with the line on which brackets nest too deeply.
pub fn scan(text: &str, uses: &mut Uses) -> Result<Vec<Include>, usize> {
    let mut includes = Vec::new();
    let (mut before, mut depth) = ([""; 2], 0usize);
    for token in lexer::code(text) {
        match (before, token.text) {
            (["#", "include"] | ["__has_include", "("], _) => match token.kind {
                Kind::Word => uses.computed_include = true,
                _ => includes.extend(include(text, token.start)),
            },
            ([_, "struct" | "class" | "using"], "texture" | "surface") => uses.own_references = true,
            ([lead, "texture" | "surface"], "<") if !matches!(lead, "." | "(") => uses.references = true,
            (
                [lead, "__shfl" | "__shfl_up" | "__shfl_down" | "__shfl_xor" | "__any" | "__all" | "__ballot"],
                "(",
            ) => {
                let declares =
                    lead.bytes().next().is_some_and(lexer::in_word) && !matches!(lead, "return" | "else");
                *(if declares { &mut uses.own_warp_functions } else { &mut uses.old_warp_functions }) = true;
            }
            (["int", "main"], "(") => uses.main = true,
            _ => {}
        }
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > limits::NESTING {
            return Err(1 + text[..token.start].matches('\n').count());
        }
        before = [before[1], token.text];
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

/// The namespaces around the first `__global__` declaration of `name`, each followed by `::`.
pub fn namespaces_of_kernel(text: &str, name: &str) -> Option<String> {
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
            word if in_kernel && word == name => return Some(scopes.concat()),
            word if token.kind == Kind::Word => opening = opening.map(|outer| outer + word + "::"),
            _ => {}
        }
    }
    None
}
