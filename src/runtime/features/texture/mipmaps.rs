//! Computing a texture's smaller levels from its first.
//!
//! The levels are made in temporary linear memory, so one kernel serves every shape, and the texture need be no surface.

use std::sync::Arc;

use mooring_compiler::Scalar;
use mooring_driver::sys::CU_TRSF_SRGB;

use super::Texture;
use crate::runtime::base::error::{require, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::features::module::Tools;
use crate::runtime::memory::transfer::{Direction, Endpoint, Place};
use crate::runtime::order::{Stream, Writing};

impl Texture {
    pub fn generate_mipmaps(&self, stream: &Arc<Stream>, wait: &mut Wait) -> Result<()> {
        let (shape, texel) = (self.shape, self.format.element().size);
        if shape.levels == 1 {
            return Ok(());
        }
        require!(
            self.host_copy().is_none(),
            "The mipmaps of a Restorable texture are not generated: its host copy would miss them. Upload every level."
        );
        let start_of = move |level| shape.texels_before(level) * texel;
        let (scope, bytes) = (stream.lineage.enter()?, start_of(shape.levels));
        let texels = self.texels(&scope, None, Direction::In, bytes)?;
        let ends = [texels.storage().clone()];
        ends[0].usage().check_writable()?;
        let (tools, format) = (Tools::take(&scope, stream, true, bytes, wait)?, self.format_for_the_kernel());
        let own = tools.clone();
        stream.submit(&scope, tools.beside(Writing::first_of(&ends)), move |on| {
            let address = |level| own.scratch() + start_of(level) as u64;
            // SAFETY: the scratch memory has every level, packed, and its use is noted.
            unsafe {
                texels.copy(on, Direction::Out, 0..start_of(1), Place::Device(address(0)))?;
                for level in 1..shape.levels {
                    let (from, to) = (shape.level(level - 1).size, shape.level(level).size);
                    let places = [address(level), address(level - 1), from[0] as u64, from[1] as u64];
                    let lengths = [0, 1, 2].map(|axis| texel_lengths(from[axis] as u64, to[axis] as u64));
                    own.launch(
                        on,
                        "__mooring_reduce",
                        to,
                        &[&places, lengths.as_flattened(), &format].concat(),
                    )?;
                }
                texels.copy(on, Direction::In, start_of(1)..bytes, Place::Device(address(1)))
            }
        })
    }

    /// The kernel's last four arguments.
    fn format_for_the_kernel(&self) -> [u64; 4] {
        let (scalar, channels) = (self.format.scalar, u64::from(self.format.channels));
        let kind = match scalar {
            Scalar::F16 | Scalar::F32 => 2,
            Scalar::I8 | Scalar::I16 | Scalar::I32 => 1,
            _ => 0,
        };
        let is_srgb = self.array.as_ref().is_some_and(|array| array.sampling.flags & CU_TRSF_SRGB != 0);
        // The last of two or four channels is alpha.
        [channels, scalar.size() as u64, kind, u64::from(is_srgb) * (channels - 1).max(1)]
    }
}

/// The lengths of an old texel and a new one, as the smallest whole numbers, where `from` texels become `to`.
fn texel_lengths(from: u64, to: u64) -> [u64; 2] {
    if from.is_multiple_of(to) {
        [1, from / to]
    } else {
        [to, from]
    }
}
