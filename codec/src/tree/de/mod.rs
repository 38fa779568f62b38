//! From a tree to a Rust value. A conversion either keeps the value or fails.
//!
//! `access` hands serde the members of a container, and `gathered` those of an object with a
//! `@JsonAnyGetter`. `structs` decides which members a struct gets, and `java_value` makes a `JavaValue`.

mod access;
mod gathered;
mod java_value;
pub mod structs;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::value::{SeqDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

use self::access::{Members, Variant, byte_list};
use super::{ClassRef, Data, Node, Span, Tree, coerce};
use crate::error::{CodecError, Result, error};
use crate::scalar::decimal::as_double;
use crate::scalar::time::{Time, TimeClass};
use crate::schema::class::ValueForm;
use crate::schema::jdk;
use crate::schema::table::simple_name;
use crate::value;

#[inline]
pub fn deserialize<'a, T: DeserializeOwned>(tree: &Tree<'a>, root: &Node<'a>) -> Result<T> {
    T::deserialize(NodeDeserializer { tree, node: root })
}

/// Looks through `Optional`.
#[inline]
pub fn content<'t, 'a>(tree: &'t Tree<'a>, mut node: &'t Node<'a>) -> &'t Node<'a> {
    while let (ClassRef::Known(jdk::OPTIONAL), Data::List(span)) = (node.class, node.data) {
        node = tree.members(span).first().unwrap_or(&Node::NULL);
    }
    node
}

/// The date that Jackson's `JavaTimeModule` writes as an array of numbers.
pub fn date_array(tree: &Tree, span: Span) -> Option<Time> {
    let kind = match span.len() {
        3 => TimeClass::LocalDate,
        5..=7 => TimeClass::LocalDateTime,
        _ => return None,
    };
    let mut parts = [0_i32; 7];
    for (part, node) in parts.iter_mut().zip(tree.members(span)) {
        let Data::Int(value) = node.data else { return None };
        *part = value.try_into().ok()?;
    }
    let [year, month, day, hour, minute, second, nanos] = parts;
    let clock = [hour.try_into().ok()?, minute.try_into().ok()?, second.try_into().ok()?];
    let time = Time { year, month, day, clock, nanos: nanos as u32, ..Time::new(kind) };
    // A smaller first number is more likely the hour of a `LocalTime`.
    time.checked().ok().filter(|_| year >= 24)
}

#[derive(Clone, Copy)]
struct NodeDeserializer<'t, 'a> {
    tree: &'t Tree<'a>,
    node: &'t Node<'a>,
}

impl<'t, 'a> NodeDeserializer<'t, 'a> {
    #[inline]
    fn at(self, node: &'t Node<'a>) -> Self {
        Self { node, ..self }
    }

    #[inline]
    fn content(self) -> Self {
        self.at(content(self.tree, self.node))
    }

