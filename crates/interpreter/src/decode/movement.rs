//! Moves, loads, stores and address conversions.

use std::sync::atomic::{fence, Ordering};

use mooring_ptx::{Operand, Space, Type};

use super::instruction::{copy_of, listed, undefined};
use super::{Decoded, Decoder};
use crate::code::{Action, Symbol};
use crate::context::Context;
use crate::fault::Outcome;
use crate::lanes::{lanes, scalar, Row, RowIndex, Source, LANES};
use crate::memory::{Access, Area, Cursor};
use crate::number::Int;

enum Base {
    /// With the mask of its width.
    Register(RowIndex, u64),
    Symbol(Symbol),
    Zero,
}

/// A memory operand.
pub struct Address {
    base: Base,
    offset: u64,
    pub access: Access,
}

impl Address {
    #[inline(always)]
    pub fn of_lanes(&self, cx: &Context) -> Row {
        match self.base {
            Base::Register(slot, mask) => cx.rows[slot].map(|base| base.wrapping_add(self.offset) & mask),
            Base::Symbol(symbol) => [cx.address_of(symbol).wrapping_add(self.offset); LANES],
            Base::Zero => [self.offset; LANES],
        }
    }
}

fn area_of(symbol: Symbol) -> Area {
    match symbol {
        Symbol::Variable(_) | Symbol::Function(_) => Area::Device,
        Symbol::Shared(_) | Symbol::DynamicShared => Area::Shared,
        Symbol::Local(_) => Area::Local,
        Symbol::Parameter(_) => Area::Parameters,
    }
}

/// Loads elements of `SIZE` bytes. The access covers one for each target.
fn load<const SIZE: usize>(cx: &mut Context, address: &Address, targets: &[RowIndex], int: Int) -> Outcome {
    let (addresses, mut cursor) = (address.of_lanes(cx), Cursor::new(address.access));
    if !matches!(address.base, Base::Register(..)) && address.access.area != Area::Local {
        let checked = cursor.check(cx, cx.first_lane(), addresses[0])?;
        for (index, &target) in targets.iter().enumerate() {
            // SAFETY: the access covers the element.
            cx.fill(target, int.extend(unsafe { checked.load(index, SIZE) }));
        }
    } else if let &[target] = targets {
        let mut values = [0; LANES];
        for lane in lanes(cx.mask) {
            let checked = cursor.check(cx, lane, addresses[lane])?;
            // SAFETY: the access is the element.
            values[lane] = int.extend(unsafe { checked.load(0, SIZE) });
        }
        cx.write(target, &values);
    } else {
        for lane in lanes(cx.mask) {
            let checked = cursor.check(cx, lane, addresses[lane])?;
            for (index, &target) in targets.iter().enumerate() {
                // SAFETY: the access covers the element.
                cx.rows[target][lane] = int.extend(unsafe { checked.load(index, SIZE) });
            }
        }
    }
    Ok(())
}

/// Stores elements of `SIZE` bytes. The access covers one for each value.
fn store<const SIZE: usize>(cx: &mut Context, address: &Address, values: &[Source]) -> Outcome {
    let (addresses, mut cursor) = (address.of_lanes(cx), Cursor::new(address.access));
    for lane in lanes(cx.mask) {
        let checked = cursor.check(cx, lane, addresses[lane])?;
        for (index, value) in values.iter().enumerate() {
            // SAFETY: the access covers the element, and was checked as a write.
            unsafe { checked.store(index, SIZE, cx.read(value)[lane]) };
        }
    }
    Ok(())
}

impl<'p> Decoder<'_, '_, 'p> {
    pub fn mov(&mut self) -> Decoded {
        let (ty, [target, source]) = (self.ty()?, self.exactly()?);
        let (pieces, parts) = (listed(target).len(), listed(source).len());
        if !matches!((pieces, parts), (1, 1 | 2 | 4) | (2 | 4, 1)) {
            return Err("expected a scalar, and a scalar or a vector of 2 or 4".into());
        }
        let part = Int::new((ty.size() * 8 / pieces.max(parts)) as u32, false);
        let part_type = [ty, Type::B32][usize::from(parts > 1)];
        let (targets, sources) = (self.targets(target, pieces)?, self.sources(source, parts, part_type)?);
        if pieces > 1 {
            return self.emit(Action::pure(move |cx| {
                let whole = *cx.read(&sources[0]);
                for (index, &target) in (0..).zip(&targets) {
                    cx.write(target, &whole.map(|bits| bits >> (index * part.bits)));
                }
            }));
        }
        if parts == 1 {
            return self.emit(copy_of(targets[0], sources[0].clone()));
        }
        let padded = std::array::from_fn(|index| sources[index % parts].clone());
        let pack = move |all: [u64; 4]| {
            all[..parts].iter().rev().fold(0, |whole, bits| whole << part.bits | bits & part.mask)
        };
        self.emit(scalar(targets[0], padded, Box::new(pack)))
    }

