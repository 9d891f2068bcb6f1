//! Enough of C++'s tokens to tell code from comments and literals.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name, a keyword or a number.
    Word,
    /// A string or character literal.
    Quoted,
    Comment,
    /// Any other character.
    Mark,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

pub fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Every token of `text`, which has LF line ends.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = text.len() - text[end..].trim_ascii_start().len();
        let (kind, length) = first(&text[start..])?;
        end = start + length;
        Some(Token { kind, text: &text[start..end], start })
    })
}

/// The tokens that are not comments.
pub fn code(text: &str) -> impl Iterator<Item = Token<'_>> {
    tokens(text).filter(|token| token.kind != Kind::Comment)
}

fn first(text: &str) -> Option<(Kind, usize)> {
    let bytes = text.as_bytes();
    let through =
        |from: usize, close: &str| text[from..].find(close).map_or(text.len(), |at| from + at + close.len());
    Some(match *bytes {
        [] => return None,
        [b'/', b'*', ..] => (Kind::Comment, through(2, "*/")),
        [b'/', b'/', ..] => {
            let mut ends = text.match_indices('\n').map(|(at, _)| at);
            (Kind::Comment, ends.find(|&at| bytes[at - 1] != b'\\').unwrap_or(text.len()))
        }
        [quote @ (b'"' | b'\''), ..] => {
            let mut at = 1;
            while at < bytes.len() && bytes[at] != quote && bytes[at] != b'\n' {
                at += 1 + usize::from(bytes[at] == b'\\');
            }
            (Kind::Quoted, (at + usize::from(bytes.get(at) == Some(&quote))).min(text.len()))
        }
        [lead, ..] if in_word(lead) => {
            let inside = |&byte: &u8| in_word(byte) || (byte == b'\'' && lead.is_ascii_digit());
            let length = bytes.iter().position(|byte| !inside(byte)).unwrap_or(text.len());
            match raw_delimiter(&text[..length], &text[length..]) {
                Some(delimiter) => (Kind::Quoted, through(length, &format!("){delimiter}\""))),
                None => (Kind::Word, length),
            }
        }
        _ => (Kind::Mark, text.chars().next()?.len_utf8()),
    })
}

/// The `x` of `R"x(`.
fn raw_delimiter<'a>(prefix: &str, rest: &'a str) -> Option<&'a str> {
    let rest = rest.strip_prefix('"').filter(|_| matches!(prefix, "R" | "LR" | "uR" | "UR" | "u8R"))?;
    Some(&rest[..rest.bytes().take(17).position(|byte| byte == b'(')?])
}
