//! A context's driver streams, which outlive the instances that use them.

use std::ptr::null_mut;
use std::sync::atomic::Ordering;

use mooring_driver::sys;
use parking_lot::Mutex;
use smallvec::smallvec;

use crate::runtime::base::error::Result;
use crate::runtime::base::Raw;
use crate::runtime::device::context::{cuda, Context, Scope};
use crate::runtime::order::release::{self, Release};
use crate::runtime::order::timeline::{Marks, Timeline};

/// Each idle stream may hold a library's handle and workspace.
const MOST_IDLE: usize = 16;

#[derive(Default)]
pub struct StreamPool {
    /// Locked on its own and never across a driver call, because a fault report reads it.
    all: Mutex<Vec<&'static Timeline>>,
    /// With a driver stream, and perhaps its last holder's work.
    idle: Mutex<Vec<&'static Timeline>>,
    /// Without a driver stream.
    vacant: Mutex<Vec<&'static Timeline>>,
}

/// The use of a timeline, until it is dropped.
pub struct TakenStream(pub &'static Timeline);

impl TakenStream {
    /// A stream with no work on it.
    pub fn take(scope: &Scope) -> Result<Self> {
        let pool = &scope.streams;
        let candidates: Marks = pool.idle.lock().iter().rev().map(|timeline| timeline.latest()).collect();
        for mark in candidates {
            if mark.poll()? {
                let mut idle = pool.idle.lock();
                let found = idle.iter().position(|other| other.index == mark.timeline.index);
                if let Some(at) = found.filter(|_| mark.timeline.latest().is_done()) {
                    return Ok(Self(idle.remove(at)));
                }
            }
        }
        Ok(Self::around(scope.context, create(scope)?, false))
    }

    /// A timeline for a driver stream. A `foreign` one is neither pooled nor destroyed.
    pub fn around(context: &'static Context, raw: sys::CUstream, foreign: bool) -> Self {
        let vacant = context.streams.vacant.lock().pop();
        let timeline = vacant.unwrap_or_else(|| {
            let mut all = context.streams.all.lock();
            let timeline = &*Box::leak(Box::new(Timeline::new(context, all.len() as u32 + 1)));
            all.push(timeline);
            timeline
        });
        timeline.foreign.store(foreign, Ordering::Relaxed);
        timeline.raw.store(raw, Ordering::Release);
        Self(timeline)
    }
}

impl Drop for TakenStream {
    fn drop(&mut self) {
        let mut idle = self.0.context.streams.idle.lock();
        if idle.len() < MOST_IDLE && !self.0.foreign.load(Ordering::Relaxed) {
            idle.push(self.0);
        } else {
            drop(idle);
            retire(self.0);
        }
    }
}

fn create(scope: &Scope) -> Result<sys::CUstream> {
    let (mut raw, flags) = (null_mut(), sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32);
    // SAFETY: the output is valid.
    unsafe { cuda!(scope, cuStreamCreate(&mut raw, flags)) }.map(|()| raw)
}

/// About every fortieth new stream makes the driver grow a table, which waits for every running kernel and holds
/// up other threads' launches. The table never shrinks, so it is grown while the context is new.
pub fn reserve(scope: &Scope) {
    let streams: Vec<_> =
        (0..scope.device.backend.reserved_streams).map_while(|_| create(scope).ok()).collect();
    for stream in streams {
        // SAFETY: the stream is ours, and has no work.
        unsafe { (scope.driver.cuStreamDestroy_v2)(stream) };
    }
}

fn retire(timeline: &'static Timeline) {
    let mut raw = (!timeline.foreign.load(Ordering::Relaxed)).then(|| Raw(timeline.raw()));
    Release::after(timeline.context, smallvec![timeline.latest()]).run(move |scope| {
        if let Some(stream) = raw {
            // SAFETY: the stream is ours, and its work has ended.
            unsafe { cuda!(scope, cuStreamDestroy_v2(stream.get())) }?;
            raw = None;
        }
        timeline.attachments.clear();
        timeline.take_spare_events().into_iter().for_each(|event| release::event(scope.context, event));
        scope.streams.vacant.lock().push(timeline);
        Ok(())
    });
}

impl StreamPool {
    fn timelines(&self) -> Vec<&'static Timeline> {
        self.all.lock().clone()
    }

    /// Whether all of Mooring's work in the context has ended. The context must be current.
    pub fn is_idle(&self) -> Result<bool> {
        self.timelines().into_iter().try_fold(true, |idle, timeline| Ok(idle && timeline.latest().poll()?))
    }

    /// Kernel names, for a fault report. Streams with unfinished work come first.
    pub fn recent_launches(&self) -> Vec<&'static str> {
        let mut timelines = self.timelines();
        timelines.sort_by_cached_key(|timeline| timeline.latest().is_done());
        timelines.into_iter().flat_map(|timeline| timeline.recent.names()).take(12).collect()
    }

    /// Retires the idle streams.
    pub fn clear(&self) {
        let idle = std::mem::take(&mut *self.idle.lock());
        idle.into_iter().for_each(retire);
    }

    /// Drops what is attached to the streams of a lost context.
    pub fn forget(&self) {
        self.timelines().into_iter().for_each(|timeline| timeline.attachments.clear());
    }
}
