//! Defines as `#define` lines. NVRTC's `-D` would split a value at its commas.

use super::lexer::{self, Kind};
use crate::Error;

pub fn directives(defines: &[(String, String)]) -> Result<String, Error> {
    let mut text = String::new();
    for (name, value) in defines {
        if !is_macro_name(name) {
            return Err(Error::Invalid(format!(
                "A define's name must be an identifier, with or without parameters, but {name:?} is not."
            )));
        }
        let value = one_line(value)
            .map_err(|fault| Error::Invalid(format!("The value of the define {name} {fault}.")))?;
        // The comment keeps a final backslash from joining the next line.
        text += &format!("#define {name} {value}/**/\n");
    }
    Ok(text)
}

fn is_macro_name(name: &str) -> bool {
    let (word, parameters) = name.split_once('(').unwrap_or((name, ")"));
    let in_list = |byte| lexer::in_word(byte) || b", .".contains(&byte);
    word.starts_with(|first: char| !first.is_ascii_digit())
        && word.bytes().all(lexer::in_word)
        && parameters.strip_suffix(')').is_some_and(|list| list.bytes().all(in_list))
}

fn one_line(value: &str) -> Result<String, &'static str> {
    if value.contains('\0') {
        return Err("has a NUL character");
    }
    let value = value.replace("\r\n", "\n").replace('\r', "\n").replace("\\\n", "") + "\n";
    let (mut line, mut end) = (String::new(), 0);
    for token in lexer::tokens(&value) {
        if token.start > end || token.kind == Kind::Comment {
            line.push(' ');
        }
        end = token.start + token.text.len();
        let closed = token.text.len() > 1 && token.text.ends_with(&['"', '\''][..]);
        match token.kind {
            Kind::Comment if end == value.len() => return Err("has a comment that does not end"),
            Kind::Comment => {}
            Kind::Quoted if token.text.contains('\n') || (token.text.starts_with('"') && !closed) => {
                return Err("has a string that does not end on its line; write a line break as \\n");
            }
            _ => line += token.text,
        }
    }
    Ok(line + " ")
}
