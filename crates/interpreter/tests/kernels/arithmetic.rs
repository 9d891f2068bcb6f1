//! The formats below a double, in every rounding mode, against LLVM's soft floats.

use proptest::prelude::*;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::host::{config, Host};

const MODES: [(&str, Round); 4] = [
    ("rn", Round::NearestTiesToEven),
    ("rz", Round::TowardZero),
    ("rm", Round::TowardNegative),
    ("rp", Round::TowardPositive),
];

/// Bits with long runs of zeros and ones, which make ties, subnormals and overflows common.
fn bits() -> impl Strategy<Value = u64> {
    any::<[u64; 4]>().prop_map(|[a, b, c, kind]| {
        [a, a & b & c, a | b | c, a << (b % 64), a & !(b >> (c % 64))][kind as usize % 5]
    })
}

/// Runs `instruction`, whose operands are `%d1` to `%d3`, for each set, and compares `%d0` with the reference.
fn check<F: Float>(instruction: &str, sets: &[[u64; 3]], reference: impl Fn([u64; 3]) -> F) {
    let body = format!(
        "mad.wide.u32 %d4, %t, 24, %out; ld.u64 %d1, [%d4]; ld.u64 %d2, [%d4+8]; ld.u64 %d3, [%d4+16]; \
         {instruction}; st.u64 [%d4], %d0;"
    );
    let results = Host::new("", &body, sets.as_flattened()).run(1, sets.len() as u32).unwrap();
    for (set, result) in sets.iter().zip(results.chunks(3)) {
        let (expected, got) = (reference(*set), value::<F>(result[0]));
        assert!(
            expected.bitwise_eq(got) || expected.is_nan() && got.is_nan(),
            "{instruction} of {set:x?}: {expected} ≠ {got}"
        );
    }
}

fn value<F: Float>(bits: u64) -> F {
    F::from_bits(u128::from(bits) & ((1 << F::BITS) - 1))
}

fn check_format<F: Float>(ty: &str, sets: &[[u64; 3]])
where
    Double: FloatConvert<F>,
{
    let of = value::<F>;
    for (mode, round) in MODES {
        check(&format!("add.{mode}.{ty} %d0, %d1, %d2"), sets, |[a, b, _]| of(a).add_r(of(b), round).value);
        check(&format!("sub.{mode}.{ty} %d0, %d1, %d1"), sets, |[a, ..]| of(a).sub_r(of(a), round).value);
        check(&format!("mul.{mode}.{ty} %d0, %d1, %d2"), sets, |[a, b, _]| of(a).mul_r(of(b), round).value);
        check(&format!("div.{mode}.{ty} %d0, %d1, %d2"), sets, |[a, b, _]| of(a).div_r(of(b), round).value);
        check(&format!("fma.{mode}.{ty} %d0, %d1, %d2, %d3"), sets, |[a, b, c]| {
            of(a).mul_add_r(of(b), of(c), round).value
        });
        check(&format!("cvt.{mode}.{ty}.s64 %d0, %d1"), sets, |[a, ..]| {
            F::from_i128_r((a as i64).into(), round).value
        });
        check(&format!("cvt.{mode}.{ty}.u64 %d0, %d1"), sets, |[a, ..]| {
            F::from_u128_r(a.into(), round).value
        });
        // With an exponent near the narrow formats' ranges.
        let near = sets
            .iter()
            .map(|[a, b, _]| [a & !(0x7ff << 52) | (870 + b % 290) << 52, 0, 0])
            .collect::<Vec<_>>();
        check::<F>(&format!("cvt.{mode}.{ty}.f64 %d0, %d1"), &near, |[a, ..]| {
            value::<Double>(a).convert_r(round, &mut false).value
        });
    }
}

proptest! {
    #![proptest_config(config(4))]

    #[test]
    fn narrow_formats_round_correctly_in_every_mode(sets in prop::collection::vec([bits(), bits(), bits()], 1024)) {
        check_format::<Single>("f32", &sets);
        check_format::<Half>("f16", &sets);
        check_format::<BFloat>("bf16", &sets);
    }
}
