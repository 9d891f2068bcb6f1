//! The manifest's symbols as an image has them.
//!
//! A member that this release does not know is ignored, and a kind of type that it does not know is checked by size
//! alone. So a later release can add either without a new format. `None` means that the manifest is malformed.

use std::sync::Arc;

use serde_json::Value;

use super::words::Word;
use crate::{
    Content, Enumeration, Field, Image, KernelInfo, Meaning, Parameter, Record, ReferenceUse, Type,
    VariableInfo,
};

/// An image with no code.
pub fn symbols(value: &Value) -> Option<Image> {
    let tables = Tables::read(value)?;
    Some(Image {
        kernels: each(&value["kernels"], |it| tables.kernel(it))?,
        variables: each(&value["variables"], |it| tables.variable(it))?,
        complete: flag(&value["complete"]),
        takes_no_addresses: flag(&value["addressless"]),
        ..Image::default()
    })
}

pub fn last_record(value: &Value) -> Option<Arc<Record>> {
    Tables::read(value)?.records.pop()
}

/// A size, an offset or a position. The bound keeps sums and products of them from overflowing.
pub fn count(value: &Value) -> Option<usize> {
    value.as_u64().filter(|&it| it < 1 << 48).map(|it| it as usize)
}

pub fn word<T: Word>(value: &Value) -> Option<T> {
    T::of_word(value.as_str()?)
}

fn each<T>(list: &Value, read: impl FnMut(&Value) -> Option<T>) -> Option<Vec<T>> {
    list.as_array()?.iter().map(read).collect()
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn flag(value: &Value) -> bool {
    value.as_bool().unwrap_or(false)
}

fn lanes(ty: &Value) -> Option<u8> {
    count(&ty["lanes"]).filter(|it| (1..=4).contains(it)).map(|it| it as u8)
}

struct Tables {
    records: Vec<Arc<Record>>,
    enums: Vec<Arc<Enumeration>>,
}

impl Tables {
    fn read(value: &Value) -> Option<Self> {
        let enumeration = |it: &Value| {
            let values = each(&it["values"], |pair| Some((text(&pair[0])?, pair[1].as_i64()?)))?;
            Some(Arc::new(Enumeration { name: text(&it["name"])?, scalar: word(&it["scalar"])?, values }))
        };
        let mut tables = Self { records: Vec::new(), enums: each(&value["enums"], enumeration)? };
        for it in value["records"].as_array()? {
            let fields = each(&it["fields"], |field| tables.field(field))?;
            let mut record = Record::new(text(&it["name"])?, count(&it["size"])?, fields, false)?;
            record.alignment = count(&it["alignment"]).filter(|it| it.is_power_of_two())?;
            tables.records.push(Arc::new(record));
        }
        Some(tables)
    }

    fn kernel(&self, it: &Value) -> Option<KernelInfo> {
        let parameter = |it: &Value| {
            Some(Parameter {
                name: text(&it["name"])?,
                offset: count(&it["offset"])?,
                size: count(&it["size"])?,
                ty: self.ty(&it["type"]).unwrap_or_default(),
                only_reads: flag(&it["const"]),
                meaning: self.meaning(&it["meaning"]).unwrap_or_default(),
            })
        };
        let parameters = match &it["parameters"] {
            Value::Null => None,
            list => Some(each(list, parameter)?),
        };
        let (symbol, name) = (text(&it["symbol"])?, text(&it["name"])?);
        Some(KernelInfo { symbol, name, parameters, is_cooperative: flag(&it["cooperative"]) })
    }

    fn variable(&self, it: &Value) -> Option<VariableInfo> {
        Some(VariableInfo {
            symbol: text(&it["symbol"])?,
            name: text(&it["name"])?,
            space: word(&it["space"])?,
            size: count(&it["size"])?,
            ty: self.ty(&it["type"]).unwrap_or_default(),
            folded: flag(&it["folded"]),
            meaning: self.meaning(&it["meaning"]).unwrap_or_default(),
        })
    }

    fn field(&self, it: &Value) -> Option<Field> {
        let (ty, size) = (&it["type"], count(&it["size"])?);
        let content = match ty["kind"].as_str()? {
            "number" => {
                word(&ty["scalar"]).zip(lanes(ty)).map(|(scalar, lanes)| Content::Number(scalar, lanes))
            }
            "enum" => word(&ty["scalar"]).map(Content::Enum),
            "pointer" => Some(Content::Address),
            "bits" => Some(Content::Bits(size)),
            "record" => Some(Content::Record(self.records.get(count(&ty["index"])?)?.clone())),
            _ => None,
        };
        Some(Field {
            name: text(&it["name"])?,
            offset: count(&it["offset"])?,
            length: count(&it["length"]),
            content: content.filter(|it| it.size() == size).unwrap_or(Content::Bytes(size)),
            meaning: self.meaning(&it["meaning"]).unwrap_or_default(),
        })
    }

    fn ty(&self, it: &Value) -> Option<Type> {
        let of = || Box::new(self.ty(&it["of"]).unwrap_or_default());
        Some(match it["kind"].as_str()? {
            "word" => Type::Word,
            "void" => Type::Void,
            "number" if lanes(it)? == 1 => Type::Scalar(word(&it["scalar"])?),
            "number" => Type::Vector(word(&it["scalar"])?, lanes(it)?),
            "pointer" => Type::Pointer(of()),
            "reference" => Type::Reference(of()),
            "array" => Type::Array(of()),
            "named" => Type::Named(text(&it["name"])?, count(&it["size"])),
            "record" => Type::Record(self.records.get(count(&it["index"])?)?.clone()),
            "enum" => Type::Enum(text(&it["name"])?, word(&it["scalar"])?),
            "texture" => Type::TextureReference {
                scalar: word(&it["scalar"])?,
                lanes: lanes(it)?,
                geometry: word(&it["geometry"])?,
                normalized: flag(&it["normalized"]),
            },
            "surface" => Type::SurfaceReference(word(&it["geometry"])?),
            kind @ ("texref" | "surfref") => {
                let usage = |it: &Value| {
                    let (result, by_index) = (word(&it["scalar"]), flag(&it["indexed"]));
                    Some(ReferenceUse { geometry: word(&it["geometry"])?, result, by_index })
                };
                Type::PtxReference { is_surface: kind == "surfref", uses: each(&it["uses"], usage)? }
            }
            _ => return None,
        })
    }

    fn meaning(&self, it: &Value) -> Option<Meaning> {
        let small = |name: &str| u8::try_from(count(&it[name])?).ok();
        Some(match it["kind"].as_str()? {
            "texture-object" => Meaning::TextureObject,
            "surface-object" => Meaning::SurfaceObject,
            "bits" => {
                Meaning::Bits { first: small("first")?, width: small("width")?, scalar: word(&it["scalar"])? }
            }
            "enum" => Meaning::Enum(self.enums.get(count(&it["index"])?)?.clone()),
            _ => return None,
        })
    }
}
