//! JSON, as Redisson configures Jackson.

mod read;
mod text;
mod write;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::tree::slot::Target;
use super::tree::{Tree, bind, de};
use super::{Codec, CodecError, Schema};

/// Redisson's `JsonJacksonCodec`, and with [`v3`](Self::v3) or [`typed`](Self::typed) its relatives.
///
/// Reading needs no set-up: it takes JSON with or without `@class` and `["java.lang.Long",5]`.
/// Writing the service's own classes needs a [`Schema`], because Java rejects both a missing class
/// and a needless one.
///
/// ```
/// use redisson_queue_codec::{Codec, Jackson};
///
/// let codec = Jackson::default();
/// assert_eq!(codec.encode(&5_i64)?, br#"["java.lang.Long",5]"#);
/// let bare: i64 = codec.decode(b"5")?;
/// assert_eq!(bare, 5);
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Jackson {
    schema: Schema,
    dialect: Dialect,
    bare_uuids: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Dialect {
    #[default]
    Two,
    Three,
    Typed,
}

impl Jackson {
    /// `JsonJackson3Codec`, which has `Long` bare and `Date` as ISO 8601 text.
    pub fn v3() -> Self {
        Self { dialect: Dialect::Three, ..Self::default() }
    }

    /// `TypedJsonJacksonCodec`, which has no classes in its JSON. This one takes nothing that it
    /// reads for a class.
    pub fn typed() -> Self {
        Self { dialect: Dialect::Typed, ..Self::default() }
    }

    /// Describes the service's own classes.
    #[must_use]
    pub fn schema(self, schema: Schema) -> Self {
        Self { schema, ..self }
    }

    /// Writes a `UUID` without its class, which Redisson before 4.2.0 requires and later versions
    /// reject.
    #[must_use]
    pub fn bare_uuids(self, bare_uuids: bool) -> Self {
        Self { bare_uuids, ..self }
    }
}

impl<T: Serialize + DeserializeOwned> Codec<T> for Jackson {
    fn encode(&self, value: &T) -> Result<Vec<u8>, CodecError> {
        let mut tree = Tree::for_writing(&self.schema);
        let root = bind::value(&mut tree, value, &self.schema, Target::Json)?;
        write::write(self, &tree, &root)
    }

    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError> {
        let mut tree = Tree::for_reading(&self.schema, bytes)?;
        let root = read::read(&mut tree, bytes, self.dialect != Dialect::Typed)?;
        tree.check_expected(&root, &self.schema)?;
        de::deserialize(&tree, &root)
    }
}

/// Whether this JSON names classes. None if it is not JSON.
pub(super) fn has_classes(bytes: &[u8]) -> Option<(bool, Option<String>)> {
    let mut tree = Tree::for_reading(Schema::builtins(), bytes).ok()?;
    let root = read::read(&mut tree, bytes, true).ok()?;
    let named = |node: &super::tree::Node| !tree.class_name(node.class).is_empty();
    let class = named(&root).then(|| tree.class_name(root.class).into_owned());
    Some((class.is_some() || tree.nodes.iter().any(named), class))
}
