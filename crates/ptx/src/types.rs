//! PTX's fundamental types and state spaces.

/// A fundamental type, as a declaration or an instruction's suffix names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Pred,
    B8,
    B16,
    B32,
    B64,
    B128,
    U8,
    U16,
    U32,
    U64,
    S8,
    S16,
    S32,
    S64,
    F16,
    F16x2,
    Bf16,
    Bf16x2,
    F32,
    F64,
    /// `.texref`: a texture reference of the kind that CUDA 12 removed.
    TexRef,
    SurfRef,
    SamplerRef,
}

impl Type {
    /// The type called `name`, which has no leading dot.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "pred" => Self::Pred,
            "b8" => Self::B8,
            "b16" => Self::B16,
            "b32" => Self::B32,
            "b64" => Self::B64,
            "b128" => Self::B128,
            "u8" => Self::U8,
            "u16" => Self::U16,
            "u32" => Self::U32,
            "u64" => Self::U64,
            "s8" => Self::S8,
            "s16" => Self::S16,
            "s32" => Self::S32,
            "s64" => Self::S64,
            "f16" => Self::F16,
            "f16x2" => Self::F16x2,
            "bf16" => Self::Bf16,
            "bf16x2" => Self::Bf16x2,
            "f32" => Self::F32,
            "f64" => Self::F64,
            "texref" => Self::TexRef,
            "surfref" => Self::SurfRef,
            "samplerref" => Self::SamplerRef,
            _ => return None,
        })
    }

    /// Bytes in one value. A reference counts as its 8-byte handle.
    pub fn size(self) -> usize {
        match self {
            Self::Pred | Self::B8 | Self::U8 | Self::S8 => 1,
            Self::B16 | Self::U16 | Self::S16 | Self::F16 | Self::Bf16 => 2,
            Self::B32 | Self::U32 | Self::S32 | Self::F32 | Self::F16x2 | Self::Bf16x2 => 4,
            Self::B128 => 16,
            _ => 8,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::S8 | Self::S16 | Self::S32 | Self::S64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F16x2 | Self::Bf16 | Self::Bf16x2 | Self::F32 | Self::F64)
    }

    /// Whether this is `.texref`, `.surfref` or `.samplerref`.
    pub fn is_reference(self) -> bool {
        matches!(self, Self::TexRef | Self::SurfRef | Self::SamplerRef)
    }
}

/// Where a variable lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Reg,
    Param,
    Const,
    Global,
    Shared,
    Local,
}

impl Space {
    /// The space called `name`, which has no leading dot.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "reg" => Self::Reg,
            "param" | "param::entry" | "param::func" => Self::Param,
            "const" => Self::Const,
            "global" | "tex" => Self::Global,
            "shared" | "shared::cta" => Self::Shared,
            "local" => Self::Local,
            _ => return None,
        })
    }
}
