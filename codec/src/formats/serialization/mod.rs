//! The JDK's own serialization, and all that Marshalling shares with it.
//!
//! `read` and `write` have one direction each. Both use the stream's `tags`, the `form` that a value has
//! in the stream, and the `jdk_layouts` of the JDK's own classes.

pub(crate) mod form;
mod jdk_layouts;
pub(super) mod read;
mod tags;
pub(super) mod write;

pub(crate) use self::read::Stream;
pub(crate) use self::write::Writer;
use crate::compare::SerialVersions;
use crate::java_format::{JavaFormat, implement_codec};
use crate::tree::slot::Target;
use crate::tree::{Data, Node, Tree};
use crate::{AnyCodec, CodecError, Schema, WireFormat};

pub(crate) const HEADER: [u8; 4] = [0xac, 0xed, 0, 5];

/// Redisson's `SerializationCodec`.
///
/// Strings, numbers, collections and the JDK's value classes need no set-up. Neither does reading
/// the service's own classes, because a payload describes them. Writing those needs a [`Schema`].
///
/// ```
/// use redisson_queue_codec::{Codec, JavaSerialization};
///
/// let codec = JavaSerialization::default();
/// let ids: Vec<i64> = codec.decode(&codec.encode(&vec![7_i64, 8])?)?;
/// assert_eq!(ids, [7, 8]);
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct JavaSerialization {
    schema: Schema,
}

impl JavaSerialization {
    /// Sets the schema that describes the service's own classes, which writing them needs.
    ///
    /// It must be of version 2, which has each class's `serialVersionUID`. A class that is not
    /// `Serializable`, or that has a serial form of its own such as a `writeObject` method, fails to
    /// encode.
    ///
    /// ```
    /// use redisson_queue_codec::{Codec, JavaSerialization};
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
    /// let codec = JavaSerialization::default().schema(schema.parse()?);
    /// let order: Order = codec.decode(&codec.encode(&Order { id: 7 })?)?;
    /// assert_eq!(order, Order { id: 7 });
    /// # Ok::<(), redisson_queue_codec::CodecError>(())
    /// ```
    #[must_use]
    pub fn schema(self, schema: Schema) -> Self {
        Self { schema }
    }

    fn any_codec(&self) -> AnyCodec {
        AnyCodec::new(WireFormat::JavaSerialization.into()).schema(self.schema.clone())
    }
}

implement_codec!(JavaSerialization);

impl JavaFormat for JavaSerialization {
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
        clue(tree, node)
    }
}

/// See [`JavaFormat::clue`]. Marshalling has strings and numbers as the JDK does.
pub(crate) fn clue(tree: &Tree, node: &Node) -> Option<Vec<u8>> {
    match node.data {
        Data::Str(text) => Some(cesu8::to_java_cesu8(tree.str(text)).into_owned()),
        // The low half serves for an `int` and for a `long`.
        Data::Int(value) => Some((value as i32).to_be_bytes().to_vec()),
        _ => None,
    }
}
