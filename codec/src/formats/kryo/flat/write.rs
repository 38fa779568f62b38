//! From a flat struct to Kryo's bytes.

use serde::ser::{Impossible, Serialize, SerializeSeq, SerializeStruct, Serializer};

use super::{Encoding, GiveUp, MAX_BYTES, MAX_FIELDS, Plan, Result, Scalar, require};
use crate::formats::kryo::class_names::{self, NamedClasses};
use crate::formats::kryo::{NOT_NULL, NULL, NULL_STRING, wire};
use crate::schema::jdk;
use crate::schema::table::Table;

pub fn write<T: Serialize>(plans: &[Plan], table: &Table, value: &T) -> Option<Vec<u8>> {
    require(!plans.is_empty()).ok()?;
    let mut out = Vec::new();
    value.serialize(Value { table, out: &mut out, encoding: None, plans }).ok().map(|_| out)
}

/// Writes the root if `encoding` is `None`, or else a value without its class. Null gives false.
struct Value<'w> {
    table: &'w Table,
    out: &'w mut Vec<u8>,
    encoding: Option<Encoding>,
    /// Empty below the root.
    plans: &'w [Plan],
}

impl<'w> Value<'w> {
    #[inline]
    fn scalar(self, given: Scalar) -> Result<&'w mut Vec<u8>> {
        match self.encoding {
            Some(Encoding::Bare(wanted)) if wanted == given => {}
            Some(Encoding::Nullable(Scalar::Text)) if given == Scalar::Text => {}
            Some(Encoding::Nullable(wanted)) if wanted == given => self.out.push(NOT_NULL),
            _ => return Err(GiveUp),
        }
        Ok(self.out)
    }
}

macro_rules! give_up {
    ($($method:ident $(<$value:ident>)? ($($argument:ty),*) -> $result:ty;)*) => {$(
        fn $method$(<$value: Serialize + ?Sized>)?(self, $(_: $argument),*) -> Result<$result> {
            Err(GiveUp)
        }
    )*};
}

type Never = Impossible<bool, GiveUp>;

impl<'w> Serializer for Value<'w> {
    type Ok = bool;
    type Error = GiveUp;
    type SerializeSeq = Items<'w>;
    type SerializeStruct = Fields<'w>;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeMap = Never;
    type SerializeStructVariant = Never;

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<bool> {
        self.scalar(Scalar::Boolean)?.push(value.into());
        Ok(true)
    }

    #[inline]
    fn serialize_i32(self, value: i32) -> Result<bool> {
        wire::write_i64(self.scalar(Scalar::Int)?, value.into());
        Ok(true)
    }

