//! cuFFT plans, cached per context. A plan has no work area of its own, so all streams can share it.

use std::ptr::null_mut;
use std::sync::Arc;

use mooring_driver::fft::sys::{cufftHandle, cufftResult_t::*, cufftType, cufftType_t::*};
use mooring_driver::fft::{FORWARD, INVERSE};
use mooring_driver::{Code, Fft};
use parking_lot::Mutex;

use super::Shape;
use crate::runtime::base::error::Result;
use crate::runtime::device::context::Context;
use crate::runtime::features::library::{Attempt, Statuses, Variant, Variants};
use crate::runtime::order::release::Release;
use crate::runtime::order::timeline::Timeline;
use crate::runtime::order::usage::{Tracked, Usage};

const MOST_PLANS: usize = 64;

static STATUSES: Statuses = Statuses {
    library: "cuFFT",
    out_of_memory: CUFFT_ALLOC_FAILED as Code,
    meanings: &[
        (CUFFT_INVALID_VALUE as Code, "it refuses an argument"),
        (CUFFT_EXEC_FAILED as Code, "it could not launch its kernel"),
        (CUFFT_SETUP_FAILED as Code, "it could not start"),
        (CUFFT_INVALID_SIZE as Code, "it does not support these sizes"),
        (CUFFT_NOT_SUPPORTED as Code, "it does not support this transform"),
    ],
};

macro_rules! cufft {
    ($plan:expr, $name:ident($($argument:expr),* $(,)?)) => {
        STATUSES.check($plan.usage.context, ($plan.table.$name)($plan.raw, $($argument),*), stringify!($name))
    };
}

pub type Key = (Shape, cufftType);

pub fn variant(context: &Context, (Shape { sizes, count }, kind): Key, inverse: bool) -> Variant {
    static VARIANTS: [Variants; 6] = [const { Variants::new() }; 6];
    let kinds = [CUFFT_C2C, CUFFT_R2C, CUFFT_C2R, CUFFT_Z2Z, CUFFT_D2Z];
    let traits = sizes
        .into_iter()
        .chain([count])
        .fold(u64::from(inverse), |traits, size| traits.rotate_left(15) ^ size);
    VARIANTS[kinds.iter().position(|&other| other == kind).unwrap_or(kinds.len())].get(context, traits)
}

/// The plans of a context, with the one used last at the end.
#[derive(Default)]
struct Cache(Mutex<Vec<Arc<Plan>>>);

pub struct Plan {
    key: Key,
    table: &'static Fft,
    raw: cufftHandle,
    pub work_bytes: usize,
    /// The plan's tables are in device memory.
    usage: Usage,
    /// Held from setting the stream and the work area until the transform is enqueued.
    turn: Mutex<()>,
}

impl Cache {
    fn find(&self, key: Key) -> Option<Arc<Plan>> {
        let mut plans = self.0.lock();
        let at = plans.iter().rposition(|plan| plan.key == key)?;
        plans[at..].rotate_left(1);
        plans.last().cloned()
    }
}

impl Plan {
    pub fn of(attempt: &Attempt, key: Key) -> Result<Arc<Self>> {
        let cache = attempt.scope.attachments.get::<Cache>();
        if let Some(plan) = cache.find(key) {
            return Ok(plan);
        }
        attempt.slow()?;
        let plan = Arc::new(Self::create(attempt.scope.context, key)?);
        let mut plans = cache.0.lock();
        // Another thread may have made the same plan meanwhile.
        plans.retain(|other| other.key != key);
        if plans.len() == MOST_PLANS {
            plans.remove(0);
        }
        plans.push(plan.clone());
        Ok(plan)
    }

    fn create(context: &'static Context, key: Key) -> Result<Self> {
        static FIRST_PLANS: Variants = Variants::new();
        let table = (context.device.backend.fft)()?;
        let (Shape { sizes, count }, kind) = key;
        let outer = sizes[..2].iter().take_while(|&&size| size == 1).count();
        let (mut sizes, rank) = (sizes.map(|size| size as i64), 3 - outer as i32);
        let (mut raw, mut work_bytes) = (0, 0);
        // SAFETY: the outputs are valid, and there are `rank` sizes. No embedding means packed data.
        unsafe {
            let created = (table.cufftCreate)(&mut raw);
            FIRST_PLANS.get(context, 0).note_use();
            STATUSES.check(context, created, "cufftCreate")?;
            let mut plan =
                Self { key, table, raw, work_bytes, usage: Usage::new(context), turn: Mutex::new(()) };
            cufft!(plan, cufftSetAutoAllocation(0))?;
            let (sizes, packed) = (sizes[outer..].as_mut_ptr(), null_mut());
            cufft!(
                plan,
                cufftMakePlanMany64(
                    rank,
                    sizes,
                    packed,
                    1,
                    0,
                    packed,
                    1,
                    0,
                    kind,
                    count as i64,
                    &mut work_bytes
                )
            )?;
            FIRST_PLANS.get(context, kind as u64).note_use();
            plan.work_bytes = work_bytes;
            Ok(plan)
        }
    }

    /// # Safety
    /// Until the transform ends, the addresses must have the bytes that the plan needs, and nothing else may use
    /// `work`. The context must be current.
    pub unsafe fn execute(
        &self,
        timeline: &Timeline,
        work: u64,
        from: u64,
        to: u64,
        inverse: bool,
    ) -> Result<()> {
        let direction = if inverse { INVERSE } else { FORWARD };
        let _turn = self.turn.lock();
        // SAFETY: the caller's contract.
        unsafe {
            cufft!(self, cufftSetStream(timeline.raw().cast()))?;
            if self.work_bytes > 0 {
                cufft!(self, cufftSetWorkArea(work as _))?;
            }
            match self.key.1 {
                CUFFT_C2C => cufft!(self, cufftExecC2C(from as _, to as _, direction)),
                CUFFT_R2C => cufft!(self, cufftExecR2C(from as _, to as _)),
                CUFFT_C2R => cufft!(self, cufftExecC2R(from as _, to as _)),
                CUFFT_Z2Z => cufft!(self, cufftExecZ2Z(from as _, to as _, direction)),
                CUFFT_D2Z => cufft!(self, cufftExecD2Z(from as _, to as _)),
                CUFFT_Z2D => cufft!(self, cufftExecZ2D(from as _, to as _)),
            }
        }
    }
}

impl Tracked for Plan {
    fn usage(&self) -> &Usage {
        &self.usage
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        let (table, raw) = (self.table, self.raw);
        Release::after(self.usage.context, self.usage.marks()).stalling(0).run(move |scope| {
            // SAFETY: the plan is ours, and its transforms have ended.
            STATUSES.check(scope, unsafe { (table.cufftDestroy)(raw) }, "cufftDestroy")
        });
    }
}
