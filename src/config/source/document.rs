//! One document of any format, as a flat map from dotted names to text.

use std::collections::BTreeMap;
use std::rc::Rc;

pub(crate) struct Value {
    /// The name as the file spells it.
    pub name: String,
    /// Empty for YAML's null.
    pub text: String,
    pub line: usize,
}

pub(crate) struct Document {
    /// What errors call its file.
    pub origin: Rc<str>,
    values: BTreeMap<String, Value>,
}

/// The key under which a setting is stored. It is the same for `connect-timeout`, `connectTimeout`
/// and `CONNECT_TIMEOUT`, and for `a[0]` and `a.0`.
pub(crate) fn key(name: &str) -> String {
    name.trim().replace(['-', '_', ']'], "").replace('[', ".").to_lowercase()
}

impl Document {
    pub fn new(origin: &Rc<str>) -> Self {
        Self { origin: Rc::clone(origin), values: BTreeMap::new() }
    }

    pub fn insert(&mut self, name: &str, text: &str, line: usize) {
        self.values.insert(key(name), Value { name: name.into(), text: text.into(), line });
    }

    /// Removes a setting and all below it.
    pub fn remove(&mut self, name: &str) {
        let below: Vec<_> = self.below(name).map(|(key, _)| key.clone()).collect();
        for key in below.into_iter().chain([key(name)]) {
            self.values.remove(&key);
        }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.get(&key(name))
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn all(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.values.iter()
    }

    /// The settings whose names start with `name` and a dot.
    pub fn below(&self, name: &str) -> impl Iterator<Item = (&String, &Value)> + use<'_> {
        // The slash is the character after the dot.
        let key = key(name);
        self.values.range(format!("{key}.")..format!("{key}/"))
    }

    /// The items of a list, in order. A lone value is a list of one.
    pub fn items(&self, name: &str) -> Vec<&Value> {
        let start = key(name).len() + 1;
        let numbered: BTreeMap<usize, _> = self
            .below(name)
            .filter_map(|(key, value)| Some((key.get(start..)?.parse().ok()?, value)))
            .collect();
        self.get(name).into_iter().chain(numbered.into_values()).collect()
    }
}
