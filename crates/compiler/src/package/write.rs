//! An image's symbols as the manifest has them.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{json, Value};

use super::words::Word;
use crate::{
    Content, Enumeration, Field, Image, KernelInfo, Meaning, Parameter, Record, ReferenceUse, Type,
    VariableInfo,
};

pub fn symbols(image: &Image) -> Value {
    let mut tables = Tables::default();
    let kernels: Vec<_> = image.kernels.iter().map(|it| tables.kernel(it)).collect();
    let variables: Vec<_> = image.variables.iter().map(|it| tables.variable(it)).collect();
    json!({
        "complete": image.complete,
        "addressless": image.takes_no_addresses,
        "enums": tables.enums,
        "kernels": kernels,
        "records": tables.records,
        "variables": variables,
    })
}

/// One struct with all that it is made of, for [`super::read_layout`].
pub fn layout(record: &Record) -> String {
    let mut tables = Tables::default();
    tables.record(record);
    text(json!({ "enums": tables.enums, "records": tables.records }))
}

/// The same value always gives the same text. What is absent, false or null is left out.
pub fn text(mut value: Value) -> String {
    fn tidy(value: &mut Value) {
        match value {
            Value::Object(members) => {
                members.retain(|_, it| !matches!(it, Value::Null | Value::Bool(false)));
                members.values_mut().for_each(tidy);
                members.sort_keys();
            }
            Value::Array(items) => items.iter_mut().for_each(tidy),
            _ => {}
        }
    }
    tidy(&mut value);
    value.to_string()
}

/// Types refer to these by position. A record comes after those that it holds.
#[derive(Default)]
struct Tables {
    records: Vec<Value>,
    enums: Vec<Value>,
    record_places: HashMap<(String, usize, u64), usize>,
    enum_places: HashMap<Arc<Enumeration>, usize>,
}

impl Tables {
    fn kernel(&mut self, KernelInfo { symbol, name, parameters, is_cooperative }: &KernelInfo) -> Value {
        let parameter = |Parameter { name, offset, size, ty, only_reads, meaning }: &Parameter| {
            let (ty, meaning) = (self.ty(ty), self.meaning(meaning));
            json!({ "name": name, "offset": offset, "size": size, "type": ty, "const": only_reads, "meaning": meaning })
        };
        let parameters = parameters.as_ref().map(|all| all.iter().map(parameter).collect::<Vec<_>>());
        json!({ "symbol": symbol, "name": name, "parameters": parameters, "cooperative": is_cooperative })
    }

    fn variable(&mut self, variable: &VariableInfo) -> Value {
        let VariableInfo { symbol, name, space, size, ty, folded, meaning } = variable;
        json!({
            "symbol": symbol,
            "name": name,
            "space": space.word(),
            "size": size,
            "type": self.ty(ty),
            "folded": folded,
            "meaning": self.meaning(meaning),
        })
    }

    fn ty(&mut self, ty: &Type) -> Value {
        match ty {
            Type::Unknown => json!({ "kind": "bytes" }),
            Type::Word => json!({ "kind": "word" }),
            Type::Void => json!({ "kind": "void" }),
            Type::Scalar(scalar) => self.content(&Content::Number(*scalar, 1)),
            Type::Vector(scalar, lanes) => self.content(&Content::Number(*scalar, *lanes)),
            Type::Pointer(of) => json!({ "kind": "pointer", "of": self.ty(of) }),
            Type::Reference(of) => json!({ "kind": "reference", "of": self.ty(of) }),
            Type::Array(of) => json!({ "kind": "array", "of": self.ty(of) }),
            Type::Named(name, size) => json!({ "kind": "named", "name": name, "size": size }),
            Type::Record(record) => json!({ "kind": "record", "index": self.record(record) }),
            Type::Enum(name, scalar) => json!({ "kind": "enum", "name": name, "scalar": scalar.word() }),
            Type::TextureReference { scalar, lanes, geometry, normalized } => json!({
                "kind": "texture",
                "scalar": scalar.word(),
                "lanes": lanes,
                "geometry": geometry.word(),
                "normalized": normalized,
            }),
            Type::SurfaceReference(geometry) => json!({ "kind": "surface", "geometry": geometry.word() }),
            Type::PtxReference { is_surface, uses } => {
                let usage = |ReferenceUse { geometry, result, by_index }: &ReferenceUse| json!({ "geometry": geometry.word(), "scalar": result.map(Word::word), "indexed": by_index });
                let kind = if *is_surface { "surfref" } else { "texref" };
                json!({ "kind": kind, "uses": uses.iter().map(usage).collect::<Vec<_>>() })
            }
        }
    }

    fn content(&mut self, content: &Content) -> Value {
        match content {
            Content::Number(scalar, lanes) => {
                json!({ "kind": "number", "scalar": scalar.word(), "lanes": lanes })
            }
            Content::Enum(scalar) => json!({ "kind": "enum", "scalar": scalar.word() }),
            Content::Address => json!({ "kind": "pointer" }),
            Content::Bits(_) => json!({ "kind": "bits" }),
            Content::Utf16 | Content::Bytes(_) => json!({ "kind": "bytes" }),
            Content::Record(record) => json!({ "kind": "record", "index": self.record(record) }),
        }
    }

    fn meaning(&mut self, meaning: &Meaning) -> Value {
        match meaning {
            Meaning::Plain => Value::Null,
            Meaning::TextureObject => json!({ "kind": "texture-object" }),
            Meaning::SurfaceObject => json!({ "kind": "surface-object" }),
            Meaning::Bits { first, width, scalar } => {
                json!({ "kind": "bits", "first": first, "width": width, "scalar": scalar.word() })
            }
            Meaning::Enum(it) => {
                let index = *self.enum_places.entry(it.clone()).or_insert_with(|| {
                    self.enums
                        .push(json!({ "name": it.name, "scalar": it.scalar.word(), "values": it.values }));
                    self.enums.len() - 1
                });
                json!({ "kind": "enum", "index": index })
            }
        }
    }

    fn record(&mut self, record: &Record) -> usize {
        let key = (record.name.clone(), record.alignment, record.digest());
        if let Some(&index) = self.record_places.get(&key) {
            return index;
        }
        let field = |Field { name, offset, length, content, meaning }: &Field| {
            let (size, ty, meaning) = (content.size(), self.content(content), self.meaning(meaning));
            json!({ "name": name, "offset": offset, "size": size, "length": length, "type": ty, "meaning": meaning })
        };
        let fields: Vec<_> = record.fields.iter().map(field).collect();
        let Record { name, size, alignment, .. } = record;
        self.records.push(json!({ "name": name, "size": size, "alignment": alignment, "fields": fields }));
        self.record_places.insert(key, self.records.len() - 1);
        self.records.len() - 1
    }
}
