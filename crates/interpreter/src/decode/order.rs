//! The order in which diverged threads run.
//!
//! Ranks are a depth-first post-order of the reversed control-flow graph. So an operation that every
//! path from a branch must pass ranks above all that lie between, wherever the compiler placed them,
//! and threads that get there first wait for the rest.

use crate::code::{Action, Op};

/// Ranks one function's operations, the first of which is at `entry`.
pub fn rank(ops: &mut [Op], entry: usize) {
    let end = ops.len();
    let mut predecessors = vec![Vec::new(); end + 1];
    for (index, op) in ops.iter().enumerate() {
        let mut falls = op.guard.is_some();
        match &op.action {
            Action::Branch(target) => predecessors[target - entry].push(index),
            Action::Switch(_, targets) => {
                targets.iter().for_each(|target| predecessors[target - entry].push(index))
            }
            Action::Return | Action::Exit => predecessors[end].push(index),
            _ => falls = true,
        }
        if falls {
            predecessors[index + 1].push(index);
        }
    }
    // What can never reach the end, such as an endless loop, keeps rank 0.
    let (mut seen, mut path, mut rank) = (vec![false; end], vec![end], 0);
    while let Some(&node) = path.last() {
        match predecessors[node].pop() {
            Some(next) if !std::mem::replace(&mut seen[next], true) => path.push(next),
            Some(_) => {}
            None => {
                rank += 1;
                path.pop();
                if let Some(op) = ops.get_mut(node) {
                    op.rank = rank;
                }
            }
        }
    }
}
