//! What each routine takes, and the checks of a request against that.

use std::ffi::c_int;

use mooring_compiler::Scalar;

use super::{Call, Request};
use crate::runtime::base::element::Element;
use crate::runtime::base::error::{require, Error, Result};
use crate::runtime::device::Context;
use crate::runtime::features::blas::{overlap, Matrix, Number};
use crate::runtime::order::Tracked;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routine {
    Solve,
    Lu,
    SolveLu,
    Cholesky,
    SolveCholesky,
    LeastSquares,
    Svd,
    SymmetricEigen,
}

/// An operand's name, and a letter each for its rows, its columns and its type.
///
/// The first operand is `m` by `n`, and `k` is the smaller of those. `r` is the number of right-hand sides. The types
/// are the first operand's (`T`), its real part's (`R`) and `int` (`I`).
type Parameter = (&'static str, &'static [u8; 3]);

impl Routine {
    fn parameters(self) -> &'static [Parameter] {
        match self {
            Self::Solve => &[("a", b"mmT"), ("b", b"mrT"), ("x", b"mrT")],
            Self::Lu => &[("a", b"mmT"), ("factors", b"mmT"), ("pivots", b"m1I")],
            Self::SolveLu => &[("factors", b"mmT"), ("pivots", b"m1I"), ("b", b"mrT"), ("x", b"mrT")],
            Self::Cholesky => &[("a", b"mmT"), ("factor", b"mmT")],
            Self::SolveCholesky => &[("factor", b"mmT"), ("b", b"mrT"), ("x", b"mrT")],
            Self::LeastSquares => &[("a", b"mnT"), ("b", b"mrT"), ("x", b"nrT")],
            Self::Svd => &[("a", b"mnT"), ("values", b"k1R"), ("u", b"mkT"), ("vh", b"knT")],
            Self::SymmetricEigen => &[("a", b"mmT"), ("values", b"m1R"), ("vectors", b"mmT")],
        }
    }

    /// How many of the operands are inputs.
    pub(super) fn inputs(self) -> usize {
        match self {
            Self::Solve | Self::SolveCholesky | Self::LeastSquares => 2,
            Self::SolveLu => 3,
            _ => 1,
        }
    }

    pub fn operand_name(self, place: usize) -> &'static str {
        self.parameters().get(place).map_or("an operand", |parameter| parameter.0)
    }
}

pub(super) fn check(context: &Context, request: &Request) -> Result<Call> {
    let Request { routine, ref operands, .. } = *request;
    let mut parameters = routine.parameters();
    if matches!(routine, Routine::Svd | Routine::SymmetricEigen) && operands[2..].iter().all(Option::is_none)
    {
        // Only the values are wanted.
        parameters = &parameters[..2];
    }
    if let Some(place) = (parameters.len()..operands.len()).find(|&place| operands[place].is_some()) {
        return Err(Error::argument(format!("it takes no operand in place {place}.")));
    }
    let (mut matrices, mut first, mut sides) = ([Matrix::default(); 4], None, None);
    for (place, &(name, letters)) in parameters.iter().enumerate() {
        let operand =
            operands[place].as_ref().ok_or_else(|| Error::argument(format!("{name} is missing.")))?;
        let usage = operand.buffer.usage();
        let matrix = usage.check(context).and(Matrix::check(operand)).map_err(|error| error.about(name))?;
        matrices[place] = matrix;
        let element = operand.buffer.element;
        check_type(letters[2], *first.get_or_insert(element), element).map_err(|error| error.about(name))?;

        let a = matrices[0];
        let [rows, columns] = [letters[0], letters[1]].map(|letter| match letter {
            b'm' => a.rows,
            b'n' => a.columns,
            b'k' => a.rows.min(a.columns),
            b'r' => *sides.get_or_insert(matrix.columns),
            _ => 1,
        });
        if (matrix.rows, matrix.columns, matrix.count) != (rows, columns, 1) {
            return Err(mismatch([parameters[0].0, name], [a, matrix], [rows, columns], letters));
        }
        require!(
            rows.max(1).saturating_mul(columns.max(1)) <= c_int::MAX.into(),
            "{name}: expected fewer than 2^31 elements, got {matrix}."
        );
        if place >= routine.inputs() {
            usage.check_writable().and(usage.check_intact()).map_err(|error| error.about(name))?;
            require!(!matrix.conjugated, "{name} is conjugated, which only an input matrix can be.");
            for other in routine.inputs()..place {
                let other_name = parameters[other].0;
                require!(!overlap(&matrix, &matrices[other]), "the output {name} overlaps {other_name}.");
            }
        }
    }
    let number = first.and_then(Number::of).expect("the first operand's type has been checked");
    Ok(Call { request: request.clone(), number, matrices })
}

fn check_type(letter: u8, first: Element, element: Element) -> Result<()> {
    let (Some(part), true) = (first.scalar, Number::of(first).is_some_and(|number| !number.is_half())) else {
        return Err(Error::argument(format!(
            "expected elements of float, double or a complex type, got {first}."
        )));
    };
    let expected = match letter {
        b'R' => Element::vector(part, 1),
        b'I' => Element::vector(Scalar::I32, 1),
        _ => first,
    };
    require!(element == expected, "expected elements of {expected}, got {element}.");
    Ok(())
}

fn mismatch(
    [first, name]: [&str; 2],
    [a, got]: [Matrix; 2],
    [rows, columns]: [i64; 2],
    letters: &[u8; 3],
) -> Error {
    Error::argument(if got.count != 1 {
        format!("{name}: expected one matrix, got {got}.")
    } else if name == first {
        format!("{name}: expected a square matrix, got {got}.")
    } else if letters[1] == b'1' && got.columns == 1 {
        format!(
            "the shapes do not match: {first} is {a}, and {name} is a vector of {} (expected {rows}).",
            got.rows
        )
    } else {
        format!("the shapes do not match: {first} is {a}, and {name} is {got} (expected {rows} x {columns}).")
    })
}