    /// Text that may stand for a number: an exact decimal, or a JSON string, as map keys are.
    #[inline]
    fn numeric_text(self) -> Option<&'t str> {
        match (self.node.data, self.node.class) {
            (Data::Number(span), _) | (Data::Str(span), ClassRef::None) => {
                Some(self.tree.str(span))
            }
            _ => None,
        }
    }

    #[cold]
    fn unfit(self, expected: &dyn de::Expected) -> CodecError {
        self.tree.unfit(self.node, expected)
    }

    #[inline]
    fn integer<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let this = self.content();
        if let Data::Int(value) = this.node.data {
            return visitor.visit_i64(value);
        }
        let Some(text) = this.numeric_text() else {
            return Err(match (this.tree.form(this.node), this.node.data) {
                (Some(ValueForm::Date), Data::Str(_)) => error!(
                    "the Date is in a pattern: give the codec that pattern and Java's time zone"
                ),
                _ => this.unfit(&visitor),
            });
        };
        match (text.parse(), text.parse(), text.parse(), text.parse()) {
            (Ok(value), ..) => visitor.visit_i64(value),
            (_, Ok(value), ..) => visitor.visit_u64(value),
            (.., Ok(value), _) => visitor.visit_i128(value),
            (.., Ok(value)) => visitor.visit_u128(value),
            // Jackson writes a `Date` so where it is a map's key.
            _ => match Time::parse_millis(text) {
                Some(millis) => visitor.visit_i64(millis),
                None => Err(de::Error::invalid_type(de::Unexpected::Str(text), &visitor)),
            },
        }
    }

    #[inline]
    fn list<'de, V: Visitor<'de>>(self, items: Span, visitor: V) -> Result<V::Value> {
        SeqDeserializer::new(self.tree.members(items).iter().map(|node| self.at(node)))
            .deserialize_any(visitor)
    }

    #[inline]
    fn members<'de, V: Visitor<'de>>(self, span: Span, visitor: V) -> Result<V::Value> {
        self.these_members(self.tree.members(span), visitor)
    }

    #[inline]
    fn these_members<'de, V: Visitor<'de>>(
        self,
        members: &'t [Node<'a>],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_map(Members::new(self, members))
    }

    /// The constant that Jackson writes as this value, if the enum has values of its own.
    fn constant_by_json(self, rust_name: &str) -> Option<&'a str> {
        let table = self.tree.table;
        let own = self.node.known_class().filter(|class| !jdk::is_builtin(*class));
        let class = table.class(table.declaring(own.or_else(|| table.find_loosely(rust_name))?));
        let ordinal = class.constant_in_json(&self.tree.scalar_text(self.node)?)?;
        Some(&class.constants.get(ordinal)?.name)
    }

    /// The variant that is named after the value's class.
    fn variant_by_class(self, variants: &[&'static str]) -> Option<&'static str> {
        let class = match (self.node.class, self.node.data) {
            // JSON leaves out the classes that it has itself.
            (ClassRef::None, Data::Str(_)) => "java.lang.String".into(),
            (ClassRef::None, Data::Bool(_)) => "java.lang.Boolean".into(),
            (ClassRef::None, Data::Int(n)) if i32::try_from(n).is_ok() => {
                "java.lang.Integer".into()
            }
            (ClassRef::None, Data::Int(_)) => "java.lang.Long".into(),
            (ClassRef::None, Data::Number(_)) => "java.lang.Double".into(),
            (class, _) => self.tree.class_name(class),
        };
        let named = |name: &str| variants.iter().copied().find(|variant| *variant == name);
        named(&class).or_else(|| named(simple_name(&class)))
    }

    fn string_as_seq<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match (self.node.data, self.node.class) {
            (Data::Str(span), ClassRef::Known(jdk::CHARS)) => {
                SeqDeserializer::new(self.tree.str(span).chars()).deserialize_any(visitor)
            }
            // Two strings, of which the first only looked like a class.
            (Data::Str(span), class) if self.node.wrapped => {
                let pair = [&*self.tree.class_name(class), self.tree.str(span)];
                SeqDeserializer::new(pair.into_iter()).deserialize_any(visitor)
            }
            (Data::Str(span), ClassRef::None) => {
                match BASE64_STANDARD.decode(self.tree.str(span)) {
                    Ok(bytes) => byte_list(&bytes, visitor),
                    Err(_) => Err(self.unfit(&visitor)),
                }
            }
            _ => Err(self.unfit(&visitor)),
        }
    }
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for NodeDeserializer<'_, '_> {
    type Error = CodecError;

    forward!(integer: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    forward!(integer: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward!(integer: deserialize_i128 deserialize_u128);
    forward!(deserialize_str: deserialize_string deserialize_identifier deserialize_char);
    forward!(deserialize_bytes: deserialize_byte_buf);
    forward!(deserialize_any: deserialize_unit deserialize_map);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let this = self.content();
        match this.node.data {
            Data::Null => visitor.visit_unit(),
            Data::Bool(value) => visitor.visit_bool(value),
            Data::Int(value) => visitor.visit_i64(value),
            Data::Float(value) => visitor.visit_f32(value),
            Data::Double(value) => visitor.visit_f64(value),
            Data::Str(span) => visitor.visit_str(self.tree.str(span)),
            Data::Number(span) => {
                let text = self.tree.str(span);
                match (this.node.class, text.parse(), as_double(text)) {
                    (ClassRef::None, Ok(value), _) => visitor.visit_u64(value),
                    (ClassRef::None, _, Some(value)) => visitor.visit_f64(value),
                    _ => visitor.visit_str(text),
                }
            }
            Data::Bytes(span) => byte_list(&self.tree.bytes[span.range()], visitor),
            Data::List(span) => this.list(span, visitor),
            Data::Map(span) | Data::Object(span) => this.members(span, visitor),
            Data::Refused(_) => Err(this.unfit(&visitor)),
        }
    }

    #[inline]
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let this = self.content();
        match (this.node.data, this.numeric_text()) {
            (Data::Bool(value), _) => visitor.visit_bool(value),
            (_, Some(text @ ("true" | "false"))) => visitor.visit_bool(text == "true"),
            _ => Err(this.unfit(&visitor)),
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let this = self.content();
        let value = coerce::to_float(this.tree, this.node);
        visitor.visit_f32(value.ok_or_else(|| this.unfit(&"a number that f32 can hold"))?)
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let this = self.content();
        let value = coerce::to_double(this.tree, this.node);
        visitor.visit_f64(value.ok_or_else(|| this.unfit(&"a number that f64 can hold"))?)
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let this = self.content();
        match (this.node.data, this.node.class) {
            (Data::Str(span) | Data::Number(span), _) => visitor.visit_str(self.tree.str(span)),
            // Without its class, a whole `BigDecimal` looks like any integer.
            (Data::Int(value), ClassRef::None) => visitor.visit_string(value.to_string()),
            (Data::Int(millis), _) if self.tree.form(this.node) == Some(ValueForm::Date) => {
                visitor.visit_string(Time::from_millis(millis).to_string())
            }
            (
                Data::List(span),
                ClassRef::None | ClassRef::Known(jdk::LOCAL_DATE | jdk::LOCAL_DATE_TIME),
            ) => {
                let time = date_array(self.tree, span).ok_or_else(|| this.unfit(&visitor))?;
                visitor.visit_string(time.to_string())
            }
            _ => Err(this.unfit(&visitor)),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let this = self.content();
        match (this.node.data, this.node.class) {
            (Data::Bytes(span), _) => visitor.visit_bytes(&self.tree.bytes[span.range()]),
            (Data::Str(span), ClassRef::None) => {
                match BASE64_STANDARD.decode(self.tree.str(span)) {
                    Ok(bytes) => visitor.visit_byte_buf(bytes),
                    Err(_) => Err(this.unfit(&visitor)),
                }
            }
            _ => this.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.content().node.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value> {
        match self.content().node.data {
            Data::Object(_) => structs::check_class(self.tree, self.content().node, name)
                .and_then(|()| visitor.visit_unit()),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &str,
        visitor: V,
    ) -> Result<V::Value> {
        if name == value::TOKEN {
            return value::hand_over(java_value::from_node(self.tree, self.node)?, || {
                visitor.visit_unit()
            });
        }
        if name == value::MAP_TOKEN {
            let class = structs::map_class(self.tree, self.content().node)?;
            return value::with_map_class(class, || visitor.visit_newtype_struct(self));
        }
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let this = self.content();
        match this.node.data {
            Data::List(span) => this.list(span, visitor),
            Data::Bytes(span) => byte_list(&self.tree.bytes[span.range()], visitor),
            _ => this.string_as_seq(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &str,
        wanted: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        let this = self.content();
        if this.tree.table.has_spreads
            && let Some(given) = structs::gathered(this.tree, this.node, name, wanted)?
        {
            return gathered::visit(this, &given, visitor);
        }
        match structs::fields(this.tree, this.node, name, wanted)? {
            Some(fields) => visitor.visit_map(Members::new(this, &fields).for_struct()),
            None => Err(this.unfit(&visitor)),
        }
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let this = self.content();
        let text =
            if let Data::Str(span) = this.node.data { Some(self.tree.str(span)) } else { None };
        if let Some(constant) = text.filter(|text| variants.contains(text)) {
            return visitor.visit_enum(StrDeserializer::new(constant));
        }
        if let Some(constant) = this.constant_by_json(name) {
            return visitor.visit_enum(StrDeserializer::new(constant));
        }
        // With no such variant, serde's error lists those that there are.
        match (this.variant_by_class(variants), text, &*self.tree.class_name(this.node.class)) {
            (Some(name), ..) => visitor.visit_enum(Variant { name, content: this }),
            (None, Some(text), _) => visitor.visit_enum(StrDeserializer::new(text)),
            (None, None, "") => Err(this.unfit(&"a value with a class, to choose a variant by")),
            (None, None, name) => visitor.visit_enum(Variant { name, content: this }),
        }
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }
}

impl IntoDeserializer<'_, CodecError> for NodeDeserializer<'_, '_> {
    type Deserializer = Self;

    #[inline]
    fn into_deserializer(self) -> Self {
        self
    }
}
