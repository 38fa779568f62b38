//! Kryo 5, as Redisson configures it.
//!
//! `read` and `write` convert between bytes and a tree, and `flat` skips the tree for simple structs.
//! `wire`, `class_names`, `time` and `generics` are the parts that both directions share. Kryo's bytes do not
//! describe themselves, so `failure`, `references`, `versions` and `probe` work out what wrote a payload.

mod class_names;
mod failure;
mod flat;
mod generics;
pub(crate) mod probe;
mod read;
pub(crate) mod references;
mod time;
pub(crate) mod versions;
pub(crate) mod wire;
mod write;

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::read::UuidLayout;
use crate::java_format::{self, JavaFormat};
use crate::scalar::utf16;
use crate::schema::class::{ClassId, Shape, ValueForm};
use crate::schema::jdk;
use crate::schema::table::{Field, Table};
use crate::tree::slot::Target;
use crate::tree::{Data, Node, Tree};
use crate::{AnyCodec, Codec, CodecError, Comparable, Schema, compare};

const NULL: u8 = 0;
const NOT_NULL: u8 = 1;
const NULL_STRING: u8 = 0x80;

/// The first number of a class tag or a back-reference. 0 means null, and 1 a class by name or a new
/// object.
const FIRST_ID: usize = 2;
/// How a string starts with `useReferences`. Without it, this is a string that starts with U+0001.
pub(crate) const REFERENCED_STRING: [u8; 2] = [3, NOT_NULL];
/// How a payload starts if its class is written by name.
pub(crate) const FIRST_NAMED_CLASS: [u8; 2] = [class_names::TAG, 0];
/// The classes that Kryo registers itself, in the order of their tags.
const REGISTERED: [ClassId; 9] = [
    jdk::INTEGER,
    jdk::STRING,
    jdk::FLOAT,
    jdk::BOOLEAN,
    jdk::BYTE,
    jdk::CHARACTER,
    jdk::SHORT,
    jdk::LONG,
    jdk::DOUBLE,
];

/// Redisson's `Kryo5Codec`, its default since 3.19.0.
///
/// Strings, numbers, collections and the JDK's value classes need no set-up. The service's own
/// classes need a [`Schema`], because Kryo writes neither the names nor the types of fields.
///
/// ```
/// use redisson_queue_codec::{Codec, Kryo5};
///
/// let codec = Kryo5::default();
/// let bytes = codec.encode(&vec![1_i64, 2])?;
/// let ids: Vec<i64> = codec.decode(&bytes)?;
/// assert_eq!(ids, [1, 2]);
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Kryo5 {
    schema: Schema,
    references: bool,
    /// The user has called `use_references`, so `references` is not just the default.
    is_references_set: bool,
    /// In the order of their tags.
    allowed: Arc<[AllowedClass]>,
    plans: Arc<[flat::Plan]>,
}

#[derive(Debug)]
struct AllowedClass {
    name: String,
    /// `None` if the newest schema does not have the class.
    id: Option<ClassId>,
}

impl Kryo5 {
    /// Sets the schema that describes the service's own classes, which reading and writing both need.
    #[must_use]
    pub fn schema(self, schema: Schema) -> Self {
        let allowed = self.allowed.clone();
        let plans = flat::Plan::all(&schema).collect();
        Self { schema, plans, ..self }
            .allowed_classes_in_order(allowed.iter().map(|class| &class.name))
    }

    /// Matches the Java codec's `useReferences`, which is off by default.
    ///
    /// A value that was written with the other setting fails to decode, with an error that says so.
    /// Java's bytes for a short string that starts with U+0001 fit both settings, so they decode only
    /// if this is called, with either value.
    #[must_use]
    pub fn use_references(self, references: bool) -> Self {
        Self { references, is_references_set: true, ..self }
    }

    /// Matches the Java codec's `allowedClasses` from Redisson 4.1.0 on, which sorts them by name.
    ///
    /// Give full class names, in any order. Kryo then writes a class as its position in the list, so
    /// the list must be exactly Java's.
    #[must_use]
    pub fn allowed_classes(self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut names: Vec<_> = names.into_iter().collect();
        names.sort_by(|a, b| utf16::compare(a.as_ref(), b.as_ref()));
        self.allowed_classes_in_order(names)
    }

    /// Like [`allowed_classes`](Self::allowed_classes), for Redisson before 4.1.0, which does not
    /// sort the names. Give them in the order that Java's set iterates them.
    #[must_use]
    pub fn allowed_classes_in_order(self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let table = self.schema.table();
        let mut allowed = Vec::<AllowedClass>::new();
        for name in names {
            let name = name.as_ref();
            let class = table.find(name);
            let registered = class.is_some_and(|class| REGISTERED.contains(&class));
            if !registered && allowed.iter().all(|earlier| earlier.name != name) {
                allowed.push(AllowedClass { name: name.to_owned(), id: class });
            }
        }
        Self { allowed: allowed.into(), ..self }
    }

