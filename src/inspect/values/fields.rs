//! A decoded value as a flat list of fields, each with its dotted name.

use std::borrow::Cow;

use super::text_match::Pattern;
use crate::codec::{Codec, Jackson, JavaValue};

/// The name of the field that has an object's class.
const CLASS: &str = "@class";
/// How many levels of JSON text inside strings are parsed.
const MOST_NESTED_JSON: usize = 2;

/// A value that has no parts.
pub(super) enum Leaf<'v> {
    String(Cow<'v, str>),
    /// An enum's constant, a UUID, a time and the like.
    Constant(&'v str),
    /// Also true, false and null.
    Number(String),
    /// A string that holds JSON, whose fields are visited too.
    Json(&'v str),
    /// A string that starts as a JSON object does, and whose fields cannot be read.
    BrokenJson(&'v str),
    /// The name of an object's class.
    Class(&'v str),
    /// A key of a Java map.
    Key(&'v str),
}

impl Leaf<'_> {
    /// Whether `pattern` occurs in this leaf as whole words. A search of all fields uses this.
    pub(super) fn has(&self, pattern: &Pattern) -> bool {
        match self {
            Self::String(text) => pattern.is_in(text),
            Self::Constant(text) | Self::Key(text) | Self::BrokenJson(text) => pattern.is_in(text),
            Self::Number(number) => pattern.is_number(number),
            // Only somebody who pastes JSON means its names and punctuation.
            Self::Json(text) => pattern.as_str().contains(['"', '[', '{']) && pattern.is_in(text),
            Self::Class(_) => false,
        }
    }

    /// Whether `pattern` is the whole leaf, and not only some of its words.
    pub(super) fn has_nothing_but(&self, pattern: &Pattern) -> bool {
        match self {
            Self::String(text) => pattern.is_ignoring_case(text),
            Self::Key(text) => pattern.is_ignoring_case(text),
            _ => self.is(pattern),
        }
    }

    /// Whether `pattern` is the whole leaf, for `FIELD=VALUE`. The letter case counts in a string,
    /// since two ids may differ in case alone.
    pub(super) fn is(&self, pattern: &Pattern) -> bool {
        match self {
            Self::String(text) => pattern.is_exactly(text),
            Self::Json(text) | Self::BrokenJson(text) | Self::Class(text) => {
                pattern.is_exactly(text)
            }
            Self::Constant(text) => pattern.is_ignoring_case(text),
            Self::Number(number) => pattern.is_number(number),
            Self::Key(_) => false,
        }
    }
}

/// Calls `visit` with the name of each leaf. The items of a list all have the list's name, and a
/// value that is a leaf itself has an empty one.
pub(super) fn for_each_leaf(value: &JavaValue, visit: &mut dyn FnMut(&str, Leaf)) {
    Walk { name: String::new(), json_depth: 0, visit }.value(value);
}

/// The text of the field with this dotted name, in any letter case. The items of a list are joined by commas.
/// `None` if `value` has no such field. For `work --order-by`.
pub fn field_text(value: &JavaValue, field: &str) -> Option<String> {
    let mut parts = Vec::new();
    for_each_leaf(value, &mut |name, leaf| {
        if name.eq_ignore_ascii_case(field) {
            parts.extend(match leaf {
                Leaf::String(text) => Some(text.into_owned()),
                Leaf::Number(number) => Some(number),
                Leaf::Constant(text)
                | Leaf::Json(text)
                | Leaf::BrokenJson(text)
                | Leaf::Class(text) => Some(text.to_owned()),
                Leaf::Key(_) => None,
            });
        }
    });
    (!parts.is_empty()).then(|| parts.join(","))
}

struct Walk<'f> {
    name: String,
    json_depth: usize,
    visit: &'f mut dyn FnMut(&str, Leaf),
}

impl Walk<'_> {
    fn value(&mut self, value: &JavaValue) {
        match value {
            JavaValue::Object { class, fields } => {
                if let Some(class) = class {
                    self.within(CLASS, |walk| walk.leaf(Leaf::Class(class)));
                }
                for (name, field) in fields {
                    self.within(name, |walk| walk.value(field));
                }
            }
            JavaValue::Map { class, entries } => {
                for (key, entry) in entries {
                    let key: Cow<_> =
                        key.as_str().map_or_else(|| key.to_string().into(), Into::into);
                    // Without a class, this is an object in plain JSON, and its keys are no data.
                    if class.is_some() {
                        self.leaf(Leaf::Key(&key));
                    }
                    self.within(&key, |walk| walk.value(entry));
                }
            }
            JavaValue::List { items, .. } => items.iter().for_each(|item| self.value(item)),
            JavaValue::String(text) => self.string(text),
            JavaValue::Character(letter) => self.leaf(Leaf::String(letter.to_string().into())),
            JavaValue::Bytes(bytes) => self.leaf(Leaf::String(String::from_utf8_lossy(bytes))),
            JavaValue::Text { text, .. } => self.leaf(Leaf::Constant(text)),
            number => self.leaf(Leaf::Number(number.to_string())),
        }
    }

    /// Many services put JSON text into a string.
    fn string(&mut self, text: &str) {
        let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let may_be_json = self.json_depth < MOST_NESTED_JSON && start.starts_with(['{', '[']);
        let parse = || Jackson::typed().decode(start.as_bytes()).ok();
        let Some(json) = may_be_json.then(parse).flatten() else {
            let has_fields = start.trim_start_matches('[').starts_with('{');
            return self.leaf(if has_fields {
                Leaf::BrokenJson(text)
            } else {
                Leaf::String(text.into())
            });
        };
        self.leaf(Leaf::Json(text));
        self.json_depth += 1;
        self.value(&json);
        self.json_depth -= 1;
    }

    fn within(&mut self, name: &str, walk: impl FnOnce(&mut Self)) {
        let length = self.name.len();
        if length > 0 {
            self.name.push('.');
        }
        self.name.push_str(name);
        walk(self);
        self.name.truncate(length);
    }

    fn leaf(&mut self, leaf: Leaf) {
        (self.visit)(&self.name, leaf);
    }
}
