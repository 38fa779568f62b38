//! A typed map that keeps what Java's bytes depend on.

use std::cell::Cell;
use std::fmt;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use indexmap::IndexMap;
use serde::de::{Deserialize, Deserializer, Visitor};
use serde::{Serialize, Serializer};

/// Our formats know a [`JavaMap`] by this name, and pass its class beside serde, within one call.
pub const MAP_TOKEN: &str = "redisson_queue::JavaMap";

thread_local! {
    static CLASS: Cell<Option<String>> = const { Cell::new(None) };
}

pub fn with_map_class<R>(class: Option<String>, pass: impl FnOnce() -> R) -> R {
    CLASS.set(class);
    let result = pass();
    CLASS.take();
    result
}

pub fn take_map_class() -> Option<String> {
    CLASS.take()
}

/// A map that remembers its Java class and the order of insertion, on both of which Java's bytes
/// depend. `redisson-queue schema --rust` uses it for Java's maps.
///
/// Insert the entries in the order that the Java code does. A new map is written as the class that
/// its field declares, or as a `HashMap` if that is `Map`. A decoded one keeps the class that it had.
///
/// It dereferences to an [`IndexMap`], which has the methods of a `HashMap`. Two maps are equal if
/// their entries are, whatever their order and class.
///
/// ```
/// use redisson_queue_codec::{Codec, JavaMap, Kryo5};
///
/// let mut extra = JavaMap::new().with_class("java.util.LinkedHashMap");
/// extra.insert("source".to_owned(), 1_i64);
/// extra.insert("shopId".to_owned(), 2);
///
/// let read: JavaMap<String, i64> = Kryo5::default().decode(&Kryo5::default().encode(&extra)?)?;
/// assert_eq!(read.class(), Some("java.util.LinkedHashMap"));
/// assert_eq!(read.keys().collect::<Vec<_>>(), ["source", "shopId"]);
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone)]
pub struct JavaMap<K, V> {
    class: Option<String>,
    entries: IndexMap<K, V>,
}

impl<K, V> JavaMap<K, V> {
    /// An empty map with no class of its own.
    pub fn new() -> Self {
        Self { class: None, entries: IndexMap::new() }
    }

    /// Sets the Java class to write the map as, such as `java.util.LinkedHashMap`.
    #[must_use]
    pub fn with_class(self, class: impl Into<String>) -> Self {
        Self { class: Some(class.into()), ..self }
    }

    /// The class that the map was read as or was given, if any.
    pub fn class(&self) -> Option<&str> {
        self.class.as_deref()
    }
}

impl<K, V> Default for JavaMap<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: fmt::Debug, V: fmt::Debug> fmt::Debug for JavaMap<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries.fmt(f)
    }
}

impl<K: Hash + Eq, V: PartialEq> PartialEq for JavaMap<K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
    }
}

impl<K: Hash + Eq, V: Eq> Eq for JavaMap<K, V> {}

impl<K, V> Deref for JavaMap<K, V> {
    type Target = IndexMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.entries
    }
}

impl<K, V> DerefMut for JavaMap<K, V> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.entries
    }
}

impl<K: Hash + Eq, V> FromIterator<(K, V)> for JavaMap<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        Self { class: None, entries: entries.into_iter().collect() }
    }
}

impl<K: Hash + Eq, V, const N: usize> From<[(K, V); N]> for JavaMap<K, V> {
    fn from(entries: [(K, V); N]) -> Self {
        entries.into_iter().collect()
    }
}

impl<K, V> IntoIterator for JavaMap<K, V> {
    type Item = (K, V);
    type IntoIter = indexmap::map::IntoIter<K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter()
    }
}

impl<'m, K, V> IntoIterator for &'m JavaMap<K, V> {
    type Item = (&'m K, &'m V);
    type IntoIter = indexmap::map::Iter<'m, K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.iter()
    }
}

impl<K: Serialize, V: Serialize> Serialize for JavaMap<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let serialize = || serializer.serialize_newtype_struct(MAP_TOKEN, &self.entries);
        with_map_class(self.class.clone(), serialize)
    }
}

impl<'de, K: Deserialize<'de> + Hash + Eq, V: Deserialize<'de>> Deserialize<'de> for JavaMap<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(MAP_TOKEN, Entries(PhantomData))
    }
}

struct Entries<K, V>(PhantomData<(K, V)>);

impl<'de, K: Deserialize<'de> + Hash + Eq, V: Deserialize<'de>> Visitor<'de> for Entries<K, V> {
    type Value = JavaMap<K, V>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(
        self,
        content: D,
    ) -> Result<Self::Value, D::Error> {
        Ok(JavaMap { class: take_map_class(), entries: IndexMap::deserialize(content)? })
    }
}
