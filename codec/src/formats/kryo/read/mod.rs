//! From Kryo's bytes to a tree. `classes` reads the tags that name classes.

mod classes;

use smallvec::SmallVec;

use self::classes::Named;
use super::generics::{Content, Generics, Part};
use super::{FIRST_ID, Kryo5, Marker, time, wire};
use crate::cursor::Cursor;
use crate::error::{CodecError, Result, bail, error};
use crate::formats::serialization;
use crate::scalar::decimal::Decimal;
use crate::schema::class::{ClassId, Shape, ValueForm};
use crate::schema::jdk;
use crate::schema::table::Type;
use crate::tree::back_references::BackReferences;
use crate::tree::{ClassRef, Data, Key, Node, Span, Tree};

/// Where reading stopped, with the clues to why.
pub struct Failure {
    pub cause: CodecError,
    /// The first of the application's classes whose fields were read.
    pub first_class: Option<ClassId>,
    pub has_uuid: bool,
}

/// Stand-ins for the views of `Collections`, whose own classes do not matter to a reader.
const VIEW: ClassId = jdk::COLLECTION;
const MAP_VIEW: ClassId = jdk::MAP;
/// How many different classes of view one payload may have. The JDK has fewer.
const VIEW_CLASSES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum UuidLayout {
    Fixed,
    /// Two variable-length numbers, as Redisson 3.19.0 writes. Read only to explain a failure.
    Variable,
}

pub fn read<'a>(
    codec: &Kryo5,
    tree: &mut Tree<'a>,
    bytes: &[u8],
    uuid_layout: UuidLayout,
) -> Result<Node<'a>, Failure> {
    let mut reader = Reader {
        codec,
        input: Cursor::new(bytes),
        tree,
        named: SmallVec::new(),
        generics: Generics::default(),
        back_references: BackReferences::default(),
        streams: Vec::new(),
        last_tag: Tag::default(),
        uuid_layout,
        has_uuid: false,
        first_class: None,
    };
    let root = reader.member(Content::UNKNOWN, jdk::OBJECT);
    let Reader { input, first_class, has_uuid, .. } = reader;
    let whole = |root: Node<'a>| match first_class {
        Some(_) => input.finish().map(|()| root).map_err(|cause| error!("the end: {cause}")),
        None => input.finish().map(|()| root),
    };
    root.and_then(whole).map_err(|cause| Failure { cause, first_class, has_uuid })
}

/// A class as the payload identifies it.
#[derive(Clone, Copy, Default, PartialEq)]
struct Tag {
    id: usize,
    /// Tells apart the classes that are written by name, which all have the same `id`.
    name_number: usize,
}

