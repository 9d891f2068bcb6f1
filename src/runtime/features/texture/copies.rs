//! Copies to and from a texture. No region means every level, one after another.

use std::sync::Arc;

use super::storage::Storage;
use super::texels::Texels;
use super::{Region, Texture};
use crate::runtime::base::error::{require, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::device::Scope;
use crate::runtime::memory::pages::map_zeroed;
use crate::runtime::memory::transfer::{upload_rows, Direction, Endpoint, Linear, Packing, Place};
use crate::runtime::order::{Stream, Writing};

impl Texture {
    pub(super) fn texels_in(&self, storage: Arc<Storage>, region: Option<Region>) -> Texels {
        let every_level = || (0..self.shape.levels).map(|level| self.shape.level(level)).collect();
        let regions: Vec<_> = region.map_or_else(every_level, |region| vec![region]);
        let mut texels = Texels::new(storage, &regions, self.format.element().size);
        texels.is_whole = self.array.as_ref().is_some_and(|array| array.bytes == texels.bytes());
        texels
    }

    /// The texture's end of a copy whose other end has `bytes`. For a copy from the host, use [`Self::upload`].
    pub fn texels(
        &self,
        scope: &Scope,
        region: Option<Region>,
        direction: Direction,
        bytes: usize,
    ) -> Result<Texels> {
        require!(
            direction == Direction::Out || self.host_copy().is_none(),
            "A Restorable texture is not filled from a buffer: its host copy would miss the data."
        );
        self.checked_texels(scope, region, bytes)
    }

    fn checked_texels(&self, scope: &Scope, region: Option<Region>, bytes: usize) -> Result<Texels> {
        require!(
            self.array.is_some(),
            "A texture over a buffer has no texels of its own: copy to or from the buffer."
        );
        region.iter().try_for_each(|region| self.shape.check_region(region))?;
        let (texels, size) = (self.texels_in(self.storage(scope)?, region), self.format.element().size);
        require!(
            texels.bytes() == bytes,
            "The {} has {} texels ({} bytes), but got {} ({bytes} bytes).",
            if region.is_some() { "region" } else { "texture" },
            texels.bytes() / size,
            texels.bytes(),
            bytes / size
        );
        Ok(texels)
    }

    pub fn upload(
        &self,
        stream: &Stream,
        region: Option<Region>,
        from: &[u8],
        packing: Option<Packing>,
        wait: &mut Wait,
    ) -> Result<()> {
        let scope = stream.lineage.enter()?;
        let on = stream.live(&scope, "An upload from the caller's memory")?;
        let bytes = packing.map_or(from.len(), |it| it.rows.bytes() / it.conversion.from * it.conversion.to);
        let texels = self.checked_texels(&scope, region, bytes)?;
        // First, so that a context lost between two slices is restored with all of the new data.
        if let Some(host_copy) = self.host_copy().filter(|_| wait.continuation.is_none()) {
            let mut packed = None;
            if let Some(packing) = packing {
                let to = packed.insert(map_zeroed(bytes)?).as_mut_ptr();
                // SAFETY: the rows are inside `from`, and the new memory has the transfer's size.
                unsafe { packing.pack(from.as_ptr(), 0..bytes, to) };
            }
            self.remember(&mut host_copy.lock(), region, packed.as_deref().unwrap_or(from));
        }
        upload_rows(on, &texels, from, packing, wait)
    }

    fn remember(&self, host_copy: &mut [u8], region: Option<Region>, from: &[u8]) {
        let Some(Region { level, origin: [x, y, z], size: [width, rows, _] }) = region else {
            return host_copy.copy_from_slice(from);
        };
        let (bytes, [level_width, level_height, _]) =
            (self.format.element().size, self.shape.level(level).size);
        let start = self.shape.texels_before(level);
        for (index, row) in from.chunks((width * bytes).max(1)).enumerate() {
            let texel = start + ((z + index / rows) * level_height + y + index % rows) * level_width + x;
            host_copy[texel * bytes..][..row.len()].copy_from_slice(row);
        }
    }

    /// Copies into or out of the texture, with packed texels in `buffer`.
    pub fn copy(
        &self,
        stream: &Stream,
        region: Option<Region>,
        direction: Direction,
        buffer: Linear,
    ) -> Result<()> {
        let scope = stream.lineage.enter()?;
        let (texels, Linear { address, bytes, storage }) =
            (self.texels(&scope, region, direction, buffer.bytes)?, buffer);
        storage.usage().check(&scope)?;
        let mut ends = [texels.storage().clone(), storage];
        if direction == Direction::Out {
            ends.reverse();
        }
        ends[0].usage().check_writable()?;
        stream.submit(&scope, Writing::first_of(&ends), move |on| {
            // SAFETY: the buffer's range has the texels' size, and its use is noted.
            unsafe { texels.copy(on, direction, 0..bytes, Place::Device(address)) }
        })
    }
}
