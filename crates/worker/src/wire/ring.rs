//! The ring: bytes from the application to the worker. A frame may be longer than the ring.

use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};

use super::board::{Board, RING_BYTES};
use super::Frame;

/// A frame's three words, and the length of its body.
pub const HEADER_BYTES: usize = 16;

#[derive(Debug, PartialEq)]
pub enum Stop {
    /// The caller's own wait gave up.
    GaveUp,
    /// The other end's counter is impossible.
    Corrupt,
}

#[derive(Default)]
pub struct Sender {
    pub head: u64,
    /// As last read. Reading it for each frame would take its cache line from the worker.
    tail: u64,
}

impl Sender {
    /// Writes a frame. While the ring is full it calls `wait`, which tells whether to go on.
    #[inline]
    pub fn send(
        &mut self,
        board: &Board,
        frame: Frame,
        body: &[u8],
        mut wait: impl FnMut() -> bool,
    ) -> Result<(), Stop> {
        let [kind, first, second] = frame.words();
        // SAFETY: the sizes are equal, and any bytes are bytes.
        let header = unsafe {
            std::mem::transmute::<[u32; 4], [u8; HEADER_BYTES]>([kind, first, second, body.len() as u32])
        };
        self.write(board, &header, &mut wait)?;
        self.write(board, body, &mut wait)?;
        // Either the worker sees this before it sleeps, or the caller sees it asleep.
        board.head().store(self.head, SeqCst);
        Ok(())
    }

    /// Whether a frame with no body can be sent with no wait.
    pub fn has_room(&self, board: &Board) -> bool {
        self.head.wrapping_sub(board.tail().load(Acquire)) <= (RING_BYTES - HEADER_BYTES) as u64
    }

    #[inline(always)]
    fn write(
        &mut self,
        board: &Board,
        mut bytes: &[u8],
        wait: &mut impl FnMut() -> bool,
    ) -> Result<(), Stop> {
        while !bytes.is_empty() {
            let room = RING_BYTES - (self.head - self.tail) as usize;
            if room == 0 {
                self.wait_for_room(board, wait)?;
                continue;
            }
            let (start, straight) = board.stretch(self.head);
            let (part, rest) = bytes.split_at(bytes.len().min(room).min(straight));
            // SAFETY: the stretch has that many bytes.
            unsafe { start.copy_from_nonoverlapping(part.as_ptr(), part.len()) };
            (self.head, bytes) = (self.head + part.len() as u64, rest);
        }
        Ok(())
    }

    #[cold]
    fn wait_for_room(&mut self, board: &Board, wait: &mut impl FnMut() -> bool) -> Result<(), Stop> {
        let tail = board.tail().load(Acquire);
        if !(self.tail..=self.head).contains(&tail) {
            return Err(Stop::Corrupt);
        }
        if std::mem::replace(&mut self.tail, tail) == tail {
            board.head().store(self.head, SeqCst);
            return if wait() { Ok(()) } else { Err(Stop::GaveUp) };
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Receiver {
    tail: u64,
    head: u64,
}

impl Receiver {
    /// Says that the last frame has been dealt with, and reads the next into `body`. While there are no bytes it calls
    /// `wait` with the number of tries so far, and the head that it last saw.
    #[inline]
    pub fn receive(
        &mut self,
        board: &Board,
        body: &mut Vec<u8>,
        mut wait: impl FnMut(u32, u64),
    ) -> Result<Frame, Stop> {
        board.tail().store(self.tail, Release);
        let mut header = [0u32; 4];
        // SAFETY: the header has that many bytes, and any bytes are words.
        unsafe { self.read(board, header.as_mut_ptr().cast(), HEADER_BYTES, &mut wait) }?;
        let [kind, first, second, length] = header;
        let frame = Frame::of([kind, first, second]).ok_or(Stop::Corrupt)?;
        body.clear();
        body.shrink_to(RING_BYTES);
        body.reserve(length as usize);
        // SAFETY: there is room, and the read fills it.
        unsafe {
            self.read(board, body.as_mut_ptr(), length as usize, &mut wait)?;
            body.set_len(length as usize);
        }
        Ok(frame)
    }

    /// # Safety
    /// `to` has room for `count` bytes.
    #[inline(always)]
    unsafe fn read(
        &mut self,
        board: &Board,
        to: *mut u8,
        count: usize,
        wait: &mut impl FnMut(u32, u64),
    ) -> Result<(), Stop> {
        let (mut done, mut tries) = (0, 0u32);
        while done < count {
            if self.head == self.tail {
                self.head = board.head().load(Acquire);
                if self.head.wrapping_sub(self.tail) > RING_BYTES as u64 {
                    return Err(Stop::Corrupt);
                }
                if self.head == self.tail {
                    if tries == 0 {
                        board.tail().store(self.tail, Release);
                    }
                    wait(tries, self.head);
                    tries = tries.saturating_add(1);
                    continue;
                }
            }
            let (start, straight) = board.stretch(self.tail);
            let part = (count - done).min((self.head - self.tail) as usize).min(straight);
            // SAFETY: both sides have that many bytes.
            unsafe { to.add(done).copy_from_nonoverlapping(start, part) };
            (self.tail, done, tries) = (self.tail + part as u64, done + part, 0);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn config() -> ProptestConfig {
        ProptestConfig {
            cases: 24,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        }
    }

    fn body(index: usize, length: usize) -> Vec<u8> {
        let pattern: Vec<u8> = (0..251).map(|at| (at + index) as u8).collect();
        pattern.repeat(length / 251 + 1)[..length].to_vec()
    }

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn frames_of_any_length_arrive_whole_and_in_order(
            lengths in prop::collection::vec(prop_oneof![4 => 0..300usize, 1 => 0..3 * RING_BYTES], 1..20),
        ) {
            let (board, _) = Board::create().unwrap();
            std::thread::scope(|threads| {
                threads.spawn(|| {
                    let mut sender = Sender::default();
                    for (index, &length) in lengths.iter().enumerate() {
                        let wait = || { std::thread::yield_now(); true };
                        sender.send(&board, Frame::Ask { ticket: index as u32 }, &body(index, length), wait).unwrap();
                    }
                });
                let (mut receiver, mut got) = (Receiver::default(), Vec::new());
                for (index, &length) in lengths.iter().enumerate() {
                    let frame = receiver.receive(&board, &mut got, |_, _| std::thread::yield_now()).unwrap();
                    assert_eq!(frame.words(), [0, index as u32, 0]);
                    assert!(got == body(index, length));
                }
            });
        }

        #[test]
        fn a_sender_refuses_a_tail_that_is_ahead_of_it(tail in RING_BYTES as u64 + 1..) {
            let (board, _) = Board::create().unwrap();
            board.tail().store(tail, Release);
            let sent = Sender::default().send(&board, Frame::Tell, &vec![0; 2 * RING_BYTES], || false);
            prop_assert_eq!(sent, Err(Stop::Corrupt));
        }
    }
}