struct Reader<'r, 'a> {
    codec: &'r Kryo5,
    input: Cursor<'r>,
    tree: &'r mut Tree<'a>,
    named: SmallVec<[Named<'r>; 8]>,
    generics: Generics,
    back_references: BackReferences<'a>,
    /// Each class that goes through JDK serialization has a stream of its own, known by its tag.
    streams: Vec<(Tag, serialization::Stream<'a>)>,
    last_tag: Tag,
    uuid_layout: UuidLayout,
    /// This field and the next help to explain a [`Failure`].
    has_uuid: bool,
    first_class: Option<ClassId>,
}

impl<'a> Reader<'_, 'a> {
    /// A value with or without its class before it.
    fn member(&mut self, content: Content<'a>, declared: ClassId) -> Result<Node<'a>> {
        let table = self.tree.table;
        let (class, nullable) = match content.class {
            Some(class) => (class, content.nullable),
            None => {
                if table.class(declared).form == ValueForm::Opaque && self.input.peek()? != 0 {
                    return Err(table.unsupported(declared));
                }
                let Some(class) = self.tag(declared)? else { return Ok(Node::NULL) };
                if !table.is_assignable(table.declaring(class), declared)
                    && class != VIEW
                    && class != MAP_VIEW
                {
                    bail!(
                        "the bytes have a {} where the schema has a {}",
                        table.name(class),
                        table.name(declared)
                    );
                }
                (class, false)
            }
        };
        if let ValueForm::Primitive(boxed, _) = table.form(class) {
            return self.scalar(boxed);
        }
        match self.codec.marker(table, class) {
            Marker::Reference => self.referenced(class, content.args),
            _ if matches!(class, VIEW | MAP_VIEW | jdk::ENUM_MAP) => {
                // JDK serialization has a marker before it, and the usual layout has its own null.
                let marked = nullable && self.embeds_after_marker();
                if marked && !self.input.boolean()? {
                    Ok(Node::NULL)
                } else {
                    self.view(class, content.args)
                }
            }
            Marker::IfNullable if nullable && !self.input.boolean()? => Ok(Node::NULL),
            _ => self.body(class, content.args),
        }
    }

    fn referenced(&mut self, class: ClassId, args: &'a [Type]) -> Result<Node<'a>> {
        match wire::read_u32(&mut self.input)? as usize {
            0 => Ok(Node::NULL),
            1 => {
                let begun = self.back_references.begin(self.tree)?;
                let node = self.body(class, args)?;
                Ok(self.back_references.finish(begun, self.tree, node))
            }
            number => self.back_references.get(number - FIRST_ID, self.tree),
        }
    }

    #[inline]
    fn body(&mut self, class: ClassId, args: &'a [Type]) -> Result<Node<'a>> {
        match self.tree.table.form(class) {
            ValueForm::Object | ValueForm::Record => self.object(class, args),
            ValueForm::Array => self.array(class),
            ValueForm::Optional => self.repeat(class, 1, [Content::UNKNOWN; 2]),
            ValueForm::Collection(Shape::Enums) => self.enum_set(),
            ValueForm::Map(Shape::Enums) => self.view(class, args),
            ValueForm::Collection(shape) => self.collection(class, shape, args),
            ValueForm::Map(shape) => self.map(class, shape, args),
            _ if class == VIEW || class == MAP_VIEW => self.view(class, args),
            _ => self.scalar(class),
        }
    }

    fn object(&mut self, class_id: ClassId, args: &'a [Type]) -> Result<Node<'a>> {
        let table = self.tree.table;
        let class = table.class(class_id);
        let is_record = class.form == ValueForm::Record;
        self.first_class.get_or_insert(class_id);
        let mark = self.generics.enter(class, if is_record { &[] } else { args });
        let fields = self.tree.open_sized(class.fields.len())?;
        for (place, index) in fields.range().zip(&class.kryo_order) {
            let field = &class.fields[*index];
            let key = Key::Borrowed(&field.name);
            let locate = |e: CodecError| e.at(&class.name, &field.name);
            if let Some((class, data)) = self.common(field.erasure).map_err(locate)? {
                self.tree.fill(place, Node { key, ..Node::of(class, data) })?;
                continue;
            }
            let content = self.generics.field(field, is_record, table);
            let node = self.member(content, field.erasure).map_err(locate)?;
            self.tree.fill(place, Node { key, ..node })?;
        }
        self.generics.leave(mark);
        self.tree.ascend();
        Ok(Node::of(class_id, Data::Object(fields)))
    }

    /// A short cut for the types that most fields have.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn common(&mut self, declared: ClassId) -> Result<Option<(ClassId, Data)>> {
        let input = &mut self.input;
        Ok(Some(match declared {
            jdk::PRIMITIVE_LONG => (jdk::LONG, Data::Int(wire::read_i64(input)?)),
            jdk::PRIMITIVE_INT => (jdk::INTEGER, Data::Int(wire::read_i32(input)?.into())),
            jdk::PRIMITIVE_BOOLEAN => (jdk::BOOLEAN, Data::Bool(input.boolean()?)),
            jdk::PRIMITIVE_DOUBLE => {
                (jdk::DOUBLE, Data::Double(f64::from_le_bytes(input.array()?)))
            }
            jdk::LONG if input.boolean()? => (jdk::LONG, Data::Int(wire::read_i64(input)?)),
            jdk::LONG => (jdk::LONG, Data::Null),
            jdk::STRING if !self.codec.references => {
                (jdk::STRING, self.string()?.map_or(Data::Null, Data::Str))
            }
            _ => return Ok(None),
        }))
    }

    /// Reads `count` members, using the two `contents` in turn as a map's keys and values do.
    fn repeat(
        &mut self,
        class: ClassId,
        count: usize,
        contents: [Content<'a>; 2],
    ) -> Result<Node<'a>> {
        let mut members = self.tree.open_sized(count)?;
        for (position, place) in members.range().enumerate() {
            if contents[position % 2].class == Some(jdk::STRING)
                && let Some((class, data)) = self.common(jdk::STRING)?
            {
                self.tree.fill(place, Node::of(class, data))?;
                continue;
            }
            let node = self.member(contents[position % 2], jdk::OBJECT)?;
            self.tree.fill(place, node)?;
            if class == jdk::OPTIONAL && node.is_null() {
                members = Span::default();
            }
        }
        self.tree.ascend();
        let is_map = matches!(self.tree.table.form(class), ValueForm::Map(_));
        Ok(Node::of(class, if is_map { Data::Map(members) } else { Data::List(members) }))
    }

    /// Reads a length, which Kryo stores plus one. Zero stands for null, and gives `None`.
    fn length(&mut self) -> Result<Option<usize>> {
        Ok((wire::read_u32(&mut self.input)? as usize).checked_sub(1))
    }

    /// Skips a sorted container's comparator. Returns whether the container is in natural order.
    fn skip_comparator(&mut self, shape: Shape) -> Result<bool> {
        if !matches!(shape, Shape::Sorted | Shape::Heap) {
            return Ok(true);
        }
        self.tree.descend()?;
        let comparator = self.member(Content::UNKNOWN, jdk::OBJECT)?;
        self.tree.ascend();
        Ok(comparator.is_null())
    }

    /// Fails for an opaque class, since the layout depends on whether it is final.
    fn content(&self, args: &'a [Type], part: Part, count: usize) -> Result<Content<'a>> {
        let table = self.tree.table;
        match args.get(part.position()).and_then(|of| self.generics.opaque(of, table)) {
            Some(class) if count > 0 => Err(table.unsupported(class)),
            _ => Ok(self.generics.content(args, part, table)),
        }
    }

    fn collection(&mut self, class: ClassId, shape: Shape, args: &'a [Type]) -> Result<Node<'a>> {
        if matches!(shape, Shape::Empty | Shape::Singleton) {
            let count = usize::from(shape == Shape::Singleton);
            return self.repeat(class, count, [Content::UNKNOWN; 2]);
        }
        let declared = self.generics.content(args, Part::Element, self.tree.table).class.is_some();
        let (flag, length) = match shape {
            Shape::Immutable if declared => (false, self.length()?),
            _ => wire::read_flagged(&mut self.input).map(|(flag, n)| (flag, n.checked_sub(1)))?,
        };
        let Some(count) = length else { return Ok(Node::NULL) };
        let class = if self.skip_comparator(shape)? { class } else { jdk::LINKED_HASH_SET };
        let mut content = Content { nullable: flag, ..self.content(args, Part::Element, count)? };
        if !declared && flag && count > 0 {
            content.class = self.tag(jdk::OBJECT)?;
            if content.class.is_none() {
                return self.nulls(class, count);
            }
            content.nullable = shape != Shape::Immutable && self.input.boolean()?;
        }
        self.repeat(class, count, [content; 2])
    }

    fn nulls(&mut self, class: ClassId, count: usize) -> Result<Node<'a>> {
        self.tree.charge(count.saturating_mul(size_of::<Node>()))?;
        self.tree.reach(1)?;
        let items = self.tree.rearranged(std::iter::repeat_n(Node::NULL, count));
        Ok(Node::of(class, Data::List(items)))
    }

    fn map(&mut self, class: ClassId, shape: Shape, args: &'a [Type]) -> Result<Node<'a>> {
        if matches!(shape, Shape::Empty | Shape::Singleton) {
            let count = usize::from(shape == Shape::Singleton);
            return self.repeat(class, 2 * count, [Content::UNKNOWN; 2]);
        }
        let Some(count) = self.length()? else { return Ok(Node::NULL) };
        let class = if self.skip_comparator(shape)? { class } else { jdk::LINKED_HASH_MAP };
        let nullable = shape != Shape::Immutable;
        let keys = Content { nullable, ..self.content(args, Part::Key, count)? };
        let values = Content { nullable, ..self.content(args, Part::Value, count)? };
        self.repeat(class, count.saturating_mul(2), [keys, values])
    }

    fn embeds_after_marker(&self) -> bool {
        self.streams.iter().any(|(tag, _)| *tag == self.last_tag)
            || self.input.rest().get(1..5) == Some(&serialization::HEADER)
    }

    /// Reads a view or an `EnumMap`. Newer Redissons write these with JDK serialization, and older
    /// ones as any other collection.
    fn view(&mut self, class: ClassId, args: &'a [Type]) -> Result<Node<'a>> {
        if self.input.rest().starts_with(&serialization::HEADER) {
            self.input.take(serialization::HEADER.len())?;
            self.streams.retain(|(tag, _)| *tag != self.last_tag);
            if self.streams.len() == VIEW_CLASSES {
                bail!("a payload has over {VIEW_CLASSES} classes of view");
            }
            self.streams.push((self.last_tag, serialization::Stream::default()));
        }
        if let Some((_, stream)) = self.streams.iter_mut().find(|(tag, _)| *tag == self.last_tag) {
            return stream.read(&mut self.input, self.tree);
        }
        // The next member of a list may be another of this class, with no tag of its own.
        let tag = self.last_tag;
        let node = if class == VIEW {
            self.collection(jdk::ARRAY_LIST, Shape::Plain, args)
        } else {
            self.map(jdk::LINKED_HASH_MAP, Shape::Plain, args)
        };
        self.last_tag = tag;
        node
    }

    fn enum_set(&mut self) -> Result<Node<'a>> {
        let table = self.tree.table;
        let of = self
            .tag(jdk::OBJECT)?
            .map(|class| table.declaring(class))
            .filter(|of| table.form(*of) == ValueForm::Enum);
        let of = of.ok_or_else(|| error!("an EnumSet does not name an enum"))?;
        let open = self.tree.open()?;
        for _ in 0..wire::read_u32(&mut self.input)? {
            let constant = self.scalar(of)?;
            self.tree.push(constant)?;
        }
        Ok(Node::new(ClassRef::OfEnum(jdk::ENUM_SET, of), Data::List(self.tree.close(open))))
    }

    fn array(&mut self, class: ClassId) -> Result<Node<'a>> {
        let Some(count) = self.length()? else { return Ok(Node::NULL) };
        match class {
            jdk::BYTES => {
                Ok(Node::of(class, Data::Bytes(self.tree.store_bytes(self.input.take(count)?))))
            }
            jdk::CHARS => Ok(self
                .tree
                .characters(self.input.take(count.saturating_mul(2))?, u16::from_le_bytes)),
            _ => {
                let content = Content::of_array(class, self.tree.table);
                self.repeat(class, count, [content; 2])
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn string(&mut self) -> Result<Option<Span>> {
        let start = self.tree.text.len();
        let present = wire::read_string(&mut self.input, &mut self.tree.text)?;
        Ok(present.then(|| Span::new(start, self.tree.text.len())))
    }

    fn scalar(&mut self, class: ClassId) -> Result<Node<'a>> {
        let table = self.tree.table;
        let input = &mut self.input;
        let data = match table.form(class) {
            ValueForm::Boolean => Data::Bool(input.boolean()?),
            ValueForm::Integer(8) => Data::Int((input.byte()? as i8).into()),
            ValueForm::Integer(16) => Data::Int(i16::from_le_bytes(input.array()?).into()),
            ValueForm::Integer(32) => Data::Int(wire::read_i32(input)?.into()),
            ValueForm::Integer(_) => Data::Int(wire::read_i64(input)?),
            ValueForm::Float => Data::Float(f32::from_le_bytes(input.array()?)),
            ValueForm::Double => Data::Double(f64::from_le_bytes(input.array()?)),
            ValueForm::Character => {
                return Ok(self.tree.character(u16::from_le_bytes(input.array()?)));
            }
            ValueForm::Date => Data::Int(wire::read_u64(input)? as i64),
            ValueForm::Text | ValueForm::Uri => self.string()?.map_or(Data::Null, Data::Str),
            ValueForm::ClassName => self.class_value()?,
            ValueForm::Uuid if self.uuid_layout == UuidLayout::Variable => {
                wire::read_u64(input).and_then(|_| wire::read_u64(input))?;
                Data::Null
            }
            ValueForm::Uuid => {
                self.has_uuid = true;
                let high = u64::from_le_bytes(input.array()?);
                let low = u64::from_le_bytes(input.array()?);
                Data::Str(self.tree.print(uuid::Uuid::from_u64_pair(high, low)))
            }
            ValueForm::Time(kind) => Data::Str(self.tree.print(time::read(input, kind)?)),
            ValueForm::BigInteger | ValueForm::BigDecimal => {
                let Some(length) = self.length()? else { return Ok(Node::NULL) };
                let unscaled = self.input.take(length)?;
                let scale =
                    if class == jdk::BIG_DECIMAL { wire::read_i32(&mut self.input)? } else { 0 };
                Data::Number(self.tree.print(Decimal::from_twos_complement(unscaled, scale)?))
            }
            ValueForm::Enum | ValueForm::Constant(_) => {
                let Some(ordinal) = self.length()? else { return Ok(Node::NULL) };
                let of = table.declaring(class);
                let Some(constant) = table.class(of).constants.get(ordinal) else {
                    bail!("{} has a constant that is not in the schema", table.name(of));
                };
                return Ok(Node::of(of, Data::Str(self.tree.store(&constant.name))));
            }
            _ => return Err(table.unsupported(class)),
        };
        Ok(Node::of(class, data))
    }
}
