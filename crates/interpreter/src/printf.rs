//! C's formatting, for `printf` in a kernel. The host's own cannot be handed a kernel's format string.

use crate::context::Context;
use crate::fault::Outcome;
use crate::limits;
use crate::memory::Area;
use crate::number::Int;

/// A kernel's `long` is the host's.
const LONG: usize = size_of::<std::ffi::c_long>();

/// Past this many, every digit of a double is 0. Rust's formatting takes only so many, so the rest are added.
const EXACT_DIGITS: usize = 1100;

/// One byte more than is printed, which shows that there was more.
const PAST_LIMIT: usize = limits::PRINTF + 1;

/// One thread's arguments: each is aligned to its size, and none is smaller than an `int`.
struct Arguments<'c, 'a, 'g> {
    cx: &'c mut Context<'a, 'g>,
    lane: usize,
    address: u64,
    taken: u64,
}

impl Arguments<'_, '_, '_> {
    fn next(&mut self, size: usize) -> Outcome<u64> {
        let size = size.max(4) as u64;
        let address = self.address.wrapping_add(size - 1) & !(size - 1);
        (self.address, self.taken) = (address.wrapping_add(size), self.taken + 1);
        self.cx.load(self.lane, Area::Generic, address, size as usize)
    }

    /// A width or a precision: digits, or `*`.
    fn amount(&mut self, format: &mut &[u8]) -> Outcome<i64> {
        if take(format, b"*").is_some() {
            return Ok((self.next(4)? as i32).into());
        }
        let digits = std::iter::from_fn(|| take(format, b"0123456789"));
        Ok(digits.fold(0, |amount, digit| (amount * 10 + i64::from(digit - b'0')).min(i32::MAX.into())))
    }
}

fn take(format: &mut &[u8], choices: &[u8]) -> Option<u8> {
    let (&first, rest) = format.split_first().filter(|(first, _)| choices.contains(first))?;
    *format = rest;
    Some(first)
}

struct Conversion {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
}

/// Prints for one thread, and returns how many arguments it took, or -1 for a null format.
pub fn print(cx: &mut Context, lane: usize, format: u64, address: u64) -> Outcome<u64> {
    if format == 0 {
        return Ok(u64::MAX);
    }
    let format = cx.string(lane, format, PAST_LIMIT)?;
    let is_format_cut = format.len() == PAST_LIMIT;
    let (mut format, mut text) = (&format[..], Vec::new());
    let mut arguments = Arguments { cx, lane, address, taken: 0 };
    while !format.is_empty() && text.len() < PAST_LIMIT {
        let start = format;
        format = &format[1..];
        if start[0] != b'%' || !convert(&mut format, &mut arguments, &mut text)? {
            text.extend(&start[..start.len() - format.len()]);
        }
    }
    if is_format_cut || text.len() > limits::PRINTF {
        cut(&mut text);
    }
    arguments.cx.block.grid.device.print(&text);
    Ok(arguments.taken)
}

/// Ends a kernel's text at the limit, and says so.
pub fn cut(text: &mut Vec<u8>) {
    text.truncate(limits::PRINTF);
    text.extend(format!("\n[The emulator cut this text at {} MiB.]\n", limits::PRINTF >> 20).bytes());
}

/// Formats what follows a `%`. False if that is not a conversion.
fn convert(format: &mut &[u8], arguments: &mut Arguments, text: &mut Vec<u8>) -> Outcome<bool> {
    let mut flags: Vec<u8> = std::iter::from_fn(|| take(format, b"-+ #0")).collect();
    let width = arguments.amount(format)?;
    flags.extend((width < 0).then_some(b'-'));
    let precision = match take(format, b".") {
        Some(_) => usize::try_from(arguments.amount(format)?).ok(),
        None => None,
    };
    let size = match (take(format, b"hlzjt"), take(format, b"hl")) {
        (None, _) => 4,
        (Some(b'h'), Some(_)) => 1,
        (Some(b'h'), None) => 2,
        (Some(b'l'), None) => LONG,
        _ => 8,
    };
    let conversion = Conversion { flags, width: (width.unsigned_abs() as usize).min(PAST_LIMIT), precision };
    match take(format, b"%cspdiuoxXfFeEgGaA") {
        None => return Ok(false),
        Some(b'%') => text.push(b'%'),
        Some(b'c') => conversion.pad(text, "", &[arguments.next(4)? as u8], false),
        Some(b's') => {
            let limit = precision.unwrap_or(usize::MAX).min(PAST_LIMIT);
            let string = match arguments.next(8)? {
                0 => b"(null)".to_vec(),
                address => arguments.cx.string(arguments.lane, address, limit)?,
            };
            conversion.pad(text, "", &string, false);
        }
        Some(b'p') => match arguments.next(8)? {
            0 => conversion.pad(text, "", b"(nil)", false),
            address => conversion.pad(text, "0x", format!("{address:x}").as_bytes(), true),
        },
        Some(kind @ (b'd' | b'i' | b'u' | b'o' | b'x' | b'X')) => {
            let value = Int::new(size as u32 * 8, matches!(kind, b'd' | b'i')).value(arguments.next(size)?);
            conversion.integer(text, kind, value);
        }
        Some(kind) => conversion.float(text, kind, f64::from_bits(arguments.next(8)?)),
    }
    Ok(true)
}

