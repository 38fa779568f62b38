//! JBoss Marshalling's River protocol, version 4.
//!
//! `read` and `write` deal with River's own `tags`. The body of an object is laid out as in JDK
//! serialization, so both use the parts of `serialization` for that.

mod read;
mod tags;
mod write;

pub(crate) use self::tags::{NEW_OBJECT, VERSION};
use super::serialization;
use crate::compare::SerialVersions;
use crate::java_format::{JavaFormat, implement_codec};
use crate::tree::slot::Target;
use crate::tree::{Node, Tree};
use crate::{AnyCodec, CodecError, Schema, WireFormat};

/// Redisson's `MarshallingCodec`, its default from 3.13 to 3.18.
///
/// Strings, numbers, collections and the JDK's value classes need no set-up. Neither does reading
/// the service's own classes, because a payload describes them. Writing those needs a [`Schema`].
///
/// ```
/// use redisson_queue_codec::{Codec, Marshalling};
///
/// assert_eq!(Marshalling::default().encode(&"hi".to_owned())?, b"\x04\x3e\x02hi");
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Marshalling {
    schema: Schema,
}

impl Marshalling {
    /// Sets the schema that describes the service's own classes, which writing them needs.
    ///
    /// It must be of version 2, which has each class's `serialVersionUID`. A class that is not
    /// `Serializable`, or that has a serial form of its own such as a `writeObject` method, fails to
    /// encode. So does a record, as it does in Java.
    ///
    /// ```
    /// use redisson_queue_codec::{Codec, Marshalling};
    ///
    /// #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    /// struct Order {
    ///     id: i64,
    /// }
    ///
    /// let schema = "redisson-queue schema 2
    ///     class com.shop.Order { long id; }
    ///     serial com.shop.Order 1;
    ///     end;";
    /// let codec = Marshalling::default().schema(schema.parse()?);
    /// let order: Order = codec.decode(&codec.encode(&Order { id: 7 })?)?;
    /// assert_eq!(order, Order { id: 7 });
    /// # Ok::<(), redisson_queue_codec::CodecError>(())
    /// ```
    #[must_use]
    pub fn schema(self, schema: Schema) -> Self {
        Self { schema }
    }

    fn any_codec(&self) -> AnyCodec {
        AnyCodec::new(WireFormat::Marshalling.into()).schema(self.schema.clone())
    }
}

implement_codec!(Marshalling);

impl JavaFormat for Marshalling {
    fn classes(&self) -> &Schema {
        &self.schema
    }

    fn target(&self) -> Target {
        Target::Serial
    }

    fn read<'a>(&self, tree: &mut Tree<'a>, bytes: &[u8]) -> Result<Node<'a>, CodecError> {
        read::read(tree, bytes)
    }

    fn write<'a>(&self, tree: &Tree<'a>, root: &Node<'a>) -> Result<Vec<u8>, CodecError> {
        write::write(tree, root)
    }

    fn serial_versions(&self, payload: &[u8]) -> SerialVersions {
        read::serial_versions(payload).unwrap_or_default()
    }

    fn clue(&self, tree: &Tree, node: &Node) -> Option<Vec<u8>> {
        serialization::clue(tree, node)
    }
}
