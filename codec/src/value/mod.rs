//! Rust types that remember Java's classes: [`JavaValue`] for a value of any class, and [`JavaMap`].
//!
//! `serde` takes a `JavaValue` through serde, and `with_classes` prints one with its classes.

mod map;
mod serde;
mod with_classes;

use std::fmt::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};

pub use self::map::JavaMap;
pub(super) use self::map::{MAP_TOKEN, take_map_class, with_map_class};
pub(super) use self::serde::{Plain, TOKEN, hand_over, intercept};
use crate::scalar::decimal::not_finite;

/// A Java value of any class, for code that does not know the class beforehand.
///
/// It keeps the classes, so that it encodes again to the same bytes. It can be a whole payload, or
/// a field of your own type. A `class` is spelled as by `Class.getName`, and is `None` where the
/// payload did not say.
///
/// It displays as one line of plain JSON: no classes, every number exact, a `Date` as epoch
/// milliseconds and bytes as base64.
///
/// ```
/// use redisson_queue_codec::{Codec, Jackson, JavaValue};
///
/// let payload = br#"{"@class":"com.shop.Order","id":["java.lang.Long",7]}"#;
/// let order: JavaValue = Jackson::default().decode(payload)?;
/// assert_eq!(order.class(), Some("com.shop.Order"));
/// assert_eq!(order.get("id"), Some(&JavaValue::Long(7)));
/// assert_eq!(order.to_string(), r#"{"id":7}"#);
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum JavaValue {
    /// `null`.
    #[default]
    Null,
    /// A `boolean`.
    Boolean(bool),
    /// A `byte`.
    Byte(i8),
    /// A `short`.
    Short(i16),
    /// An `int`, or a JSON integer that fits one.
    Integer(i32),
    /// A `long`.
    Long(i64),
    /// A `float`.
    Float(f32),
    /// A `double`.
    Double(f64),
    /// A `char`.
    Character(char),
    /// A `String`.
    String(String),
    /// A `byte[]`.
    Bytes(Vec<u8>),
    /// A `BigDecimal`, a `BigInteger`, or any other JSON number.
    Decimal {
        /// The number's class.
        class: Option<String>,
        /// The exact number, such as `1.50` or `1E+3`.
        digits: String,
    },
    /// A `Date`, or one of its subclasses in `java.sql`.
    Date {
        /// The date's class.
        class: String,
        /// Milliseconds since the epoch.
        millis: i64,
    },
    /// A value that has a text form: an enum constant, a `UUID`, a `java.time` value, a `URI`.
    Text {
        /// The value's class.
        class: String,
        /// The constant's name, or the value's standard form.
        text: String,
    },
    /// A collection, an array, or an `Optional` with its one item or none.
    List {
        /// The container's class.
        class: Option<String>,
        /// The items, in the order that Java iterates them.
        items: Vec<JavaValue>,
    },
    /// A map.
    Map {
        /// The map's class.
        class: Option<String>,
        /// Keys with their values, in Java's order.
        entries: Vec<(JavaValue, JavaValue)>,
    },
    /// An object or a record.
    Object {
        /// The object's class.
        class: Option<String>,
        /// Names with their values, inherited ones included.
        fields: Vec<(String, JavaValue)>,
    },
}

impl JavaValue {
    /// The value's class, if it is known and the value is not null.
    pub fn class(&self) -> Option<&str> {
        Some(match self {
            Self::Null => return None,
            Self::Boolean(_) => "java.lang.Boolean",
            Self::Byte(_) => "java.lang.Byte",
            Self::Short(_) => "java.lang.Short",
            Self::Integer(_) => "java.lang.Integer",
            Self::Long(_) => "java.lang.Long",
            Self::Float(_) => "java.lang.Float",
            Self::Double(_) => "java.lang.Double",
            Self::Character(_) => "java.lang.Character",
            Self::String(_) => "java.lang.String",
            Self::Bytes(_) => "[B",
            Self::Date { class, .. } | Self::Text { class, .. } => class,
            Self::Decimal { class, .. }
            | Self::List { class, .. }
            | Self::Map { class, .. }
            | Self::Object { class, .. } => class.as_ref()?,
        })
    }