    pub(crate) fn has_allowed_classes(&self) -> bool {
        !self.allowed.is_empty()
    }

    pub(crate) fn has_references(&self) -> bool {
        self.references
    }

    /// The classes that `flat` may read and write. It knows only Kryo's default layout, and one version
    /// of the schema.
    #[inline]
    fn plans(&self) -> &[flat::Plan] {
        if self.references || !self.allowed.is_empty() || self.schema.has_older() {
            &[]
        } else {
            &self.plans
        }
    }

    /// When Kryo writes a marker, which says null or not, before a value of this class.
    #[inline]
    fn marker(&self, table: &Table, class: ClassId) -> Marker {
        use ValueForm::*;
        let form = table.form(class);
        match form {
            Boolean | Integer(_) | Float | Double | Character => Marker::IfNullable,
            Enum | Constant(_) if self.references => Marker::IfNullable,
            _ if self.references => Marker::Reference,
            Collection(Shape::Empty | Shape::Singleton | Shape::Enums)
            | Map(Shape::Empty | Shape::Singleton) => Marker::IfNullable,
            Text | ClassName | BigInteger | BigDecimal | Enum | Constant(_) | Array
            | Collection(_) | Map(_) => Marker::InBody,
            _ => Marker::IfNullable,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Marker {
    /// Always: null, new, or the number of an earlier object.
    Reference,
    IfNullable,
    /// Never, since the body has its own way to say null.
    InBody,
}

impl<T: Serialize + DeserializeOwned> Codec<T> for Kryo5 {
    fn encode(&self, value: &T) -> Result<Vec<u8>, CodecError> {
        flat::write(self.plans(), self.schema.table(), value)
            .map_or_else(|| java_format::encode(self, value), Ok)
    }

    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError> {
        flat::read(self.plans(), self.schema.table(), bytes)
            .map_or_else(|| java_format::decode(self, bytes), Ok)
    }

    fn comparable(&self, payload: &[u8]) -> Option<Comparable> {
        java_format::comparable(self, payload)
    }

    fn comparable_value(&self, value: &T) -> Option<Comparable> {
        compare::of_value(value)
    }

    fn to_any_codec(&self) -> Option<AnyCodec> {
        Some(AnyCodec::of_kryo(self))
    }
}

impl JavaFormat for Kryo5 {
    fn classes(&self) -> &Schema {
        &self.schema
    }

    fn target(&self) -> Target {
        Target::Kryo
    }

    fn versions_for(&self, bytes: &[u8]) -> Result<Vec<&Schema>, CodecError> {
        versions::fitting(self, bytes).map_err(CodecError::in_right_codec)
    }

    #[inline]
    fn read<'a>(&self, tree: &mut Tree<'a>, bytes: &[u8]) -> Result<Node<'a>, CodecError> {
        let root = read::read(self, tree, bytes, UuidLayout::Fixed)
            .map_err(|failure| failure.explain(self, tree.table, bytes))?;
        references::refuse_stray_marker(self, tree, bytes)?;
        Ok(root)
    }

    #[inline]
    fn write<'a>(&self, tree: &Tree<'a>, root: &Node<'a>) -> Result<Vec<u8>, CodecError> {
        write::write(self, tree, root).map(|payload| references::disambiguate(self, payload))
    }

    fn clue(&self, tree: &Tree, node: &Node) -> Option<Vec<u8>> {
        let mut clue = Vec::new();
        match node.data {
            Data::Str(text) if node.declared_class() == jdk::UUID => {
                let (high, low) = uuid::Uuid::try_parse(tree.str(text)).ok()?.as_u64_pair();
                clue.extend([high, low].into_iter().flat_map(u64::to_le_bytes));
            }
            Data::Str(text) => wire::write_string(&mut clue, tree.str(text)),
            Data::Int(value) => wire::write_i64(&mut clue, value),
            _ => return None,
        }
        Some(clue)
    }

    fn spellings(&self, tree: &Tree, root: &Node, payload: &[u8]) -> Option<Vec<Vec<u8>>> {
        // Where every field is a scalar of a final class, Java has no choice of bytes.
        let is_fixed = |field: &Field| {
            let class = tree.table.class(field.erasure);
            let holds_others =
                matches!(class.form, ValueForm::Object | ValueForm::Record | ValueForm::Optional);
            class.is_final && !holds_others
        };
        let has_one_layout = !self.references && !self.schema.has_older();
        match (root.known_class(), root.data) {
            (Some(class), Data::Object(fields)) => {
                let is_flat = tree.table.class(class).fields.iter().all(is_fixed);
                // A null may be a field that the Rust type lacks, and that Java has filled.
                let is_whole = !tree.members(fields).iter().any(Node::is_null);
                (is_flat && is_whole && has_one_layout).then(|| vec![payload.to_vec()])
            }
            _ => compare::scalar_spellings(self, tree, root, payload),
        }
    }
}
