//! Where a worker process begins. The system's loader runs this library as a program, and no caller needs these.

#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::c_int;

    extern "C" fn main() -> c_int {
        mooring_worker::main()
    }

    // What a C program's `_start` does: the C library sets itself up, and then calls `main`. build.rs makes this the
    // library's entry point.
    #[cfg(target_arch = "x86_64")]
    std::arch::global_asm!(
        ".globl mooring_worker_start",
        ".hidden mooring_worker_start",
        ".pushsection .text.mooring_worker_start, \"ax\"",
        "mooring_worker_start:",
        "xor ebp, ebp",
        "mov r9, rdx",
        "pop rsi",
        "mov rdx, rsp",
        "and rsp, -16",
        "push rax",
        "push rsp",
        "lea r8, [rip + 2f]",
        "mov rcx, r8",
        "lea rdi, [rip + {main}]",
        "call [rip + __libc_start_main@GOTPCREL]",
        "2: ret",
        ".popsection",
        main = sym main,
    );

    #[cfg(target_arch = "aarch64")]
    std::arch::global_asm!(
        ".globl mooring_worker_start",
        ".hidden mooring_worker_start",
        ".pushsection .text.mooring_worker_start, \"ax\"",
        ".balign 4",
        "mooring_worker_start:",
        "mov x29, #0",
        "mov x30, #0",
        "mov x5, x0",
        "ldr x1, [sp]",
        "add x2, sp, #8",
        "mov x6, sp",
        "adrp x0, {main}",
        "add x0, x0, :lo12:{main}",
        "adr x3, 2f",
        "mov x4, x3",
        "bl __libc_start_main",
        "2: ret",
        ".popsection",
        main = sym main,
    );
}

/// What `rundll32` calls. Its arguments are of no use.
#[cfg(windows)]
#[no_mangle]
pub extern "system" fn mooring_worker_main() {
    mooring_worker::main()
}
