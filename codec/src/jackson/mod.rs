//! JSON, as Redisson configures Jackson.

mod read;
mod text;
mod write;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) use self::read::Typing;
use super::tree::slot::Target;
use super::tree::{Node, Tree, bind, de};
use super::{Codec, CodecError, Schema};

/// Redisson's `JsonJacksonCodec`. See [`v3`](Self::v3) and [`typed`](Self::typed) for its other
/// Jackson codecs.
///
/// Reading needs no set-up. It accepts JSON with or without Jackson's class names, which are an
/// `@class` property or a pair such as `["java.lang.Long",5]`.
///
/// Writing the service's own classes needs a [`Schema`], because Java rejects a value that lacks a
/// class name where it expects one, or has one where it does not.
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
    /// Redisson's `JsonJackson3Codec`, which writes a `Long` without its class name, and a `Date` as
    /// ISO 8601 text.
    ///
    /// ```
    /// use redisson_queue_codec::{Codec, Jackson};
    ///
    /// assert_eq!(Jackson::v3().encode(&5_i64)?, b"5");
    /// # Ok::<(), redisson_queue_codec::CodecError>(())
    /// ```
    pub fn v3() -> Self {
        Self { dialect: Dialect::Three, ..Self::default() }
    }

    /// Redisson's `TypedJsonJacksonCodec`, which writes no class names.
    ///
    /// It reads JSON as plain data: an `@class` property or a `["class", value]` pair has no special
    /// meaning.
    ///
    /// ```
    /// use redisson_queue_codec::{Codec, Jackson};
    ///
    /// assert_eq!(Jackson::typed().encode(&vec![1_i64, 2])?, b"[1,2]");
    /// # Ok::<(), redisson_queue_codec::CodecError>(())
    /// ```
    pub fn typed() -> Self {
        Self { dialect: Dialect::Typed, ..Self::default() }
    }

    /// Sets the schema that describes the service's own classes. Only writing them needs one.
    #[must_use]
    pub fn schema(self, schema: Schema) -> Self {
        Self { schema, ..self }
    }

    /// If true, writes a `UUID` without its class name. Redisson before 4.2.0 requires that, and
    /// later versions reject it. The default is false.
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
        let typing = if self.dialect == Dialect::Typed { Typing::Plain } else { Typing::Classes };
        let root = read::read(&mut tree, bytes, typing)?;
        tree.check_expected(&root, &self.schema)?;
        de::deserialize(&tree, &root)
    }
}

/// What a JSON payload says about Java classes.
pub(super) struct Survey {
    pub typing: Typing,
    pub root_class: Option<String>,
}

/// Returns `None` if the bytes are not JSON.
pub(super) fn survey(bytes: &[u8]) -> Option<Survey> {
    let mut tree = Tree::for_reading(Schema::builtins(), bytes).ok()?;
    let root = read::read(&mut tree, bytes, Typing::Classes).ok()?;
    let has_class = |node: &Node| !tree.class_name(node.class).is_empty();
    let root_class = has_class(&root).then(|| tree.class_name(root.class).into_owned());
    let any_class = root_class.is_some() || tree.nodes.iter().any(has_class);
    Some(Survey { typing: if any_class { Typing::Classes } else { Typing::Plain }, root_class })
}
