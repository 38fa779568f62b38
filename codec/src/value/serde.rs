//! Takes a [`JavaValue`] through serde, whose data model has no classes.
//!
//! Other formats see the plain value. Ours know it by the name [`TOKEN`], and get the value itself
//! through a thread-local, within one call.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, Visitor};
use serde::{Serialize, Serializer};

use super::JavaValue;

pub const TOKEN: &str = "redisson_queue::JavaValue";

thread_local! {
    static WANTED: Cell<bool> = const { Cell::new(false) };
    static PASSING: Cell<Option<JavaValue>> = const { Cell::new(None) };
}

/// Runs `serialize` on what is inside [`TOKEN`], and catches the value.
pub fn intercept<R>(serialize: impl FnOnce() -> R) -> (R, Option<JavaValue>) {
    WANTED.set(true);
    let result = serialize();
    WANTED.set(false);
    (result, PASSING.take())
}

/// Lets `visit` take `value` in place of a unit.
pub fn hand_over<R>(value: JavaValue, visit: impl FnOnce() -> R) -> R {
    PASSING.set(Some(value));
    let result = visit();
    PASSING.take();
    result
}

impl Serialize for JavaValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(TOKEN, &Plain(self))
    }
}

pub struct Plain<'v>(pub &'v JavaValue);

impl Serialize for Plain<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use JavaValue::*;
        if WANTED.take() {
            PASSING.set(Some(self.0.clone()));
            return serializer.serialize_unit();
        }
        match self.0.content() {
            Null => serializer.serialize_unit(),
            Boolean(value) => value.serialize(serializer),
            Byte(value) => value.serialize(serializer),
            Short(value) => value.serialize(serializer),
            Integer(value) => value.serialize(serializer),
            Long(value) | Date { millis: value, .. } => value.serialize(serializer),
            Float(value) => value.serialize(serializer),
            Double(value) => value.serialize(serializer),
            Character(value) => value.serialize(serializer),
            String(text) | Text { text, .. } | Decimal { digits: text, .. } => {
                text.serialize(serializer)
            }
            Bytes(bytes) => serializer.serialize_bytes(bytes),
            List { items, .. } => serializer.collect_seq(items.iter().map(Plain)),
            Map { entries, .. } => {
                serializer.collect_map(entries.iter().map(|(k, v)| (Plain(k), Plain(v))))
            }
            Object { fields, .. } => {
                serializer.collect_map(fields.iter().map(|(k, v)| (k, Plain(v))))
            }
        }
    }
}

impl<'de> Deserialize<'de> for JavaValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(TOKEN, Any)
    }
}

struct Any;

impl<'de> Visitor<'de> for Any {
    type Value = JavaValue;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<JavaValue, E> {
        Ok(PASSING.take().unwrap_or(JavaValue::Null))
    }

    fn visit_none<E>(self) -> Result<JavaValue, E> {
        Ok(JavaValue::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, content: D) -> Result<JavaValue, D::Error> {
        content.deserialize_any(self)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, content: D) -> Result<JavaValue, D::Error> {
        content.deserialize_any(self)
    }

    fn visit_bool<E>(self, value: bool) -> Result<JavaValue, E> {
        Ok(JavaValue::Boolean(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<JavaValue, E> {
        Ok(value.try_into().map_or(JavaValue::Long(value), JavaValue::Integer))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<JavaValue, E> {
        match value.try_into() {
            Ok(value) => self.visit_i64(value),
            Err(_) => Ok(JavaValue::Decimal { class: None, digits: value.to_string() }),
        }
    }

    fn visit_f64<E>(self, value: f64) -> Result<JavaValue, E> {
        Ok(JavaValue::Double(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<JavaValue, E> {
        Ok(JavaValue::String(value.to_owned()))
    }

    fn visit_bytes<E>(self, value: &[u8]) -> Result<JavaValue, E> {
        Ok(JavaValue::Bytes(value.to_vec()))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut seq: A) -> Result<JavaValue, A::Error> {
        let items =
            std::iter::from_fn(|| seq.next_element().transpose()).collect::<Result<_, _>>()?;
        Ok(JavaValue::List { class: None, items })
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<JavaValue, A::Error> {
        let entries =
            std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>()?;
        Ok(JavaValue::Map { class: None, entries })
    }
}
