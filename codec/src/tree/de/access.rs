//! Hands serde the members of a container, one at a time.

use serde::de::value::{SeqDeserializer, StrDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};

use super::NodeDeserializer;
use crate::error::{CodecError, Result};
use crate::tree::{ClassRef, Data, Key, Node};

pub fn byte_list<'de, V: Visitor<'de>>(bytes: &[u8], visitor: V) -> Result<V::Value> {
    SeqDeserializer::new(bytes.iter().copied().map(Byte)).deserialize_any(visitor)
}

/// An element of a `byte[]`, which is signed only if Rust asks for that.
struct Byte(u8);

impl<'de> Deserializer<'de> for Byte {
    type Error = CodecError;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_u8(self.0)
    }

    #[inline]
    fn deserialize_i8<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_i8(self.0 as i8)
    }

    // A wider type more likely means that a string was taken for base64.
    fn deserialize_i32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        Err(de::Error::invalid_type(de::Unexpected::Other("a byte"), &visitor))
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_i32(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i16 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl IntoDeserializer<'_, CodecError> for Byte {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// The fields of an object, or the entries of a map.
pub(super) struct Members<'t, 'a> {
    owner: NodeDeserializer<'t, 'a>,
    rest: std::slice::Iter<'t, Node<'a>>,
    value: &'t Node<'a>,
    /// A struct reads only the keys that are its fields.
    is_for_struct: bool,
}

impl<'t, 'a> Members<'t, 'a> {
    #[inline]
    pub fn new(owner: NodeDeserializer<'t, 'a>, members: &'t [Node<'a>]) -> Self {
        Self { owner, rest: members.iter(), value: &Node::NULL, is_for_struct: false }
    }

    #[inline]
    pub fn for_struct(self) -> Self {
        Self { is_for_struct: true, ..self }
    }
}

impl<'de> de::MapAccess<'de> for Members<'_, '_> {
    type Error = CodecError;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let Some(next) = self.rest.next() else { return Ok(None) };
        if let Data::Map(_) = self.owner.node.data {
            self.value = self.rest.next().unwrap_or(&Node::NULL);
            return seed.deserialize(self.owner.at(next)).map(Some);
        }
        self.value = next;
        match next.key {
            Key::Borrowed(name) => seed.deserialize(StrDeserializer::new(name)).map(Some),
            // The key of a JSON object may stand for a number.
            Key::Stored(name) => {
                let node = Node::new(ClassRef::None, Data::Str(name));
                seed.deserialize(NodeDeserializer { tree: self.owner.tree, node: &node }).map(Some)
            }
        }
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        let NodeDeserializer { tree, node } = self.owner;
        seed.deserialize(self.owner.at(self.value)).map_err(|cause| match node.data {
            Data::Map(_) => cause,
            _ if self.is_for_struct => cause.at(&tree.class_name(node.class), tree.key(self.value)),
            _ => tree.locate(cause, node, self.value),
        })
    }
}

pub(super) struct Variant<'n, 't, 'a> {
    pub name: &'n str,
    pub content: NodeDeserializer<'t, 'a>,
}

impl<'de> de::EnumAccess<'de> for Variant<'_, '_, '_> {
    type Error = CodecError;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self)> {
        Ok((seed.deserialize(StrDeserializer::<CodecError>::new(self.name))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, '_, '_> {
    type Error = CodecError;

    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self.content)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        Err(self.content.unfit(&visitor))
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &[&str], visitor: V) -> Result<V::Value> {
        match self.content.node.data {
            Data::Object(span) | Data::Map(span) => self.content.members(span, visitor),
            _ => Err(self.content.unfit(&visitor)),
        }
    }
}
