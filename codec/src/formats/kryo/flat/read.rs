//! From Kryo's bytes to a flat struct.

use serde::de::value::StrDeserializer;
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Encoding, GiveUp, MAX_BYTES, Plan, Result, Scalar, require};
use crate::cursor::Cursor;
use crate::formats::kryo::class_names::{self, NamedClasses};
use crate::formats::kryo::{NULL, NULL_STRING, references, wire};
use crate::schema::class::ClassId;
use crate::schema::jdk;
use crate::schema::table::Table;

pub fn read<T: DeserializeOwned>(plans: &[Plan], table: &Table, bytes: &[u8]) -> Option<T> {
    require(!plans.is_empty() && bytes.len() <= MAX_BYTES).ok()?;
    let mut reader = Reader { plans, table, input: Cursor::new(bytes), named: NamedClasses::new() };
    T::deserialize(&mut reader).ok().filter(|_| reader.input.rest().is_empty())
}

struct Reader<'a> {
    plans: &'a [Plan],
    table: &'a Table,
    input: Cursor<'a>,
    named: NamedClasses,
}

impl Reader<'_> {
    fn expect(&mut self, class: ClassId) -> Result<()> {
        require(self.input.byte()? == class_names::TAG)?;
        if let Some(found) =
            self.named.get(class_names::read_number(&mut self.input, self.named.len())?)
        {
            return require(*found == class);
        }
        self.named.push(class);
        let name = self.table.class(class).marked_name.as_ref().ok_or(GiveUp)?;
        require(self.input.take(name.len())? == name)
    }
}

impl<'de> Deserializer<'de> for &mut Reader<'_> {
    type Error = GiveUp;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value> {
        Err(GiveUp)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        let plan = Plan::find(self.plans, name)?;
        self.expect(plan.class)?;
        let order = &self.table.class(plan.class).kryo_order;
        let mut fields = Fields { reader: self, plan, order };
        let value = visitor.visit_map(&mut fields)?;
        require(fields.order.is_empty()).map(|()| value)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

struct Fields<'r, 'a> {
    reader: &'r mut Reader<'a>,
    plan: &'a Plan,
    /// The positions of the fields that are still to be read.
    order: &'a [usize],
}

impl<'de> MapAccess<'de> for Fields<'_, '_> {
    type Error = GiveUp;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let fields = &self.reader.table.class(self.plan.class).fields;
        let name = self.order.first().map(|index| StrDeserializer::new(&fields[*index].name));
        name.map(|name| seed.deserialize(name)).transpose()
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        let index = self.order.split_off_first().ok_or(GiveUp)?;
        seed.deserialize(Value { encoding: self.plan.encodings[*index], reader: self.reader })
    }
}

struct Items<'r, 'a> {
    reader: &'r mut Reader<'a>,
    of: Scalar,
    left: usize,
}

impl<'de> SeqAccess<'de> for Items<'_, '_> {
    type Error = GiveUp;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(Value { encoding: Encoding::Bare(self.of), reader: self.reader }).map(Some)
    }
}

/// A field or an element that comes next in the input.
struct Value<'r, 'a> {
    reader: &'r mut Reader<'a>,
    encoding: Encoding,
}

impl<'a> Value<'_, 'a> {
    /// Reads a null, if that is what comes next.
    #[inline]
    fn is_null(&mut self) -> Result<bool> {
        let null = match self.encoding {
            Encoding::Bare(Scalar::Text) | Encoding::Nullable(Scalar::Text) => NULL_STRING,
            Encoding::Bare(_) => return Ok(false),
            _ => NULL,
        };
        Ok(self.reader.input.peek()? == null && self.reader.input.byte().is_ok())
    }

    /// Gives up unless the value is this scalar, and not null.
    #[inline]
    fn scalar(&mut self, wanted: Scalar) -> Result<&mut Cursor<'a>> {
        let input = &mut self.reader.input;
        match self.encoding {
            Encoding::Bare(found) => require(found == wanted)?,
            Encoding::Nullable(found) => {
                require(found == wanted && (found == Scalar::Text || input.boolean()?))?
            }
            _ => return Err(GiveUp),
        }
        Ok(input)
    }
}

macro_rules! give_up {
    ($($method:ident($($argument:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $argument,)* _: V) -> Result<V::Value> {
            Err(GiveUp)
        }
    )*};
}

impl<'de> Deserializer<'de> for Value<'_, '_> {
    type Error = GiveUp;

    #[inline]
    fn deserialize_bool<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        visitor.visit_bool(self.scalar(Scalar::Boolean)?.boolean()?)
    }

    #[inline]
    fn deserialize_i32<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        visitor.visit_i64(wire::read_i32(self.scalar(Scalar::Int)?)?.into())
    }

    #[inline]
    fn deserialize_i64<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        visitor.visit_i64(match self.encoding {
            Encoding::Date => {
                self.reader.expect(jdk::DATE)?;
                wire::read_u64(&mut self.reader.input)? as i64
            }
            _ => wire::read_i64(self.scalar(Scalar::Long)?)?,
        })
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        visitor.visit_f64(f64::from_le_bytes(self.scalar(Scalar::Double)?.array()?))
    }

    #[inline]
    fn deserialize_string<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        let mut text = String::new();
        require(wire::read_string(self.scalar(Scalar::Text)?, &mut text)?)?;
        require(!references::may_hold_marker(&text))?;
        visitor.visit_string(text)
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        if self.is_null()? { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Encoding::List(of) = self.encoding else { return Err(GiveUp) };
        self.reader.expect(jdk::ARRAY_LIST)?;
        let (false, length @ 1..) = wire::read_flagged(&mut self.reader.input)? else {
            return Err(GiveUp);
        };
        let mut items = Items { reader: self.reader, of, left: length - 1 };
        let value = visitor.visit_seq(&mut items)?;
        require(items.left == 0).map(|()| value)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        let Encoding::Enum(class) = self.encoding else { return Err(GiveUp) };
        let ordinal = (wire::read_u32(&mut self.reader.input)? as usize).wrapping_sub(1);
        let name = &self.reader.table.class(class).constants.get(ordinal).ok_or(GiveUp)?.name;
        require(variants.contains(&name.as_str()))?;
        visitor.visit_enum(StrDeserializer::new(name))
    }

    give_up! {
        deserialize_any() deserialize_i8() deserialize_i16() deserialize_u8() deserialize_u16()
        deserialize_u32() deserialize_u64() deserialize_f32() deserialize_char() deserialize_str()
        deserialize_bytes() deserialize_byte_buf() deserialize_unit() deserialize_map()
        deserialize_identifier() deserialize_ignored_any() deserialize_unit_struct(&str)
        deserialize_newtype_struct(&str) deserialize_tuple(usize)
        deserialize_tuple_struct(&str, usize) deserialize_struct(&str, &[&str])
    }
}
