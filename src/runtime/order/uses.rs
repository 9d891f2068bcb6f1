//! How a piece of work says what it uses.

use std::sync::Arc;

use super::recording::Needs;
use super::timeline::Mark;
use super::usage::{Access, Tracked, Usage};
use crate::runtime::base::error::Result;

pub trait Uses {
    /// Whether someone is likely to wait for the work. It is then fenced at once, so that the wait does not
    /// include later work.
    const IS_AWAITED: bool = false;

    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()>;

    /// Those whose contents matter to the work, so that they must not be damaged.
    fn each_read(&self, visit: &mut impl FnMut(&Usage) -> Result<()>) -> Result<()> {
        self.each(&mut |usage, _| visit(usage))
    }

    /// Those that it may write to, and that its loss would damage.
    fn each_written(&self, _visit: &mut impl FnMut(&Usage)) {}

    /// Whether each has a shared use at `mark` noted already.
    #[inline]
    fn are_noted(&self, mark: Mark) -> bool {
        let mut all = true;
        _ = self.each(&mut |usage, _| {
            all &= usage.has_noted(mark);
            Ok(())
        });
        all
    }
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

/// [`Copying`] into the first resource, whose old contents do not matter, from the second or from the host.
pub struct Filling<'a>(pub &'a dyn Tracked, pub Option<&'a dyn Tracked>);

impl Uses for Filling<'_> {
    const IS_AWAITED: bool = true;

    #[inline]
    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()> {
        [self.0].iter().chain(&self.1).try_for_each(|used| visit(used.usage(), Access::Exclusive))
    }

    fn each_read(&self, visit: &mut impl FnMut(&Usage) -> Result<()>) -> Result<()> {
        self.1.map_or(Ok(()), |source| visit(source.usage()))
    }

    fn each_written(&self, visit: &mut impl FnMut(&Usage)) {
        visit(self.0.usage());
    }
}

/// [`Using`], by work that may write to this many of the resources, which come first.
pub struct Modifying<'a, const READS_THEM: bool>(pub Using<'a>, pub usize);
pub type Writing<'a> = Modifying<'a, true>;
/// [`Writing`] for work to which their old contents do not matter.
pub type Overwriting<'a> = Modifying<'a, false>;

impl<'a, const READS_THEM: bool> Modifying<'a, READS_THEM> {
    /// A copy or a fill of the first resource.
    #[inline]
    pub fn first_of(resources: &'a [Arc<dyn Tracked>]) -> Self {
        Self(Using(Access::Exclusive, resources), 1)
    }

    /// A launch or a library call, which may write to the first `written`.
    #[inline]
    pub fn shared(resources: &'a [Arc<dyn Tracked>], written: usize) -> Self {
        Self(Using(Access::Shared, resources), written)
    }
}

impl<const READS_THEM: bool> Uses for Modifying<'_, READS_THEM> {
    #[inline]
    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()> {
        self.0.each(visit)
    }

    fn each_read(&self, visit: &mut impl FnMut(&Usage) -> Result<()>) -> Result<()> {
        self.0 .1[if READS_THEM { 0 } else { self.1 }..].iter().try_for_each(|used| visit(used.usage()))
    }

    fn each_written(&self, visit: &mut impl FnMut(&Usage)) {
        self.0 .1[..self.1].iter().for_each(|used| visit(used.usage()));
    }
}

impl<const READS_THEM: bool> Recordable for Modifying<'_, READS_THEM> {
    fn add_to(&self, needs: &mut Needs) {
        self.0.add_to(needs);
        self.0 .1[..self.1].iter().for_each(|used| needs.add_write(used.clone()));
    }
}
