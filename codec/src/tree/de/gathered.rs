//! Reads an object with a `@JsonAnyGetter` into a struct: first the map of the entries that stood among
//! the object's properties, and then those properties.

use serde::de::value::StrDeserializer;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, Visitor};

use super::access::Members;
use super::structs::Gathered;
use super::{NodeDeserializer, java_value};
use crate::error::{CodecError, Result};
use crate::tree::Node;
use crate::value;

pub(super) fn visit<'de, 't, 'a, V: Visitor<'de>>(
    owner: NodeDeserializer<'t, 'a>,
    given: &'t Gathered<'a>,
    visitor: V,
) -> Result<V::Value> {
    let members = Members::new(owner, &given.members).for_struct();
    let map = given.map.as_ref().map(|(name, nodes)| (*name, Entries { owner, nodes }));
    visitor.visit_map(WithMap { members, map, due: None })
}

struct WithMap<'t, 'a> {
    members: Members<'t, 'a>,
    map: Option<(&'a str, Entries<'t, 'a>)>,
    /// The map, once its name has been handed over.
    due: Option<Entries<'t, 'a>>,
}

impl<'de> MapAccess<'de> for WithMap<'_, '_> {
    type Error = CodecError;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let Some((name, entries)) = self.map.take() else {
            return self.members.next_key_seed(seed);
        };
        self.due = Some(entries);
        seed.deserialize(StrDeserializer::new(name)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        match self.due.take() {
            Some(entries) => seed.deserialize(entries),
            None => self.members.next_value_seed(seed),
        }
    }
}

struct Entries<'t, 'a> {
    owner: NodeDeserializer<'t, 'a>,
    nodes: &'t [Node<'a>],
}

impl<'de> Deserializer<'de> for Entries<'_, '_> {
    type Error = CodecError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.owner.these_members(self.nodes, visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        match name {
            value::TOKEN => {
                let map = java_value::map_of(self.owner.tree, self.nodes)?;
                value::hand_over(map, || visitor.visit_unit())
            }
            value::MAP_TOKEN => value::with_map_class(None, || visitor.visit_newtype_struct(self)),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