    #[inline]
    fn serialize_i64(self, value: i64) -> Result<bool> {
        match self.encoding {
            Some(Encoding::Date) => wire::write_u64(self.out, value as u64),
            _ => wire::write_i64(self.scalar(Scalar::Long)?, value),
        }
        Ok(true)
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<bool> {
        self.scalar(Scalar::Double)?.extend_from_slice(&value.to_le_bytes());
        Ok(true)
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<bool> {
        require(self.out.len() + value.len() <= MAX_BYTES)?;
        wire::write_string(self.scalar(Scalar::Text)?, value);
        Ok(true)
    }

    #[inline]
    fn serialize_none(self) -> Result<bool> {
        self.out.push(match self.encoding {
            None | Some(Encoding::Bare(_)) => return Err(GiveUp),
            Some(Encoding::Nullable(Scalar::Text)) => NULL_STRING,
            Some(_) => NULL,
        });
        Ok(false)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<bool> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<bool> {
        let Some(Encoding::Enum(class)) = self.encoding else { return Err(GiveUp) };
        let ordinal = self.table.class(class).constants.iter().position(|it| it.name == variant);
        wire::write_u64(self.out, ordinal.ok_or(GiveUp)? as u64 + 1);
        Ok(true)
    }

    #[inline]
    fn serialize_seq(self, length: Option<usize>) -> Result<Items<'w>> {
        let (Some(Encoding::List(of)), Some(left @ ..MAX_BYTES)) = (self.encoding, length) else {
            return Err(GiveUp);
        };
        wire::write_flagged(self.out, false, left + 1);
        Ok(Items { element: Value { encoding: Some(Encoding::Bare(of)), ..self }, left })
    }

    #[inline]
    fn serialize_struct(self, name: &str, _: usize) -> Result<Fields<'w>> {
        let plan = Plan::find(self.plans, name)?;
        let bodies = Vec::with_capacity(256);
        Ok(Fields { root: self, plan, bodies, ends: [0; _], present: [false; _], count: 0 })
    }

    give_up! {
        serialize_i8(i8) -> bool;
        serialize_i16(i16) -> bool;
        serialize_u8(u8) -> bool;
        serialize_u16(u16) -> bool;
        serialize_u32(u32) -> bool;
        serialize_u64(u64) -> bool;
        serialize_f32(f32) -> bool;
        serialize_char(char) -> bool;
        serialize_bytes(&[u8]) -> bool;
        serialize_unit() -> bool;
        serialize_unit_struct(&str) -> bool;
        serialize_newtype_struct<T>(&str, &T) -> bool;
        serialize_newtype_variant<T>(&str, u32, &str, &T) -> bool;
        serialize_tuple(usize) -> Never;
        serialize_tuple_struct(&str, usize) -> Never;
        serialize_tuple_variant(&str, u32, &str, usize) -> Never;
        serialize_map(Option<usize>) -> Never;
        serialize_struct_variant(&str, u32, &str, usize) -> Never;
    }
}

struct Items<'w> {
    element: Value<'w>,
    left: usize,
}

impl SerializeSeq for Items<'_> {
    type Ok = bool;
    type Error = GiveUp;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.left = self.left.checked_sub(1).ok_or(GiveUp)?;
        value.serialize(Value { out: self.element.out, ..self.element }).map(drop)
    }

    #[inline]
    fn end(self) -> Result<bool> {
        require(self.left == 0).map(|()| true)
    }
}

/// Fields come in the order declared, and Kryo wants them by name.
struct Fields<'w> {
    root: Value<'w>,
    plan: &'w Plan,
    bodies: Vec<u8>,
    /// Where each field's body starts and, one place on, ends.
    ends: [u32; MAX_FIELDS + 1],
    present: [bool; MAX_FIELDS],
    count: usize,
}

impl SerializeStruct for Fields<'_> {
    type Ok = bool;
    type Error = GiveUp;

    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result<()> {
        let table = self.root.table;
        let index = self.count;
        require(table.class(self.plan.class).fields.get(index).is_some_and(|it| it.name == name))?;
        let encoding = Some(self.plan.encodings[index]);
        self.present[index] =
            value.serialize(Value { table, out: &mut self.bodies, encoding, plans: &[] })?;
        self.count += 1;
        self.ends[self.count] = self.bodies.len() as u32;
        Ok(())
    }

    #[inline]
    fn end(self) -> Result<bool> {
        require(self.count == self.plan.encodings.len())?;
        let Value { table, out, .. } = self.root;
        let mut classes = NamedClasses::new();
        out.reserve(self.bodies.len() + 128);
        class_names::write(out, &mut classes, table, self.plan.class);
        for &index in &table.class(self.plan.class).kryo_order {
            match self.plan.encodings[index] {
                Encoding::Date if self.present[index] => {
                    class_names::write(out, &mut classes, table, jdk::DATE)
                }
                Encoding::List(_) if self.present[index] => {
                    class_names::write(out, &mut classes, table, jdk::ARRAY_LIST)
                }
                _ => {}
            }
            out.extend_from_slice(
                &self.bodies[self.ends[index] as usize..self.ends[index + 1] as usize],
            );
        }
        Ok(true)
    }
}
