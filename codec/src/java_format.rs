//! What the formats of Java objects have in common. A format converts between its bytes and a
//! [`Tree`], and the functions here do the rest of encoding, decoding and comparing.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Schema;
use crate::compare::{self, Comparable, SerialVersions};
use crate::error::Result;
use crate::tree::slot::Target;
use crate::tree::{Node, Tree, bind, de, declare, ser};

pub(crate) trait JavaFormat {
    /// The schema that the codec was given.
    fn classes(&self) -> &Schema;

    /// The family of formats for which a value is bound before it is written.
    fn target(&self) -> Target;

    /// The versions of the schema to try on a payload, newest first.
    fn versions_for(&self, _: &[u8]) -> Result<Vec<&Schema>> {
        Ok(self.classes().versions().collect())
    }

    /// Adds the value in `bytes` to the tree, and returns its root.
    fn read<'a>(&self, tree: &mut Tree<'a>, bytes: &[u8]) -> Result<Node<'a>>;

    /// Finishes a tree after [`Self::read`], with the conversions that need the schema, such as dates in
    /// a pattern.
    fn interpret<'a>(&self, _: &mut Tree<'a>, root: Node<'a>, _: &Schema) -> Node<'a> {
        root
    }

    /// The payload for a tree that has been [bound](bind).
    fn write<'a>(&self, tree: &Tree<'a>, root: &Node<'a>) -> Result<Vec<u8>>;

    /// A run of bytes that every payload contains which has `node` in a field of a final class. Redis
    /// filters by such *clues* when a queue searches for a value.
    fn clue(&self, tree: &Tree, node: &Node) -> Option<Vec<u8>>;

    /// The `serialVersionUID`s in a payload, if the format has any.
    fn serial_versions(&self, _: &[u8]) -> SerialVersions {
        SerialVersions::new()
    }

    /// The payloads of all values that equal the one in `payload`, if they are few.
    fn spellings(&self, tree: &Tree, root: &Node, payload: &[u8]) -> Option<Vec<Vec<u8>>> {
        compare::scalar_spellings(self, tree, root, payload)
    }
}

/// Implements `Codec` for a [`JavaFormat`] that also has a method `any_codec`. A blanket `impl` would do,
/// but the API docs would then not show it.
macro_rules! implement_codec {
    ($Format:ty) => {
        impl<T: serde::Serialize + serde::de::DeserializeOwned> crate::Codec<T> for $Format {
            fn encode(&self, value: &T) -> Result<Vec<u8>, crate::CodecError> {
                crate::java_format::encode(self, value)
            }

            fn decode(&self, bytes: &[u8]) -> Result<T, crate::CodecError> {
                crate::java_format::decode(self, bytes)
            }

            fn comparable(&self, payload: &[u8]) -> Option<crate::Comparable> {
                crate::java_format::comparable(self, payload)
            }

            fn comparable_value(&self, value: &T) -> Option<crate::Comparable> {
                crate::compare::of_value(value)
            }

            fn to_any_codec(&self) -> Option<crate::AnyCodec> {
                Some(self.any_codec())
            }
        }
    };
}
pub(crate) use implement_codec;

#[inline]
pub fn encode<F: JavaFormat + ?Sized, T: Serialize>(format: &F, value: &T) -> Result<Vec<u8>> {
    let mut tree = Tree::for_writing(format.classes());
    let node = ser::add(&mut tree, value)?;
    let root = bind::root(&mut tree, node, format.classes(), format.target())?;
    format.write(&tree, &root)
}

#[inline]
pub fn decode<F: JavaFormat + ?Sized, T: DeserializeOwned>(format: &F, bytes: &[u8]) -> Result<T> {
    with_first_fit(format, bytes, |schema| decode_with(format, schema, bytes))
}

#[inline]
pub fn decode_with<F: JavaFormat + ?Sized, T: DeserializeOwned>(
    format: &F,
    schema: &Schema,
    bytes: &[u8],
) -> Result<T> {
    let mut tree = Tree::for_reading(schema, bytes)?;
    let root = format.read(&mut tree, bytes)?;
    tree.check_expected(&root, schema)?;
    let root = format.interpret(&mut tree, root, schema);
    de::deserialize(&tree, &root)
}

pub fn comparable(format: &dyn JavaFormat, payload: &[u8]) -> Option<Comparable> {
    let attempt = |schema: &Schema| {
        let mut tree = Tree::for_reading(schema, payload)?;
        let spelled_root = format.read(&mut tree, payload)?;
        let spelled = tree.nodes.clone();
        let root = declare::root(&mut tree, spelled_root, schema);
        let root = format.interpret(&mut tree, root, schema);
        let is_older = !std::ptr::eq(schema, format.classes());
        let source = compare::Source { format, tree: &tree, spelled: &spelled, is_older };
        source.comparable(&root, &spelled_root, payload)
    };
    with_first_fit(format, payload, attempt).ok()
}

/// Tries each version of the schema. If none fits, the error is that of the newest.
#[inline]
pub fn with_first_fit<'f, F: JavaFormat + ?Sized, T>(
    format: &'f F,
    bytes: &[u8],
    attempt: impl Fn(&'f Schema) -> Result<T>,
) -> Result<T> {
    let newest = format.classes();
    if !newest.has_older() {
        return attempt(newest);
    }
    let mut outcomes = format.versions_for(bytes)?.into_iter().map(&attempt);
    let first = outcomes.next().unwrap_or_else(|| attempt(newest));
    first.or_else(|cause| outcomes.find(Result::is_ok).unwrap_or(Err(cause)))
}
