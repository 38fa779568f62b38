//! The JDK's own serialization, and all that Marshalling shares with it.
//!
//! To read, `instance` collects what was written for an object, and `known` makes a value of it. To
//! write, `form` describes a value, `layout` its class, and `body` puts the two together.

pub(super) mod body;
mod containers;
pub(super) mod form;
pub(super) mod instance;
mod jdk_layouts;
pub(super) mod known;
pub(super) mod layout;
mod read;
mod sorted;
mod tags;
mod time;
mod values;
mod write;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) use self::read::Stream;
pub(crate) use self::read::read;
pub(crate) use self::write::write;
use super::tree::slot::Target;
use super::tree::{Tree, bind, de};
use super::{Codec, CodecError, Schema};

pub(super) const HEADER: [u8; 4] = [0xac, 0xed, 0, 5];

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
#[non_exhaustive]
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
}

impl<T: Serialize + DeserializeOwned> Codec<T> for JavaSerialization {
    fn encode(&self, value: &T) -> Result<Vec<u8>, CodecError> {
        let mut tree = Tree::for_writing(&self.schema);
        let root = bind::value(&mut tree, value, &self.schema, Target::Binary)?;
        write(&tree, &root)
    }

    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError> {
        let mut tree = Tree::for_reading(&self.schema, bytes)?;
        let root = read(&mut tree, bytes)?;
        tree.check_expected(&root, &self.schema)?;
        de::deserialize(&tree, &root)
    }
}