impl Conversion {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, negative: bool) -> &'static str {
        let signs = [(negative, "-"), (self.has(b'+'), "+"), (self.has(b' '), " ")];
        signs.into_iter().find(|sign| sign.0).map_or("", |sign| sign.1)
    }

    fn pad(&self, text: &mut Vec<u8>, prefix: &str, body: &[u8], may_use_zeros: bool) {
        let gap = self.width.saturating_sub(prefix.len() + body.len());
        let (before, zeros, after) = match () {
            () if self.has(b'-') => (0, 0, gap),
            () if self.has(b'0') && may_use_zeros => (0, gap, 0),
            () => (gap, 0, 0),
        };
        text.extend(
            [&b" ".repeat(before), prefix.as_bytes(), &b"0".repeat(zeros), body, &b" ".repeat(after)]
                .concat(),
        );
    }

    fn integer(&self, text: &mut Vec<u8>, kind: u8, value: i128) {
        let (magnitude, least) = (value.unsigned_abs(), self.precision.unwrap_or(1).min(PAST_LIMIT));
        let digits = match kind {
            _ if magnitude == 0 && least == 0 => String::new(),
            b'o' => format!("{magnitude:o}"),
            b'x' => format!("{magnitude:x}"),
            b'X' => format!("{magnitude:X}"),
            _ => magnitude.to_string(),
        };
        let digits = zeros(least.saturating_sub(digits.len())) + &digits;
        let prefix = match kind {
            b'd' | b'i' => self.sign(value < 0),
            b'o' if self.has(b'#') && !digits.starts_with('0') => "0",
            b'x' if self.has(b'#') && value != 0 => "0x",
            b'X' if self.has(b'#') && value != 0 => "0X",
            _ => "",
        };
        self.pad(text, prefix, digits.as_bytes(), self.precision.is_none());
    }

    fn float(&self, text: &mut Vec<u8>, kind: u8, value: f64) {
        let mut prefix = self.sign(value.is_sign_negative()).to_owned();
        let (magnitude, digits) = (value.abs(), self.precision.unwrap_or(6).min(PAST_LIMIT));
        let (mut mantissa, exponent) = match kind.to_ascii_lowercase() {
            _ if value.is_nan() => ("nan".into(), String::new()),
            _ if value.is_infinite() => ("inf".into(), String::new()),
            b'f' => (fixed(magnitude, digits), String::new()),
            b'e' => {
                let (mantissa, power) = scientific(magnitude, digits);
                (mantissa, format!("e{power:+03}"))
            }
            b'g' => self.general(magnitude, digits.max(1)),
            _ => {
                prefix += "0x";
                hexadecimal(magnitude, self.precision.map(|_| digits))
            }
        };
        if self.has(b'#') && value.is_finite() && !mantissa.contains('.') {
            mantissa.push('.');
        }
        let mut body = mantissa + &exponent;
        if kind.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            body.make_ascii_uppercase();
        }
        self.pad(text, &prefix, body.as_bytes(), value.is_finite());
    }

    fn general(&self, magnitude: f64, significant: usize) -> (String, String) {
        let (mut mantissa, power) = scientific(magnitude, significant - 1);
        let mut exponent = format!("e{power:+03}");
        if (-4..significant as i32).contains(&power) {
            (mantissa, exponent) =
                (fixed(magnitude, (significant as i32 - 1 - power) as usize), String::new());
        }
        if !self.has(b'#') {
            mantissa = trimmed(&mantissa);
        }
        (mantissa, exponent)
    }
}

/// Without the zeros that end a fraction.
fn trimmed(mantissa: &str) -> String {
    match mantissa.contains('.') {
        true => mantissa.trim_end_matches('0').trim_end_matches('.').into(),
        false => mantissa.into(),
    }
}

fn zeros(count: usize) -> String {
    "0".repeat(count)
}

fn fixed(magnitude: f64, digits: usize) -> String {
    let exact = digits.min(EXACT_DIGITS);
    format!("{magnitude:.exact$}") + &zeros(digits - exact)
}

fn scientific(magnitude: f64, digits: usize) -> (String, i32) {
    let exact = digits.min(EXACT_DIGITS);
    let text = format!("{magnitude:.exact$e}");
    let (mantissa, power) = text.split_once('e').expect("a finite number has an exponent");
    (mantissa.to_owned() + &zeros(digits - exact), power.parse().expect("an exponent is an integer"))
}

fn hexadecimal(magnitude: f64, digits: Option<usize>) -> (String, String) {
    let bits = magnitude.to_bits();
    let power = if bits == 0 { 0 } else { (bits >> 52).max(1) as i32 - 1023 };
    let unit = 1u64 << (52 - 4 * digits.unwrap_or(13).min(13));
    let exact = bits & ((1 << 52) - 1) | u64::from(magnitude.is_normal()) << 52;
    let rounded = (exact + (unit - 1 + ((exact / unit) & 1)) / 2) / unit * unit;
    let all = format!("{:x}.{:013x}", rounded >> 52, rounded & ((1 << 52) - 1));
    let mantissa = match digits {
        None => trimmed(&all),
        Some(0) => all[..1].into(),
        Some(digits) => all[..2 + digits.min(13)].to_owned() + &zeros(digits.saturating_sub(13)),
    };
    (mantissa, format!("p{power:+}"))
}
