//! Divergence, barriers, calls and waiting.

use std::time::{Duration, Instant};

use crate::host::{each, results, Host};

#[test]
fn threads_join_after_a_branch_even_when_one_side_is_placed_last() {
    let body = "setp.lt.u32 %p0, %t, 5; @%p0 bra COLD; JOIN: activemask.b32 %r0; bra END; \
                COLD: add.u32 %r1, %t, 1; bra JOIN; END:";
    assert_eq!(results("", body, 32), [0xffff_ffff; 32]);
}

#[test]
fn threads_join_after_a_loop_that_they_leave_at_different_times() {
    let body = "mov.u32 %r1, 0; bra TEST; DONE: activemask.b32 %r0; xor.b32 %r0, %r0, %r1; bra END; \
                TEST: setp.ge.u32 %p0, %r1, %t; @%p0 bra DONE; add.u32 %r1, %r1, 1; bra TEST; END:";
    assert_eq!(results("", body, 20), each(20, |t| 0xfffff ^ t));
}

#[test]
fn a_shuffle_pairs_threads_that_reach_it_by_different_instructions() {
    let body = "and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra EVEN; \
                add.u32 %r2, %t, 100; shfl.sync.bfly.b32 %r0, %r2, 1, 31, -1; bra END; \
                EVEN: shfl.sync.bfly.b32 %r0, %t, 1, 31, -1; END:";
    assert_eq!(results("", body, 32), each(32, |t| if t % 2 == 0 { t + 101 } else { t - 1 }));
}

#[test]
fn a_vote_does_not_wait_for_threads_that_exit() {
    let body = "setp.lt.u32 %p0, %t, 7; @%p0 bra VOTE; exit; VOTE: vote.sync.ballot.b32 %r0, %p0, -1;";
    assert_eq!(results("", body, 32), each(32, |t| if t < 7 { 0x7f } else { 0 }));
}

#[test]
fn a_barrier_counts_only_the_threads_that_are_left() {
    let body = "setp.ge.u32 %p0, %t, 70; @%p0 exit; setp.ge.u32 %p1, %t, 10; bar.red.popc.u32 %r0, 0, !%p1;";
    assert_eq!(results("", body, 200), each(200, |t| if t < 70 { 10 } else { 0 }));
}

#[test]
fn a_consumer_waits_at_a_named_barrier_for_a_producer_that_does_not() {
    let body = "setp.lt.u32 %p0, %t, 32; @%p0 bra TAKE; setp.ge.u32 %p0, %t, 64; @%p0 exit; \
                st.shared.u32 [cell], 42; bar.arrive 3, 64; exit; TAKE: bar.sync 3, 64; ld.shared.u32 %r0, [cell];";
    assert_eq!(results(".shared .u32 cell;", body, 96), each(96, |t| if t < 32 { 42 } else { 0 }));
}

#[test]
fn threads_of_one_warp_can_take_turns_at_a_lock() {
    let body = "SPIN: atom.global.cas.b32 %r0, [%out], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra SPIN; \
                ld.volatile.global.u32 %r1, [%out+8]; add.u32 %r1, %r1, 1; st.volatile.global.u32 [%out+8], %r1; \
                membar.gl; atom.global.exch.b32 %r0, [%out], 0;";
    assert_eq!(Host::new("", body, &[0, 0]).run(3, 70).unwrap(), [0, 210]);
}

#[test]
fn blocks_can_wait_for_later_blocks() {
    let body = "red.global.add.u32 [%out], 1; \
                SPIN: ld.volatile.global.u32 %r0, [%out]; setp.lt.u32 %p0, %r0, 12; @%p0 bra SPIN; \
                red.global.add.u32 [%out+8], %r0;";
    assert_eq!(Host::new("", body, &[0, 0]).run(12, 1).unwrap(), [12, 144]);
}

#[test]
fn atomics_from_many_blocks_lose_nothing() {
    let host = Host::new("", "cvt.u64.u32 %d0, %t; red.global.add.u64 [%out], %d0;", &[0]);
    assert_eq!(host.run(2000, 100).unwrap(), [200_000 * 199_999 / 2]);
}

