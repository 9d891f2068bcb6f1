//! What each routine takes, and the checks of a request against that.

use mooring_compiler::Scalar;

use super::matrix::Matrix;
use super::number::Number;
use super::overlap::{is_apart, overlap};
use super::{Call, Operand, Options};
use crate::runtime::context::Context;
use crate::runtime::element::Element;
use crate::runtime::error::{require, Error, Result};
use crate::runtime::usage::Tracked;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routine {
    Axpy,
    Scal,
    Copy,
    Swap,
    Dot,
    Dotc,
    Nrm2,
    Asum,
    Iamax,
    Gemv,
    Ger,
    Symv,
    Trsv,
    Gemm,
    Symm,
    Syrk,
    Trsm,
    Geam,
    Solve,
}

/// An operand's name, and a letter each for its rows, its columns and its batch. Sizes with the same letter must
/// agree, and `1` stands for itself. `B` is the batch's size, or 1 for a matrix that the whole batch shares.
type Parameter = Option<(&'static str, &'static [u8; 3])>;

impl Routine {
    pub(super) const COUNT: usize = Self::Solve as usize + 1;

    #[inline]
    pub fn operand_names(self) -> [&'static str; 4] {
        self.parameters(false).map(|parameter| parameter.map_or("an operand", |parameter| parameter.0))
    }

    #[inline]
    fn parameters(self, right: bool) -> [Parameter; 4] {
        let p = |name, shape| Some((name, shape));
        let (x, y, result) = (p("x", b"n11"), p("y", b"n11"), p("result", b"111"));
        let square = p("a", if right { b"nn1" } else { b"mm1" });
        match self {
            Self::Axpy | Self::Copy | Self::Swap => [x, None, y, None],
            Self::Scal => [None, None, x, None],
            Self::Dot | Self::Dotc => [x, y, result, None],
            Self::Nrm2 | Self::Asum | Self::Iamax => [x, None, result, None],
            Self::Gemv => [p("a", b"mn1"), x, p("y", b"m11"), None],
            Self::Ger => [p("x", b"m11"), y, p("a", b"mn1"), None],
            Self::Symv => [p("a", b"nn1"), x, y, None],
            Self::Trsv => [p("a", b"nn1"), None, x, None],
            Self::Gemm => [p("a", b"mkB"), p("b", b"knB"), p("c", b"mnb"), None],
            Self::Symm => [square, p("b", b"mn1"), p("c", b"mn1"), None],
            Self::Syrk => [p("a", b"nk1"), None, p("c", b"nn1"), None],
            Self::Trsm => [square, None, p("b", b"mn1"), None],
            Self::Geam => [p("a", b"mn1"), p("b", b"mn1"), p("c", b"mn1"), None],
            Self::Solve => [p("a", b"mmb"), p("b", b"mnb"), p("x", b"mnb"), p("status", b"b11")],
        }
    }

    /// The element type of the operand in `place`, when the first one has `first`.
    #[inline]
    fn element(self, place: usize, first: Element) -> Element {
        match (self, place, first.scalar) {
            (Self::Nrm2 | Self::Asum, OUTPUT, Some(part)) => Element::vector(part, 1),
            (Self::Iamax, OUTPUT, _) => Element::vector(Scalar::I64, 1),
            (Self::Solve, STATUS, _) => Element::vector(Scalar::I32, 1),
            _ => first,
        }
    }
}

const OUTPUT: usize = 2;
const STATUS: usize = 3;

#[derive(Clone, Copy)]
struct Argument {
    place: usize,
    name: &'static str,
    letters: &'static [u8; 3],
    element: Element,
}

#[inline]
pub(super) fn check(
    context: &Context,
    routine: Routine,
    operands: &[Option<Operand>; 4],
    options: Options,
) -> Result<Call> {
    let mut matrices = [Matrix::default(); 4];
    let mut given = [Argument { place: 0, name: "", letters: b"111", element: Element::BYTES }; 4];
    let mut count = 0;
    for (place, (parameter, operand)) in
        routine.parameters(options.right).into_iter().zip(operands).enumerate()
    {
        let Some((name, letters)) = parameter else {
            require!(operand.is_none(), "it takes no operand in place {place}.");
            continue;
        };
        let operand = operand.as_ref().ok_or_else(|| Error::argument(format!("{name} is missing.")))?;
        let matrix = operand.buffer.usage().check(context).and_then(|()| Matrix::check(operand));
        matrices[place] = matrix.map_err(|error| error.about(name))?;
        require!(
            !matrices[place].conjugated || (place < OUTPUT && letters[1] != b'1'),
            "{name} is conjugated, which only an input matrix can be."
        );
        given[count] = Argument { place, name, letters, element: operand.buffer.element };
        count += 1;
    }
    let arguments = &given[..count];
    let (input, output) = check_types(routine, arguments)?;
    check_shapes(arguments, &matrices)?;
    check_overlaps(routine, arguments, &matrices)?;
    for (name, [_, imaginary]) in [("alpha", options.alpha), ("beta", options.beta)] {
        require!(
            imaginary == 0.0 || input.is_complex(),
            "{name}: expected a real number, got an imaginary part of {imaginary}."
        );
    }
    require!(
        !options.unit_diagonal || matches!(routine, Routine::Trsv | Routine::Trsm),
        "only a triangular matrix can have a unit diagonal."
    );
    let [a, b, c, status] = matrices;
    require!(
        status.rows < 2 || status.row_step() == 1,
        "status: expected a stride of 1, got {}.",
        status.row_step()
    );
    Ok(Call { routine, options, input, output, a, b, c, status })
}

