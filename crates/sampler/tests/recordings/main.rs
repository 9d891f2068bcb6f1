//! Holds the sampler to what an NVIDIA H100 (driver 580) answered. record.rs makes the recording.

mod case;
mod cases;
mod replay;

use std::sync::LazyLock;

use case::{Case, Operation};
use mooring_sampler::{Address, Channel, Filter};

/// Each case, with the sampler's answer and the GPU's to each of its queries.
type Comparison = (Case, Vec<([u32; 4], [u32; 4])>);

static COMPARISONS: LazyLock<Vec<Comparison>> = LazyLock::new(|| {
    let mut rest = &include_bytes!("h100.bin")[..];
    let mut field = || {
        let (length, tail) = rest.split_first_chunk().expect("the recording lacks a case");
        let field;
        (field, rest) = tail.split_at(u32::from_le_bytes(*length) as usize);
        field
    };
    let compare = |case: Case| {
        assert_eq!(String::from_utf8_lossy(field()), case.name, "the recording is stale");
        let words: Vec<u32> = field().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        assert_eq!(words.len(), 4 * case.queries.len(), "{}", case.name);
        let answers = replay::answer(&case).into_iter().zip(words.as_chunks().0.iter().copied()).collect();
        (case, answers)
    };
    cases::all().into_iter().map(compare).collect()
});

#[derive(PartialEq)]
enum Kind {
    Exact,
    FilteredFloat,
    SrgbBorder,
    Gradient,
    CubeGradient,
}

fn kind(case: &Case) -> Kind {
    let blends = case.sampling.filter == Filter::Linear || case.sampling.mip_filter == Filter::Linear;
    match case.operation {
        Operation::SampleGradient if case.geometry.is_cube() => Kind::CubeGradient,
        Operation::SampleGradient => Kind::Gradient,
        _ if case.sampling.srgb && case.sampling.address.contains(&Address::Border) => Kind::SrgbBorder,
        Operation::Sample | Operation::SampleLevel if blends && case.format.channel.is_float() => {
            Kind::FilteredFloat
        }
        _ => Kind::Exact,
    }
}

/// Asserts that at least `share` of the answers of a kind have the GPU's bits or are within `tolerance` of
/// them, as a part of the range of the texels' values.
fn assert_agreement(wanted: Kind, tolerance: f32, share: f64) {
    let (mut total, mut misses) = (0, vec![]);
    for (case, answers) in COMPARISONS.iter().filter(|(case, _)| kind(case) == wanted) {
        let range = if matches!(case.format.channel, Channel::F16 | Channel::F32) { 200.0 } else { 1.0 };
        let close =
            |a: u32, b: u32| a == b || (f32::from_bits(a) - f32::from_bits(b)).abs() < tolerance * range;
        total += answers.len();
        for (query, (ours, theirs)) in case.queries.iter().zip(answers) {
            if !(0..4).all(|channel| close(ours[channel], theirs[channel])) {
                misses.push(format!("{}: {query:?} gave {ours:x?}, and the GPU {theirs:x?}", case.name));
            }
        }
    }
    println!("{} of {total} differ by {tolerance} or more", misses.len());
    assert!(total > 0);
    assert!(
        misses.len() as f64 <= total as f64 * (1.0 - share),
        "{} of {total}, first {}",
        misses.len(),
        misses[0]
    );
}

#[test]
fn unfiltered_reads_filtered_integers_gathers_and_surfaces_match_bit_for_bit() {
    assert_agreement(Kind::Exact, 0.0, 1.0);
}

#[test]
fn filtered_floats_match_but_for_a_rare_last_bit() {
    assert_agreement(Kind::FilteredFloat, 0.0, 0.999);
    assert_agreement(Kind::FilteredFloat, 1e-7, 1.0);
}

#[test]
fn an_srgb_border_is_within_one_code() {
    assert_agreement(Kind::SrgbBorder, 0.0, 0.98);
    assert_agreement(Kind::SrgbBorder, 0.01, 1.0);
}

#[test]
fn gradients_choose_nearly_the_same_level() {
    assert_agreement(Kind::Gradient, 0.0, 0.9);
    assert_agreement(Kind::Gradient, 2.0 / 256.0, 0.999);
}

#[test]
fn cubemap_gradients_mostly_choose_nearly_the_same_level() {
    assert_agreement(Kind::CubeGradient, 2.0 / 256.0, 0.95);
}
