//! Copies from one range of device memory to another: within a context, between two, or between back ends.

use std::ptr;
use std::sync::Arc;

use super::{copy_bytes, download, upload, Linear};
use crate::runtime::base::error::{require, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::device::cuda;
use crate::runtime::memory::pages::map_zeroed;
use crate::runtime::order::{Copying, OnStream, Stream, TakenStream, Writing};

/// How much of a copy between back ends is on the host at a time.
const RELAY_BYTES: usize = 16 << 20;

/// Copies between two ranges of the same size. The source may be on any device.
pub fn copy(stream: &Stream, to: Linear, from: Linear) -> Result<()> {
    let scope = stream.lineage.enter()?;
    let origin = from.storage.usage().context;
    to.storage.usage().check(&scope)?;
    to.storage.usage().check_writable()?;
    if !ptr::eq(origin.lineage, scope.lineage) {
        let on = stream.live(&scope, "A copy from another device or context")?;
        let share_a_driver =
            ptr::eq(origin.device.backend, scope.device.backend) && origin.worker.or(scope.worker).is_none();
        return if share_a_driver { between_contexts(on, to, from) } else { through_the_host(on, to, from) };
    }
    from.storage.usage().check(&scope)?;
    let (target, source, bytes) = (to.address, from.address, to.bytes);
    require!(
        target.abs_diff(source) >= bytes as u64,
        "The source and the destination overlap: they are {bytes} bytes long and {} apart.",
        target.abs_diff(source)
    );
    // SAFETY: both ranges are inside their storage.
    let copy = move |on: OnStream| unsafe { copy_bytes(on, target, source, bytes) };
    stream.submit(&scope, Writing::first_of(&[to.storage, from.storage]), copy)
}

/// A resource's uses are all in its own context, so a stream there stands in for the copy.
fn between_contexts(target: OnStream, to: Linear, from: Linear) -> Result<()> {
    let source_scope = from.storage.usage().context.enter()?;
    let stand_in = TakenStream::take(&source_scope)?;
    let (into, out_of) = (target.context.raw.0, source_scope.raw.0);
    let enqueue = |on: OnStream| match to.bytes {
        0 => Ok(()),
        // SAFETY: both ranges are inside their storage, and both contexts were just seen alive.
        bytes => unsafe {
            cuda!(on, cuMemcpyPeerAsync(to.address, into, from.address, out_of, bytes, on.raw()))
        },
    };
    stand_in.on(&source_scope).run(Copying(&[&*from.storage]), |source| {
        let scope = target.context.enter()?;
        let target = target.timeline.within(&scope);
        target.wait_for(source.timeline.mark())?;
        let copied = target.run(Copying(&[&*to.storage]), enqueue)?;
        drop(scope);
        source.wait_for(copied)
    })?;
    Ok(())
}

/// Neither driver knows the other's addresses or events, so this waits for the work that uses the source.
fn through_the_host(target: OnStream, to: Linear, from: Linear) -> Result<()> {
    let origin = from.storage.usage().context;
    let source = Arc::new(Stream::new(TakenStream::take(&origin.enter()?)?, Arc::default()));
    let mut relay = map_zeroed(to.bytes.min(RELAY_BYTES))?;
    for start in (0..to.bytes).step_by(RELAY_BYTES) {
        let range = start..to.bytes.min(start + RELAY_BYTES);
        let relay = &mut relay[..range.len()];
        let fetch =
            |scope| download(&scope, &source, from.part(range.clone()), relay, &mut Wait::unbounded());
        origin.enter().and_then(fetch).inspect_err(|error| {
            if start > 0 {
                to.storage.usage().note_failed_write(error);
            }
        })?;
        upload(target, &to.part(range), relay, &mut Wait::unbounded())?;
    }
    Ok(())
}
