//! Which of the driver's result codes last. The numbers are those of cuda.h.

use mooring_driver::code;

#[test]
fn exactly_the_permanent_codes_are_sticky() {
    let sticky: Vec<_> = (0..=code::UNKNOWN).filter(|&result| code::is_sticky(result)).collect();
    assert_eq!(sticky, [214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911]);
}
