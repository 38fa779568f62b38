//! JSON, as Redisson configures Jackson.
//!
//! `read` and `write` convert between JSON and a tree. `text` spells strings and numbers, `dates` applies
//! date patterns, and `pairable` knows the classes that only some mappers name.

mod dates;
mod pairable;
mod read;
mod text;
mod write;

pub use self::dates::DateFormats;
use self::dates::Dates;
pub(crate) use self::pairable::Pairable;
pub(crate) use self::read::{Typing, looks_like_class};
use crate::java_format::{JavaFormat, implement_codec};
use crate::schema::json::Mapper;
use crate::tree::slot::Target;
use crate::tree::{ClassRef, Data, Node, Tree, declare};
use crate::{AnyCodec, CodecError, Schema, WireFormat, compare};

/// Redisson's `JsonJacksonCodec`. See [`v3`](Self::v3) and [`typed`](Self::typed) for its other
/// Jackson codecs, and [`array`](Self::array) for a mapper with Jackson's own default typing.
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
    dates: DateFormats,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Dialect {
    #[default]
    Two,
    Three,
    Typed,
    Array,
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
    /// meaning, unless the pair is of a `UUID` or a `java.time` class. Redisson 4.2 to 4.4 write a
    /// `UUID` so, and a queue gives a value those pairs that Java's values in it have.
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

    /// A `TypedJsonJacksonCodec` whose mapper has `activateDefaultTyping(.., NON_FINAL)`, as in
    /// RuoYi-Vue-Plus. It writes every class name in a pair: `["com.shop.Order",{...}]`.
    ///
    /// A `LocalDateTime` is in the pattern `yyyy-MM-dd HH:mm:ss`, unless [`dates`](Self::dates) sets
    /// another.
    ///
    /// ```
    /// use redisson_queue_codec::{Codec, Jackson, JavaMap};
    ///
    /// let extra = JavaMap::from([("shopId".to_owned(), 7)]);
    /// assert_eq!(Jackson::array().encode(&extra)?, br#"["java.util.HashMap",{"shopId":7}]"#);
    /// # Ok::<(), redisson_queue_codec::CodecError>(())
    /// ```
    pub fn array() -> Self {
        Self { dialect: Dialect::Array, ..Self::default() }
    }

    /// Matches the date patterns and the time zone of the service's own mapper.
    #[must_use]
    pub fn dates(self, dates: DateFormats) -> Self {
        Self { dates, ..self }
    }

    /// Sets the schema that describes the service's own classes. Writing them needs one. Reading
    /// needs one only where annotations such as `@JsonValue` or `@JsonFormat` change the JSON.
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

    #[inline]
    fn mapper(&self) -> Mapper {
        if self.dialect == Dialect::Three { Mapper::Three } else { Mapper::Two }
    }

    #[inline]
    fn dates_in_force(&self) -> Dates<'_> {
        Dates::new(&self.dates, self.dialect == Dialect::Array)
    }

    fn any_codec(&self) -> AnyCodec {
        let format = match self.dialect {
            Dialect::Two => WireFormat::Jackson,
            Dialect::Three => WireFormat::Jackson3,
            Dialect::Typed => WireFormat::Json,
            Dialect::Array => WireFormat::JacksonArray,
        };
        let codec = AnyCodec::new(format.into()).schema(self.schema.clone());
        codec.bare_uuids(self.bare_uuids).dates(self.dates.clone())
    }
}

implement_codec!(Jackson);

impl JavaFormat for Jackson {
    fn classes(&self) -> &Schema {
        &self.schema
    }

    fn target(&self) -> Target {
        Target::Json { mapper: self.mapper(), names_classes: self.dialect != Dialect::Typed }
    }

    fn read<'a>(&self, tree: &mut Tree<'a>, bytes: &[u8]) -> Result<Node<'a>, CodecError> {
        let typing = match self.dialect {
            Dialect::Two | Dialect::Three => Typing::Classes,
            Dialect::Array => Typing::Arrays,
            Dialect::Typed => Typing::Plain,
        };
        tree.mapper = Some(self.mapper());
        read::read(tree, bytes, typing)
    }

    #[inline]
    fn interpret<'a>(&self, tree: &mut Tree<'a>, root: Node<'a>, schema: &Schema) -> Node<'a> {
        let dates = self.dates_in_force();
        if !dates.has_patterns() && !tree.table.has_patterns && !tree.table.has_spreads {
            return root;
        }
        let root = declare::root(tree, root, schema);
        dates.read_all(tree, root, self.mapper(), None)
    }

    fn write<'a>(&self, tree: &Tree<'a>, root: &Node<'a>) -> Result<Vec<u8>, CodecError> {
        write::write(self, tree, root)
    }

    fn clue(&self, tree: &Tree, node: &Node) -> Option<Vec<u8>> {
        let text = tree.scalar_text(node)?;
        // Writers differ in what they escape, so the clue is the longest run that none does.
        let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !" -_.:".contains(c));
        runs.max_by_key(|run| run.len()).map(|run| run.as_bytes().to_vec())
    }

    fn spellings(&self, tree: &Tree, root: &Node, payload: &[u8]) -> Option<Vec<Vec<u8>>> {
        let may_be_escaped = |c: char| c.is_control() || c.len_utf16() == 2 || "/<>&='".contains(c);
        let mut payloads = compare::scalar_spellings(self, tree, root, payload)?;
        match root.data {
            Data::Int(value) => payloads.push(value.to_string().into_bytes()),
            // Java may have it in a pair with its class.
            Data::Str(_)
                if self.dialect == Dialect::Typed && Pairable::by_looks(tree, root).is_some() =>
            {
                return None;
            }
            Data::Str(text) if !tree.str(text).contains(may_be_escaped) => {}
            _ => return None,
        }
        Some(payloads)
    }
}

/// Whether the node names a class that plain JSON never does.
pub(crate) fn shows_typing(node: &Node) -> bool {
    !matches!(node.class, ClassRef::None) && Pairable::of_node(node).is_none()
}

/// How a payload names Java classes, and the class of its whole value. `None` if it is not JSON.
pub(crate) fn typing_of(bytes: &[u8], schema: &Schema) -> Option<(Typing, Option<String>)> {
    let mut tree = Tree::for_reading(schema, bytes).ok()?;
    let root = read::read(&mut tree, bytes, Typing::Classes).ok()?;
    let has_class = |node: &&Node| !matches!(node.class, ClassRef::None);
    let root_class = has_class(&&root).then(|| tree.class_name(root.class).into_owned());
    let mut with_class = tree.nodes.iter().chain([&root]).filter(has_class);
    let has_any_class = root_class.is_some() || tree.nodes.iter().any(shows_typing);
    // The two styles differ only in how they have an object.
    let typing = match with_class.find(|node| matches!(node.data, Data::Object(_) | Data::Map(_))) {
        Some(object) if object.wrapped => Typing::Arrays,
        _ if has_any_class => Typing::Classes,
        _ => Typing::Plain,
    };
    Some((typing, root_class))
}
