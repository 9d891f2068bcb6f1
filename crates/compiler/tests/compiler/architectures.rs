//! Which code a device gets.

use std::iter::successors;

use mooring_compiler::{inspect, Request, Target};

use crate::images::{fatbin_with_flags, module, Packing, NEW_HOPPER};
use crate::{assert_says, compiled, request, PTX};

/// PTX for sm_75, sm_80, sm_90a and sm_100f, each with one kernel that is named like `for_90a`. It is the output of
/// CUDA 13.5's `fatbinary --64 --concat --ident=some/file.cu --cmdline="-O3 -v"`.
pub const CONCATENATED: &[u8] = include_bytes!("concat.bin");

fn gpu(compute: u32) -> Target {
    Target { compute, ..NEW_HOPPER }
}

/// Code for a name like `sm_90a` or `compute_90`, with one kernel of that name.
fn code(name: &str) -> Vec<u8> {
    if let Some(architecture) = name.strip_prefix("compute_") {
        return module("8.0", &format!("sm_{architecture}"), &format!(".entry {name}() {{ ret; }}"));
    }
    let source = format!("extern \"C\" __global__ void {name}() {{}}");
    let options = vec![format!("-arch={name}")];
    compiled(&Request { options, target: gpu(number(name)), ..request(source) }).code.clone()
}

fn number(name: &str) -> u32 {
    name.trim_matches(|it: char| !it.is_ascii_digit()).parse().unwrap()
}

fn fatbin_of(names: &str) -> Vec<u8> {
    let flags = |name: &str| match name.chars().last() {
        Some('a') => 0x10_0011,
        Some('f') => 0x20_0011,
        _ => 0x11,
    };
    let codes: Vec<_> = names.split(' ').map(|name| (code(name), number(name), flags(name))).collect();
    let entries: Vec<_> = codes.iter().map(|(code, number, flags)| (&code[..], *number, *flags)).collect();
    fatbin_with_flags(&entries, Packing::Lz4)
}

fn chosen(image: &[u8], target: Target) -> String {
    inspect(image, target).unwrap().kernels[0].name.clone()
}

#[test]
fn a_fatbin_gives_an_entry_that_the_gpu_runs() {
    for (entries, compute, expected) in [
        ("sm_86 sm_87", 89, "sm_86"),
        ("sm_86 sm_87", 87, "sm_87"),
        ("sm_80 compute_80", 87, "compute_80"),
        ("sm_80", 87, "sm_80"),
        ("compute_100f compute_90", 120, "compute_90"),
        ("compute_100f compute_90", 103, "compute_100f"),
        ("compute_100f compute_90", 101, "compute_90"),
        ("sm_100a compute_90", 103, "compute_90"),
        ("sm_100a compute_90", 100, "sm_100a"),
        ("sm_90 sm_90a", 90, "sm_90a"),
        ("compute_90a compute_100a compute_101a compute_103a compute_80", 120, "compute_80"),
    ] {
        assert_eq!(chosen(&fatbin_of(entries), gpu(compute)), expected, "{entries} on {compute}");
    }
    assert_says(inspect(&fatbin_of("sm_100a compute_100f"), gpu(120)), &["compute_100f, sm_100a", "12.0"]);
}

#[test]
fn code_for_a_tegra_or_with_a_suffix_is_refused_by_other_gpus() {
    for (name, compute, said) in
        [("sm_87", 89, "sm_87"), ("sm_100a", 103, "sm_100a"), ("compute_100f", 120, "sm_100f")]
    {
        assert_says(inspect(&code(name), gpu(compute)), &[said, "compute capability"]);
    }
    assert_eq!(chosen(&code("sm_100"), gpu(103)), "sm_100");
    assert_eq!(chosen(&code("compute_87"), gpu(89)), "compute_87");
}

#[test]
fn any_number_of_entries_that_are_too_new_for_the_driver_are_passed_over() {
    let (new, old) = (module("29.0", "sm_80", ""), code("compute_75"));
    let mut entries = vec![(&new[..], 80, 0x11); 10];
    entries.push((&old, 75, 0x11));
    assert_eq!(chosen(&fatbin_with_flags(&entries, Packing::Plain), gpu(90)), "compute_75");
}

#[test]
fn a_fatbin_offers_its_other_entries_in_order_for_when_the_driver_refuses_one() {
    let best = inspect(&fatbin_of("compute_75 sm_80 sm_87 compute_80 sm_86 sm_90"), gpu(89)).unwrap();
    let all: Vec<_> = successors(Some(best), |image| image.next_choice()).collect();
    let names: Vec<_> = all.iter().map(|image| &*image.kernels[0].name).collect();
    assert_eq!(names, ["sm_86", "sm_80", "compute_80", "compute_75"]);
    assert_eq!(all[3].digest, inspect(&code("compute_75"), gpu(89)).unwrap().digest);
}

#[test]
fn entries_that_were_compressed_together_are_found() {
    assert_eq!(chosen(CONCATENATED, PTX), "for_75");
    for (compute, expected) in [(89, "for_80"), (90, "for_90a"), (103, "for_100f"), (120, "for_80")] {
        assert_eq!(chosen(CONCATENATED, gpu(compute)), expected);
    }
    assert_says(inspect(CONCATENATED, gpu(70)), &["compute_75, compute_80, compute_90a, compute_100f"]);
}

/// No NVRTC knows these two. The nearest that CUDA 12 knows to 10.2, and CUDA 13 to 11.1, is a Tegra.
#[test]
fn source_is_compiled_to_code_that_a_gpu_unknown_to_the_compiler_runs() {
    let is_cubin = |compute, source: &str| {
        compiled(&Request { target: gpu(compute), ..request(source) }).code.starts_with(b"\x7fELF")
    };
    assert!(is_cubin(102, "__global__ void k() {}\n#if __CUDA_ARCH__ != 1000\n#error\n#endif"));
    assert!(!is_cubin(111, "__global__ void k() {}"));
}