    /// An object's field of this name, or a map's value under this string key. It is `None` if
    /// there is no such member, or the value is of another kind.
    pub fn get(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Object { fields, .. } => {
                fields.iter().find(|(key, _)| key == name).map(|(_, value)| value)
            }
            Self::Map { entries, .. } => {
                entries.iter().find(|(key, _)| key.as_str() == Some(name)).map(|(_, value)| value)
            }
            _ => None,
        }
    }

    /// The text of a [`String`](Self::String) or a [`Text`](Self::Text).
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) | Self::Text { text, .. } => Some(text),
            _ => None,
        }
    }

    /// An integer of any width, or a date's milliseconds.
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Self::Byte(value) => Some(value.into()),
            Self::Short(value) => Some(value.into()),
            Self::Integer(value) => Some(value.into()),
            Self::Long(value) | Self::Date { millis: value, .. } => Some(value),
            _ => None,
        }
    }

    /// Displays the value as one line of JSON that keeps every class, as an `@class` property or in
    /// a pair such as `["java.lang.Long",5]`.
    ///
    /// [`Jackson::default`](crate::Jackson) reads that text back as a value that encodes to the same
    /// bytes in any codec. A map whose keys are not all strings is one list of keys and values.
    ///
    /// ```
    /// use redisson_queue_codec::JavaValue;
    ///
    /// assert_eq!(JavaValue::Long(5).with_classes().to_string(), r#"["java.lang.Long",5]"#);
    /// ```
    pub fn with_classes(&self) -> impl fmt::Display {
        with_classes::WithClasses(self)
    }

    /// The value inside any `Optional`s.
    fn content(&self) -> &Self {
        match self {
            Self::List { class: Some(class), items } if class == "java.util.Optional" => {
                items.first().map_or(&Self::Null, Self::content)
            }
            _ => self,
        }
    }

    /// Writes the value as plain JSON.
    fn json(&self, f: &mut dyn Write, keys: Keys) -> fmt::Result {
        let separator = |position| if position == 0 { "" } else { "," };
        match self.content() {
            Self::Null => f.write_str("null"),
            Self::Boolean(value) => write!(f, "{value}"),
            Self::Float(value) if value.is_finite() => write!(f, "{value:?}"),
            Self::Double(value) if value.is_finite() => write!(f, "{value:?}"),
            Self::Float(value) => quote(f, not_finite((*value).into())),
            Self::Double(value) => quote(f, not_finite(*value)),
            Self::Character(value) => quote(f, value.encode_utf8(&mut [0; 4])),
            Self::String(text) | Self::Text { text, .. } => quote(f, text),
            Self::Bytes(bytes) => quote(f, &BASE64_STANDARD.encode(bytes)),
            Self::Decimal { digits, .. } => f.write_str(digits),
            Self::List { items, .. } => {
                f.write_char('[')?;
                for (position, item) in items.iter().enumerate() {
                    f.write_str(separator(position))?;
                    item.json(f, keys)?;
                }
                f.write_char(']')
            }
            Self::Map { entries, .. } => {
                f.write_char('{')?;
                for (position, (key, value)) in entries.iter().enumerate() {
                    let mut text = String::new();
                    key.json(&mut text, Keys::Bare)?;
                    f.write_str(separator(position))?;
                    if keys == Keys::Bare || text.starts_with('"') {
                        f.write_str(&text)?
                    } else {
                        quote(f, &text)?
                    }
                    f.write_char(':')?;
                    value.json(f, keys)?;
                }
                f.write_char('}')
            }
            Self::Object { fields, .. } => {
                f.write_char('{')?;
                for (position, (name, value)) in fields.iter().enumerate() {
                    f.write_str(separator(position))?;
                    quote(f, name)?;
                    f.write_char(':')?;
                    value.json(f, keys)?;
                }
                f.write_char('}')
            }
            integer => write!(f, "{}", integer.as_i64().ok_or(fmt::Error)?),
        }
    }
}

/// How a map's keys that are not strings are printed.
#[derive(Clone, Copy, PartialEq)]
enum Keys {
    Quoted,
    /// Within another key, where quoting again would double the escapes at every level.
    Bare,
}

fn quote(f: &mut dyn Write, text: &str) -> fmt::Result {
    f.write_str(&serde_json::to_string(text).map_err(|_| fmt::Error)?)
}

impl fmt::Display for JavaValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.json(f, Keys::Quoted)
    }
}