#[inline]
fn check_types(routine: Routine, arguments: &[Argument]) -> Result<(Number, Number)> {
    let Argument { name, element: first, .. } = arguments[0];
    let is_gemm = routine == Routine::Gemm;
    let input = Number::of(first).filter(|number| is_gemm || !number.is_half()).ok_or_else(|| {
        let half = if is_gemm { "half, bfloat16, " } else { "" };
        Error::argument(format!(
            "{name}: expected elements of {half}float, double or a complex type, got {first}."
        ))
    })?;
    let mut output = input;
    for &Argument { place, name, element, .. } in &arguments[1..] {
        let expected = routine.element(place, first);
        if place == OUTPUT && input.is_half() && Number::of(element) == Some(Number::F32) {
            output = Number::F32;
        } else {
            require!(element == expected, "{name}: expected elements of {expected}, got {element}.");
        }
    }
    Ok((input, output))
}

#[inline]
fn check_shapes(arguments: &[Argument], matrices: &[Matrix; 4]) -> Result<()> {
    // The first size seen for each of b, k, m and n, and whose it is.
    let mut known: [Option<(i64, usize)>; 4] = [None; 4];
    for (at, argument) in arguments.iter().enumerate() {
        let matrix = &matrices[argument.place];
        for (&letter, size) in argument.letters.iter().zip([matrix.rows, matrix.columns, matrix.count]) {
            let (expected, other) = match letter {
                b'1' => (1, at),
                b'B' if size == 1 => continue,
                b'k' => *known[0].get_or_insert((size, at)),
                b'm' => *known[1].get_or_insert((size, at)),
                b'n' => *known[2].get_or_insert((size, at)),
                _ => *known[3].get_or_insert((size, at)),
            };
            if size != expected {
                return Err(mismatch(&arguments[other], argument, matrices));
            }
        }
    }
    Ok(())
}

#[cold]
fn mismatch(first: &Argument, second: &Argument, matrices: &[Matrix; 4]) -> Error {
    let describe = |&Argument { place, name, letters, .. }: &Argument| {
        let ([rows, columns, batch], matrix) = (letters.map(char::from), &matrices[place]);
        let expected = match (columns, batch) {
            ('1', _) => format!("a vector of {rows}"),
            (_, '1') => format!("{rows} x {columns}"),
            _ if matrices.iter().all(|other| other.count < 2) => format!("{rows} x {columns}"),
            _ => format!("a batch of b of {rows} x {columns}"),
        };
        if columns == '1' && (matrix.columns, matrix.count) == (1, 1) {
            format!("{name} is a vector of {} (expected {expected})", matrix.rows)
        } else {
            format!("{name} is {matrix} (expected {expected})")
        }
    };
    let both = if first.place == second.place { String::new() } else { format!("{}, and ", describe(first)) };
    Error::argument(format!("the shapes do not match: {both}{}.", describe(second)))
}

#[inline]
fn check_overlaps(routine: Routine, arguments: &[Argument], matrices: &[Matrix; 4]) -> Result<()> {
    for (at, output) in arguments.iter().enumerate().filter(|(_, argument)| argument.place >= OUTPUT) {
        let written = &matrices[output.place];
        require!(is_apart(written), "the matrices of the output {} overlap each other.", output.name);
        for other in &arguments[..at] {
            let works_in_place = routine == Routine::Geam || (routine == Routine::Solve && other.place == 1);
            require!(
                !overlap(written, &matrices[other.place])
                    || (works_in_place && *written == matrices[other.place]),
                "the output {} overlaps {}.",
                output.name,
                other.name
            );
        }
    }
    Ok(())
}
