//! What the emulated cuBLAS, cuFFT and cuSOLVER share: typed device memory, and a workspace that notices a second user.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use mooring_driver::sys::CUresult::{CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_MISALIGNED_ADDRESS};
use mooring_driver::sys::CUstream;

use crate::call::{require, Error, Result};
use crate::context::Context;
use crate::memory::Range;
use crate::queue::{Fault, Outcome, WorkKind};

/// Equally spaced runs of `T` in device memory: a column-major matrix, or a strided vector.
#[derive(Clone)]
pub(crate) struct Runs<T> {
    /// Empty runs need no memory.
    range: Option<Range>,
    pub length: usize,
    pub count: usize,
    pitch: usize,
    element: PhantomData<fn() -> T>,
}

impl<T: Copy + Default> Runs<T> {
    pub fn new(context: &Context, address: u64, length: i64, count: i64, pitch: i64) -> Result<Self> {
        require(length >= 0 && count >= 0 && pitch >= length.max(1))?;
        let (length, count, pitch) = (length as usize, count as usize, pitch as usize);
        let mut range = None;
        if length > 0 && count > 0 {
            if !address.is_multiple_of(size_of::<T>() as u64) {
                let what = format!("{address:#x} is not aligned to {} bytes", size_of::<T>());
                return Err(Error::misuse(CUDA_ERROR_MISALIGNED_ADDRESS, what));
            }
            let elements = pitch.saturating_mul(count - 1).saturating_add(length);
            range = Some(context.memory.range(address, elements.saturating_mul(size_of::<T>()))?);
        }
        Ok(Self { range, length, count, pitch, element: PhantomData })
    }

    pub fn contiguous(context: &Context, address: u64, length: i64) -> Result<Self> {
        Self::new(context, address, length, 1, length.max(1))
    }

    /// The runs' elements, without the gaps between runs.
    pub fn load(&self) -> std::result::Result<Vec<T>, Fault> {
        let mut values = vec![T::default(); self.length * self.count];
        let host = values.as_mut_ptr();
        // SAFETY: `visit` gives a live run on the device, and its place in `values`.
        self.visit(false, |device, at, length| unsafe {
            host.add(at).copy_from_nonoverlapping(device, length)
        })?;
        Ok(values)
    }

    pub fn store(&self, values: &[T]) -> Outcome {
        assert_eq!(values.len(), self.length * self.count);
        // SAFETY: as in `load`.
        self.visit(true, |device, at, length| unsafe {
            device.copy_from_nonoverlapping(values[at..].as_ptr(), length)
        })
    }

    /// Stores only the elements that `wanted` picks by place in the run and by run.
    pub fn store_where(&self, values: &[T], wanted: impl Fn(usize, usize) -> bool) -> Outcome {
        self.visit(true, |device, at, length| {
            for index in (at..at + length).filter(|index| wanted(index % self.length, index / self.length)) {
                // SAFETY: the element lies in the live run that `visit` gave.
                unsafe { device.add(index - at).write(values[index]) };
            }
        })
    }

    /// Gives each stretch of adjacent elements: its address, the index of its first element, and its length.
    fn visit(&self, writes: bool, mut each: impl FnMut(*mut T, usize, usize)) -> Outcome {
        let Some(range) = &self.range else { return Ok(()) };
        let mapped = range.map()?;
        let start = mapped.as_ptr().cast::<T>();
        let (count, length) =
            if self.pitch == self.length { (1, self.length * self.count) } else { (self.count, self.length) };
        for run in 0..count {
            each(start.wrapping_add(run * self.pitch), run * length, length);
            if writes {
                mapped.note_written(run * self.pitch * size_of::<T>(), length * size_of::<T>());
            }
        }
        Ok(())
    }
}

/// The stream and the workspace that a handle or a plan has been given.
#[derive(Clone, Default)]
pub(crate) struct Binding {
    pub stream: u64,
    pub workspace: Option<u64>,
}

impl Binding {
    /// Enqueues `work`, which needs `workspace_bytes`. The real libraries return wrong numbers when two streams
    /// use one workspace at once. Here the work marks it, and faults if the mark has changed by its end.
    pub fn enqueue(
        &self,
        context: &Context,
        workspace_bytes: usize,
        work: impl Fn(&Context) -> Outcome + Send + Sync + 'static,
    ) -> Result {
        static NEXT_MARK: AtomicU64 = AtomicU64::new(0);
        let stream = context.stream(self.stream as CUstream)?;
        let Some(address) = self.workspace else { return stream.enqueue(WorkKind::Compute, work) };
        if !address.is_multiple_of(256) {
            return Err(Error::misuse(
                CUDA_ERROR_INVALID_VALUE,
                "the workspace is not aligned to 256 bytes".into(),
            ));
        }
        context.memory.range(address, workspace_bytes)?;
        let workspace = Runs::<u64>::contiguous(context, address, 1)?;
        stream.enqueue(WorkKind::Compute, move |context| {
            let mark = [NEXT_MARK.fetch_add(1, Relaxed)];
            workspace.store(&mark)?;
            work(context)?;
            if workspace.load()? != mark {
                return Err(Fault::illegal_address(format!(
                    "the workspace at {address:#x} had two users at once"
                )));
            }
            Ok(())
        })
    }
}
