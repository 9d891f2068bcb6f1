//! NVRTC on Windows garbles a file's name unless it is ASCII, even when the file is in memory.

use std::path::Path;

const MARK: &str = "%u";
const DIGITS: usize = 6;

/// The name by which NVRTC knows a file.
pub fn of(name: &str) -> String {
    if cfg!(windows) {
        escape(name)
    } else {
        name.to_owned()
    }
}

/// The option that has NVRTC read headers from a folder.
pub fn include_option(folder: &Path) -> String {
    #[cfg(windows)]
    if let Some(short) = short_name(folder) {
        return format!("-I{short}");
    }
    format!("-I{}", folder.display())
}

/// The 8.3 form of a path that is not ASCII, such as one in a user's own folder. Not every volume keeps these.
#[cfg(windows)]
fn short_name(path: &Path) -> Option<String> {
    #[link(name = "kernel32")]
    extern "system" {
        fn GetShortPathNameW(long: *const u16, short: *mut u16, capacity: u32) -> u32;
    }
    let long: Vec<u16> = path.to_str().filter(|text| !text.is_ascii())?.encode_utf16().chain([0]).collect();
    let mut short = vec![0; 32_768];
    // SAFETY: `long` ends in a NUL, and `short` has the capacity that is given.
    let length = unsafe { GetShortPathNameW(long.as_ptr(), short.as_mut_ptr(), short.len() as u32) };
    String::from_utf16(short.get(..length as usize).filter(|_| length > 0)?).ok()
}

fn escape(name: &str) -> String {
    let spell = |c: char| if c.is_ascii() { c.to_string() } else { format!("{MARK}{:0DIGITS$X}", c as u32) };
    name.chars().map(spell).collect()
}

/// NVRTC's log, with the files' own names.
pub fn restore(log: &str) -> String {
    let mut pieces = log.split(MARK);
    let mut restored = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let escaped =
            piece.get(..DIGITS).and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?));
        match escaped.filter(|c| !c.is_ascii()) {
            Some(c) => restored.extend([c.encode_utf8(&mut [0; 4]), &piece[DIGITS..]]),
            None => restored.extend([MARK, piece]),
        }
    }
    restored
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_log_gets_its_names_back_and_keeps_its_format_strings() {
        let name = super::escape("Déjà/测试.cu");
        assert!(name.is_ascii());
        let log = super::restore(&format!("{name}(3): printf(\"%u of %u\")"));
        assert_eq!(log, "Déjà/测试.cu(3): printf(\"%u of %u\")");
    }
}