#[test]
fn the_timer_counts_real_nanoseconds() {
    let body = "mov.u64 %d0, %globaltimer; SPIN: nanosleep.u32 1000; sub.u64 %d1, %globaltimer, %d0; \
                setp.lt.u64 %p0, %d1, 30000000; @%p0 bra SPIN; st.global.u64 [%out], %d1;";
    let (host, start) = (Host::new("", body, &[0]), Instant::now());
    let measured = Duration::from_nanos(host.run(1, 1).unwrap()[0]);
    assert!((Duration::from_millis(30)..=start.elapsed()).contains(&measured));
}

pub const SUM_TO: &str = ".func (.param .b32 sum) sum_to(.param .b32 n) { .reg .b32 %r<3>; .reg .pred %p; \
    .local .b32 kept; ld.param.b32 %r0, [n]; st.local.b32 [kept], %r0; setp.eq.u32 %p, %r0, 0; @%p bra BASE; \
    { .param .b32 a; .param .b32 b; sub.u32 %r1, %r0, 1; st.param.b32 [a], %r1; call (b), sum_to, (a); \
    ld.param.b32 %r2, [b]; } ld.local.b32 %r1, [kept]; add.u32 %r0, %r1, %r2; BASE: st.param.b32 [sum], %r0; ret; }";

/// Calls `callee` with `%r0`, and leaves the result there.
pub fn call(callee: &str) -> String {
    format!("{{ .param .b32 a; .param .b32 b; st.param.b32 [a], %r0; call (b), {callee}, (a); ld.param.b32 %r0, [b]; }}")
}

#[test]
fn each_thread_recurses_to_its_own_depth() {
    let body = format!("mul.lo.u32 %r0, %t, 9; {}", call("sum_to"));
    assert_eq!(results(SUM_TO, &body, 100), each(100, |t| (0..=t * 9).sum()));
}

#[test]
fn threads_call_different_functions_through_a_table() {
    let declarations = format!(
        "{SUM_TO} .func (.param .b32 y) twice(.param .b32 x) {{ .reg .b32 %r; .shared .b32 unused[3]; \
         st.shared.b32 [unused+8], 1; ld.param.b32 %r, [x]; shl.b32 %r, %r, 1; st.param.b32 [y], %r; }} \
         .const .u64 table[2] = {{sum_to, twice}}; .global .u64 second = generic(table)+8;"
    );
    let body = format!(
        "ld.global.u64 %d0, [second]; and.b32 %r0, %t, 1; mad.wide.s32 %d0, %r0, -8, %d0; ld.u64 %d1, [%d0]; \
         mov.u32 %r0, %t; {}",
        call("%d1")
    );
    assert_eq!(
        results(&declarations, &body, 40),
        each(40, |t| if t % 2 == 0 { 2 * t } else { (0..=t).sum() })
    );
}

#[test]
fn an_indexed_branch_sends_each_thread_to_its_case() {
    let body = "rem.u32 %r1, %t, 3; cases: .branchtargets A, B, C; brx.idx %r1, cases; \
                C: mov.u32 %r0, 30; bra END; A: mov.u32 %r0, 10; bra END; B: mov.u32 %r0, 20; END:";
    assert_eq!(results("", body, 33), each(33, |t| t % 3 * 10 + 10));
}

#[test]
fn scopes_keep_their_own_registers_and_labels() {
    let step = "{ .reg .b32 %r1; mov.u32 %r1, 5; bra SKIP; mov.u32 %r1, 0; SKIP: add.u32 %r0, %r0, %r1; }";
    let body = format!("mov.u32 %r0, 0; mov.u32 %r1, 100; {step} {step} add.u32 %r0, %r0, %r1;");
    assert_eq!(results("", &body, 1), [110]);
}

#[test]
fn dynamic_shared_memory_follows_the_static() {
    let declarations =
        ".shared .b8 fixed[5]; .shared .b8 unused[99]; .extern .shared .align 8 .b8 dynamic[];";
    let body = "st.shared.u8 [fixed+4], 1; st.shared.u64 [dynamic], 7; cvta.shared.u64 %d0, dynamic; ld.u64 %d1, [%d0]; \
                ld.shared.u8 %d2, [fixed+4]; st.global.v2.u64 [%out], {%d1, %d2}; st.global.u64 [%out+16], dynamic;";
    let mut host = Host::new(declarations, body, &[0; 3]);
    host.shared_bytes = 8;
    assert_eq!(host.run(1, 1).unwrap(), [7, 1, 16]);
}
