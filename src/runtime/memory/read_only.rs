//! Device memory that the hardware protects from writes.

use mooring_driver::mapping::{ok, Mapper};

use super::account::{Charge, Limit, Purpose};
use super::trim::allocate_or_reclaim;
use super::{free_after, Allocation};
use crate::runtime::base::error::Result;
use crate::runtime::base::wait::Wait;
use crate::runtime::device::{cuda, Context, Scope};
use crate::runtime::order::{Marks, Tracked};

/// Whole pages that nothing else shares. Dropping it frees them.
struct Mapping {
    context: &'static Context,
    address: u64,
    bytes: usize,
    _charge: Option<Charge>,
}

fn mapper(scope: &Scope) -> Mapper {
    Mapper { driver: scope.driver(), device: scope.device.raw, shares: false }
}

fn pages(scope: &Scope, bytes: usize) -> Result<usize> {
    let unit = scope.take(mapper(scope).granularity(), "cuMemGetAllocationGranularity")?;
    Ok(bytes.next_multiple_of(unit))
}

impl Mapping {
    fn new(scope: &Scope, wanted: usize) -> Result<Self> {
        let made = |address, bytes| Self { context: scope.context, address, bytes, _charge: None };
        if let Some(session) = scope.session() {
            return Ok(made(scope.take(session.allocate(wanted, true), "cuMemCreate")?, wanted));
        }
        let (mapper, bytes) = (mapper(scope), pages(scope, wanted)?);
        let address = scope.take(mapper.reserve(bytes, 0), "cuMemAddressReserve")?;
        // SAFETY: the addresses were just reserved, and are freed only if nothing is mapped there.
        let mapped = unsafe {
            let mapped = mapper.create(bytes, |memory| mapper.map(address, bytes, memory));
            mapped.inspect_err(|_| _ = (mapper.driver.cuMemAddressFree)(address, bytes))
        };
        let mapping = scope.take(mapped, "cuMemCreate").map(|()| made(address, bytes))?;
        scope.take(ok(scope.device.backend.claim(address, wanted)), "cuMemMap").map(|()| mapping)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let Self { context, address, bytes, .. } = *self;
        let mut is_mapped = true;
        // SAFETY: the mapping is ours, and the work that used it has ended.
        free_after(context, Marks::new(), bytes, move |scope| unsafe {
            if scope.session().is_some() {
                return cuda!(scope, cuMemFree_v2(address));
            }
            if is_mapped {
                cuda!(scope, cuMemUnmap(address, bytes))?;
                is_mapped = false;
            }
            cuda!(scope, cuMemAddressFree(address, bytes))
        });
    }
}

impl Allocation {
    /// Uninitialised memory that can be [sealed](Self::seal).
    pub fn sealable(scope: &Scope, bytes: usize, limit: &Limit) -> Result<Self> {
        if bytes == 0 {
            return Ok(Self::foreign(scope.context, 0, 0, Some(Box::new(()))));
        }
        let room = limit.reserve(bytes)?;
        let mut mapping =
            allocate_or_reclaim(scope, bytes, &mut Wait::unbounded(), || Mapping::new(scope, bytes))?;
        mapping._charge = Some(room.fill(Purpose::Resource));
        Ok(Self::foreign(scope.context, mapping.address, bytes, Some(Box::new(mapping))))
    }

    /// Makes a kernel's write a fault, and any other write an error.
    ///
    /// # Safety
    /// It was made by [`Self::sealable`], and its writes have ended.
    pub unsafe fn seal(&self, scope: &Scope) -> Result<()> {
        self.usage().check_intact()?;
        let sealed = match scope.session() {
            _ if self.bytes == 0 => Ok(()),
            Some(session) => session.seal(self.address),
            // SAFETY: the caller's promise.
            None => unsafe { mapper(scope).seal(self.address, pages(scope, self.bytes)?) },
        };
        scope.take(sealed, "cuMemSetAccess").map(|()| self.usage().make_read_only())
    }
}