    /// Takes the state space, if there is one.
    fn area(&mut self) -> Area {
        match self.take(|suffix| Space::from_name(suffix).filter(|&space| space != Space::Reg)) {
            None => Area::Generic,
            Some(Space::Shared) => Area::Shared,
            Some(Space::Param) if self.body.function.is_kernel => Area::Parameters,
            // A device function's parameters are in its frame.
            Some(Space::Param | Space::Local) => Area::Local,
            Some(_) => Area::Device,
        }
    }

    /// `[base+offset]`, in the instruction's state space.
    pub fn address(&mut self, operand: &'p Operand, size: usize, writes: bool) -> Decoded<Address> {
        let mut access = Access { area: self.area(), size, writes };
        let inner = match operand {
            Operand::Address(parts) => &parts[..],
            _ => &[],
        };
        let (name, offset) = match *inner {
            [Operand::Name(name)] => (name, 0),
            [Operand::Offset(name, offset)] => (name, offset as u64),
            [Operand::Number(number)] => {
                return Ok(Address { base: Base::Zero, offset: number.bits(Type::U64), access })
            }
            _ => return Err("expected an address".into()),
        };
        let base = match self.symbol(name) {
            Some(symbol) => {
                access.area = area_of(symbol);
                Base::Symbol(symbol)
            }
            None => {
                let (slot, ty) = self.register(name).map_err(|_| undefined(name))?;
                Base::Register(slot, if ty.size() == 8 { u64::MAX } else { u32::MAX.into() })
            }
        };
        Ok(Address { base, offset, access })
    }

    /// Takes the suffixes of memory ordering and caching. True if other threads' writes must be seen.
    pub fn ordering(&mut self) -> bool {
        const HINTS: [&str; 12] =
            ["weak", "nc", "ca", "cg", "cs", "lu", "wb", "wt", "cta", "gpu", "sys", "gl"];
        self.ignore(|suffix| {
            HINTS.contains(&suffix) || suffix.starts_with("L1::") || suffix.starts_with("L2::")
        });
        self.one_of(&["volatile", "cv", "relaxed", "acquire", "release", "acq_rel", "sc"]).is_some()
    }

    pub fn load(&mut self) -> Decoded {
        let (polls, length, ty, [targets, address]) =
            (self.ordering(), self.vector_length(), self.ty()?, self.exactly()?);
        let (address, targets) =
            (self.address(address, ty.size() * length, false)?, self.targets(targets, length)?);
        let (int, load) =
            (Int::of(ty), [load::<1>, load::<2>, load::<4>, load::<8>][ty.size().ilog2() as usize]);
        self.emit(Action::run(move |cx| {
            load(cx, &address, &targets, int)?;
            if polls {
                cx.block.polled = true;
                fence(Ordering::Acquire);
            }
            Ok(())
        }))
    }

    pub fn store(&mut self) -> Decoded {
        let (ordered, length, ty, [address, values]) =
            (self.ordering(), self.vector_length(), self.ty()?, self.exactly()?);
        let (address, values) =
            (self.address(address, ty.size() * length, true)?, self.sources(values, length, ty)?);
        let store = [store::<1>, store::<2>, store::<4>, store::<8>][ty.size().ilog2() as usize];
        self.emit(Action::run(move |cx| {
            if ordered {
                fence(Ordering::Release);
            }
            store(cx, &address, &values)
        }))
    }

    pub fn address_space(&mut self, name: &str) -> Decoded {
        if name == "isspacep" {
            let area = match self.require(&["global", "shared", "shared::cta", "local", "param", "const"])? {
                "global" => Area::Device,
                "local" => Area::Local,
                "param" => Area::Parameters,
                "const" => return self.is_constant(),
                _ => Area::Shared,
            };
            return self.each([Type::U64], move |[address]| (Area::of(address) == area).into());
        }
        self.require(&["u64"])?;
        let origin = self.area().origin();
        let change = if self.flag("to") { origin.wrapping_neg() } else { origin };
        self.fast([Type::U64], move |[address]| address.wrapping_add(change))
    }

    fn is_constant(&mut self) -> Decoded {
        let (target, [address]) = self.plain([Type::U64])?;
        self.emit(Action::pure(move |cx| {
            for lane in lanes(cx.mask) {
                let address = cx.read(&address)[lane];
                let region =
                    (address < crate::RESERVED_ADDRESSES).then(|| cx.block.grid.device.region(address));
                cx.rows[target][lane] = region.flatten().is_some_and(|region| !region.writable).into();
            }
        }))
    }

    pub fn fence(&mut self) -> Decoded {
        self.ordering();
        self.emit(Action::pure(|_| fence(Ordering::SeqCst)))
    }

    /// An instruction that changes nothing that a program can see.
    pub fn hint(&mut self) -> Decoded {
        self.ignore(|_| true);
        Ok(())
    }
}
