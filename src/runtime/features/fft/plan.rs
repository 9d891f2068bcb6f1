//! cuFFT plans, cached per context. A plan has no work area of its own, so all streams can share it.

use std::ptr::null_mut;
use std::sync::Arc;

use mooring_driver::fft::sys::{cufftHandle, cufftResult_t::*, cufftType, cufftType_t::*};
use mooring_driver::fft::{FORWARD, INVERSE};
use mooring_driver::{Code, Fft};
use parking_lot::{Mutex, MutexGuard};

use super::Shape;
use crate::runtime::base::attachments::Attachment;
use crate::runtime::base::error::Result;
use crate::runtime::base::store::Store;
use crate::runtime::device::{Context, Scope};
use crate::runtime::features::library::{Attempt, Statuses, Variant, Variants};
use crate::runtime::memory::trim::create_or_reclaim;
use crate::runtime::order::{OnStream, Release, Tracked, Usage};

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
        // cufft.h has these from CUDA 13 on.
        (17, "a library that it needs is missing, such as NVRTC or nvJitLink"),
        (18, "NVRTC could not compile its kernel"),
        (19, "nvJitLink could not link its kernel"),
    ],
};

macro_rules! cufft {
    ($scope:expr, $plan:expr, $name:ident($($argument:expr),* $(,)?)) => {
        STATUSES.check($scope, ($plan.table.$name)($plan.raw, $($argument),*), stringify!($name))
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

/// The plans of a context. Using one makes it the newest.
#[derive(Default)]
struct Cache(Mutex<Store<Key, Arc<Plan>, MOST_PLANS>>);

impl Attachment for Cache {
    fn clear(&self) {
        self.0.lock().clear();
    }
}

pub struct Plan {
    kind: cufftType,
    table: &'static Fft,
    raw: cufftHandle,
    pub work_bytes: usize,
    /// The plan's tables are in device memory.
    usage: Usage,
    /// Held from setting the stream and the work area until the transform is enqueued.
    pub turn: Mutex<()>,
}

/// The addresses and the direction of one transform.
#[derive(Clone, Copy)]
pub struct Transform {
    pub work: u64,
    pub from: u64,
    pub to: u64,
    pub inverse: bool,
}

impl Plan {
    pub fn of(attempt: &mut Attempt, key: Key) -> Result<Arc<Self>> {
        let scope = attempt.scope;
        let cache = &scope.attachments.get::<Cache>().0;
        let mut plans = cache.lock();
        let plan = match plans.take(&key) {
            Some(plan) => plan,
            None => {
                drop(plans);
                attempt.wait.allow_slow()?;
                let created = create_or_reclaim(scope, &mut attempt.wait, || Self::create(scope, key))?;
                plans = cache.lock();
                // Another thread may have made the same plan meanwhile.
                plans.take(&key).unwrap_or(Arc::new(created))
            }
        };
        plans.put(key, plan.clone());
        Ok(plan)
    }

    fn create(scope: &Scope, key: Key) -> Result<Self> {
        static FIRST_PLANS: Variants = Variants::new();
        let context = scope.context;
        let table = scope.fft()?;
        let (Shape { sizes, count }, kind) = key;
        let outer = sizes[..2].iter().take_while(|&&size| size == 1).count();
        let (mut sizes, rank) = (sizes.map(|size| size as i64), 3 - outer as i32);
        let (mut raw, mut work_bytes) = (0, 0);
        // SAFETY: the outputs are valid, and there are `rank` sizes. No embedding means packed data.
        unsafe {
            let created = (table.cufftCreate)(&mut raw);
            FIRST_PLANS.get(context, 0).note_use();
            STATUSES.check(scope, created, "cufftCreate")?;
            let mut plan =
                Self { kind, table, raw, work_bytes, usage: Usage::new(context), turn: Mutex::new(()) };
            cufft!(scope, plan, cufftSetAutoAllocation(0))?;
            let (sizes, packed) = (sizes[outer..].as_mut_ptr(), null_mut());
            cufft!(
                scope,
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
    /// `work`.
    pub unsafe fn execute(&self, _turn: MutexGuard<()>, on: OnStream, transform: Transform) -> Result<()> {
        let Transform { work, from, to, inverse } = transform;
        let direction = if inverse { INVERSE } else { FORWARD };
        // SAFETY: the caller's contract.
        unsafe {
            cufft!(on.scope, self, cufftSetStream(on.raw().cast()))?;
            if self.work_bytes > 0 {
                cufft!(on.scope, self, cufftSetWorkArea(work as _))?;
            }
            match self.kind {
                CUFFT_C2C => cufft!(on.scope, self, cufftExecC2C(from as _, to as _, direction)),
                CUFFT_R2C => cufft!(on.scope, self, cufftExecR2C(from as _, to as _)),
                CUFFT_C2R => cufft!(on.scope, self, cufftExecC2R(from as _, to as _)),
                CUFFT_Z2Z => cufft!(on.scope, self, cufftExecZ2Z(from as _, to as _, direction)),
                CUFFT_D2Z => cufft!(on.scope, self, cufftExecD2Z(from as _, to as _)),
                CUFFT_Z2D => cufft!(on.scope, self, cufftExecZ2D(from as _, to as _)),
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
        Release::after(self.usage.context, self.usage.marks()).stalling().run(move |scope| {
            // SAFETY: the plan is ours, and its transforms have ended.
            STATUSES.check(scope, unsafe { (table.cufftDestroy)(raw) }, "cufftDestroy")
        });
    }
}
