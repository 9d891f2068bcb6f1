//! How a piece of work says what it uses.

use std::sync::Arc;

use super::recording::Needs;
use super::usage::{Access, Tracked, Usage};
use crate::runtime::base::error::Result;

pub trait Uses {
    /// Whether someone is likely to wait for the work. It is then fenced at once, so that the wait does not
    /// include later work.
    const IS_AWAITED: bool = false;

    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()>;
}

/// The uses of work that a graph can replay.
pub trait Recordable: Uses {
    /// Called only when the work is recorded.
    fn add_to(&self, needs: &mut Needs);

    /// Called only when the work is about to run.
    fn admit(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Work that uses nothing.
impl Uses for () {
    fn each(&self, _visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()> {
        Ok(())
    }
}

/// Exclusive uses by a copy or a fill that is awaited, and never recorded.
pub struct Copying<'a>(pub &'a [&'a dyn Tracked]);

impl Uses for Copying<'_> {
    const IS_AWAITED: bool = true;

    #[inline]
    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()> {
        self.0.iter().try_for_each(|used| visit(used.usage(), Access::Exclusive))
    }
}

/// Uses that all have the same access.
pub struct Using<'a>(pub Access, pub &'a [Arc<dyn Tracked>]);

impl Uses for Using<'_> {
    #[inline]
    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()> {
        self.1.iter().try_for_each(|used| visit(used.usage(), self.0))
    }
}

impl Recordable for Using<'_> {
    fn add_to(&self, needs: &mut Needs) {
        self.1.iter().for_each(|used| needs.add_use(used.clone(), self.0));
    }
}
