//! Bytes, as any editor saves them, to text with LF line ends.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::lexer;

/// `None` when the bytes are not text.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let text = characters(bytes);
    // A C string's terminator, and the end-of-file mark of DOS editors.
    let text = text.trim_end_matches(['\0', '\x1a']);
    if text.contains('\0') {
        return None;
    }
    let mut text = text.to_owned();
    // Files that were joined keep their byte-order marks, and a twice-converted line ends in CR CR LF.
    if text.contains(['\r', '\u{feff}']) {
        for (from, to) in [("\u{feff}", ""), ("\r\r\n", "\n"), ("\r\n", "\n"), ("\r", "\n")] {
            text = text.replace(from, to);
        }
    }
    Some(text)
}

/// Code that was pasted from a web page has spaces that the compiler does not know. Literals keep theirs.
pub fn with_plain_spaces(text: String) -> String {
    let is_space =
        |character: char| !character.is_ascii() && (character.is_whitespace() || character == '\u{200b}');
    if text.is_ascii() || !text.contains(is_space) {
        return text;
    }
    let (mut plain, mut copied) = (String::new(), 0);
    for space in lexer::tokens(&text).filter(|token| token.text.starts_with(is_space)) {
        plain.extend([&text[copied..space.start], " "]);
        copied = space.start + space.text.len();
    }
    plain + &text[copied..]
}

fn characters(bytes: &[u8]) -> Cow<'_, str> {
    let utf32 = |unit: fn([u8; 4]) -> u32| {
        let units = bytes.as_chunks().0.iter().map(|&chunk| unit(chunk));
        units.map(|unit| char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    };
    let encoding = match bytes {
        [0xff, 0xfe, 0, 0, ..] => return utf32(u32::from_le_bytes),
        [0, 0, 0xfe, 0xff, ..] => return utf32(u32::from_be_bytes),
        // Source starts with an ASCII character, which shows UTF-16 that has no mark.
        [1..=0x7f, 0, _, _, ..] => Some(UTF_16LE),
        [0, 1..=0x7f, _, _, ..] => Some(UTF_16BE),
        _ => Encoding::for_bom(bytes).map(|(encoding, _)| encoding),
    };
    match (encoding, std::str::from_utf8(bytes)) {
        (Some(encoding), _) => encoding.decode_with_bom_removal(bytes).0,
        (None, Ok(text)) => text.into(),
        (None, Err(_)) => WINDOWS_1252.decode_without_bom_handling(bytes).0,
    }
}
