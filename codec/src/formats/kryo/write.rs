//! From a bound tree to Kryo's bytes.

use std::collections::HashMap;

use super::class_names::{self, NamedClasses};
use super::generics::{Content, Generics, Part};
use super::{FIRST_ID, Kryo5, Marker, NOT_NULL, NULL, NULL_STRING, REGISTERED, time, wire};
use crate::error::{Result, bail};
use crate::formats::serialization;
use crate::scalar::decimal::Decimal;
use crate::schema::class::{ClassId, Shape, ValueForm};
use crate::schema::jdk;
use crate::schema::table::Type;
use crate::tree::{ClassRef, Data, Node, Tree};
use crate::{redact, scalar};

pub fn write<'a>(codec: &Kryo5, tree: &Tree<'a>, root: &Node<'a>) -> Result<Vec<u8>> {
    let out = Vec::with_capacity(tree.text.len() + tree.bytes.len() + tree.nodes.len() * 12 + 16);
    let mut writer = Writer {
        codec,
        tree,
        out,
        named: NamedClasses::new(),
        unlisted: HashMap::new(),
        generics: Generics::default(),
        objects: 0,
        singletons: Vec::new(),
        enum_maps: None,
    };
    writer.member(root, Content::UNKNOWN)?;
    Ok(writer.out)
}

struct Writer<'w, 'a> {
    codec: &'w Kryo5,
    tree: &'w Tree<'a>,
    out: Vec<u8>,
    named: NamedClasses,
    /// The number of each class that a `Class` has named, and that is not in the table.
    unlisted: HashMap<&'w str, usize>,
    generics: Generics,
    /// With references: how many objects have a number so far.
    objects: usize,
    /// With references: the number of each value that Java has one instance of, such as `emptyList()`.
    singletons: Vec<(ClassId, usize)>,
    /// Redisson hands every `EnumMap` of a payload to one stream of JDK serialization.
    enum_maps: Option<serialization::Writer<'w>>,
}

/// A placeholder among the classes that are written by name, for one that is not in the table.
const UNLISTED: ClassId = ClassId { id: u16::MAX, dims: u8::MAX };

fn class_of(node: &Node) -> Option<ClassId> {
    node.known_class().filter(|_| !node.is_null())
}

impl<'w, 'a> Writer<'w, 'a> {
    fn number(&mut self, value: usize) {
        wire::write_u64(&mut self.out, value as u64);
    }

    fn tag(&mut self, node: &Node) -> Result<()> {
        let table = self.tree.table;
        let Some(class) = class_of(node) else {
            self.out.push(NULL);
            return Ok(());
        };
        if let Some(id) = REGISTERED.iter().position(|known| *known == class) {
            self.number(id + FIRST_ID);
        } else if !self.codec.allowed.is_empty() {
            let class = table.declaring(class);
            let Some(position) =
                self.codec.allowed.iter().position(|allowed| allowed.id == Some(class))
            else {
                bail!("{} is not among the allowed classes", table.name(class));
            };
            self.number(position + REGISTERED.len() + FIRST_ID);
        } else if let ClassRef::OfEnum(jdk::ENUM_SET, of) = node.class {
            let is_jumbo = table.class(of).constants.len() > 64;
            let name = if is_jumbo { "java.util.JumboEnumSet" } else { "java.util.RegularEnumSet" };
            if class_names::write_number(&mut self.out, &mut self.named, class) {
                wire::write_name(&mut self.out, name);
            }
        } else {
            class_names::write(&mut self.out, &mut self.named, table, class);
        }
        Ok(())
    }

    /// A `Class` is written as the tag of that class.
    fn class_value(&mut self, name: &'w str) -> Result<()> {
        let table = self.tree.table;
        // The table has several of Java's classes as one `EnumSet`.
        let class = table.find(name).filter(|class| *class != jdk::ENUM_SET);
        let has_tag =
            |it: &ClassId| class.is_some() && [Some(*it), jdk::unboxed(*it)].contains(&class);
        if let Some(id) = REGISTERED.iter().position(has_tag) {
            self.number(id + FIRST_ID);
            // A primitive type shares its tag with its box, so a flag follows.
            self.out.extend(jdk::unboxed(REGISTERED[id]).map(|it| u8::from(Some(it) == class)));
        } else if !self.codec.allowed.is_empty() {
            let Some(position) = self.codec.allowed.iter().position(|it| it.name == name) else {
                bail!("{} is not among the allowed classes", redact::class_name(name));
            };
            self.number(position + REGISTERED.len() + FIRST_ID);
        } else if let Some(class) = class {
            class_names::write(&mut self.out, &mut self.named, table, class);
        } else {
            let number = *self.unlisted.entry(name).or_insert(self.named.len());
            self.out.push(class_names::TAG);
            self.number(number);
            if number == self.named.len() {
                self.named.push(UNLISTED);
                wire::write_name(&mut self.out, name);
            }
        }
        Ok(())
    }

    /// A value with or without its class before it.
    #[inline]
    fn member(&mut self, node: &'w Node<'a>, content: Content<'a>) -> Result<()> {
        let table = self.tree.table;
        if content.class.is_none() {
            self.tag(node)?;
        }
        let class = match (content.class, class_of(node)) {
            (None, None) => return Ok(()),
            (Some(declared), None) => {
                let in_string = table.form(declared) == ValueForm::Text && !self.codec.references;
                self.out.push(if in_string { NULL_STRING } else { NULL });
                return Ok(());
            }
            (Some(declared), Some(class)) if declared != class => {
                return match table.form(declared) {
                    ValueForm::Primitive(boxed, _) if boxed == class => self.scalar(node, class),
                    // Kryo uses the serializer of the declared array class, which goes by the array's
                    // own class.
                    ValueForm::Array if table.is_assignable(class, declared) => {
                        self.member(node, Content { class: Some(class), ..content })
                    }
                    _ => Err(self.tree.mismatch(node, declared)),
                };
            }
            (_, Some(class)) => class,
        };
        match self.codec.marker(table, class) {
            Marker::Reference if self.repeats(node, class) => return Ok(()),
            Marker::IfNullable if content.nullable && content.class.is_some() => {
                self.out.push(NOT_NULL)
            }
            _ => {}
        }
        match (table.form(class), node.data) {
            (_, Data::Object(fields)) => {
                self.object(class, self.tree.members(fields), content.args)
            }
            (ValueForm::Collection(Shape::Enums), Data::List(items)) => {
                self.enum_set(node, self.tree.members(items))
            }
            (ValueForm::Collection(shape), Data::List(items)) => {
                self.collection(shape, self.tree.members(items), content.args)
            }
            (_, Data::Map(_)) if class == jdk::ENUM_MAP => self.enum_map(node, content),
            (ValueForm::Map(shape), Data::Map(entries)) => {
                self.map(shape, self.tree.members(entries), content.args)
            }
            (ValueForm::ClassName, Data::Str(name)) => self.class_value(self.tree.str(name)),
            (ValueForm::Optional, Data::List(content)) => self.member(
                self.tree.members(content).first().unwrap_or(&Node::NULL),
                Content::UNKNOWN,
            ),
            (_, Data::List(items)) => {
                self.number(items.len() + 1);
                let content = Content::of_array(class, table);
                self.repeat(self.tree.members(items), [content; 2])
            }
            _ => self.scalar(node, class),
        }
    }

    /// Writes the marker of a reference, and says whether it points back.
    fn repeats(&mut self, node: &Node, class: ClassId) -> bool {
        let singleton = matches!(class, jdk::EMPTY_LIST | jdk::EMPTY_SET | jdk::EMPTY_MAP)
            || matches!((class, node.data), (jdk::OPTIONAL, Data::List(content)) if content.len() == 0);
        if singleton {
            if let Some((_, id)) = self.singletons.iter().find(|(seen, _)| *seen == class) {
                self.number(id + FIRST_ID);
                return true;
            }
            self.singletons.push((class, self.objects));
        }
        self.objects += 1;
        self.out.push(NOT_NULL);
        false
    }

    fn object(
        &mut self,
        class_id: ClassId,
        values: &'w [Node<'a>],
        args: &'a [Type],
    ) -> Result<()> {
        let table = self.tree.table;
        let class = table.class(class_id);
        let is_record = class.form == ValueForm::Record;
        let mark = self.generics.enter(class, if is_record { &[] } else { args });
        for index in &class.kryo_order {
            let field = &class.fields[*index];
            if self.common(field.erasure, &values[*index].data) {
                continue;
            }
            let content = self.generics.field(field, is_record, table);
            self.member(&values[*index], content).map_err(|e| e.at(&class.name, &field.name))?;
        }
        self.generics.leave(mark);
        Ok(())
    }

    /// A short cut for the types that most fields have.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn common(&mut self, declared: ClassId, data: &Data) -> bool {
        let out = &mut self.out;
        match (declared, *data) {
            (jdk::PRIMITIVE_LONG | jdk::PRIMITIVE_INT, Data::Int(value)) => {
                wire::write_i64(out, value)
            }
            (jdk::PRIMITIVE_BOOLEAN, Data::Bool(value)) => out.push(value.into()),
            (jdk::PRIMITIVE_DOUBLE, Data::Double(value)) => {
                out.extend_from_slice(&value.to_le_bytes())
            }
            (jdk::LONG | jdk::INTEGER, Data::Int(value)) => {
                out.push(NOT_NULL);
                wire::write_i64(out, value);
            }
            (jdk::STRING, Data::Str(text)) if !self.codec.references => {
                wire::write_string(out, self.tree.str(text))
            }
            _ => return false,
        }
        true
    }

    fn repeat(&mut self, members: &'w [Node<'a>], contents: [Content<'a>; 2]) -> Result<()> {
        for (position, member) in members.iter().enumerate() {
            let content = contents[position % 2];
            let is_string = content.class == Some(jdk::STRING) && class_of(member) == content.class;
            if !(is_string && self.common(jdk::STRING, &member.data)) {
                self.member(member, content)?;
            }
        }
        Ok(())
    }

    fn natural_order(&mut self, shape: Shape) {
        if matches!(shape, Shape::Sorted | Shape::Heap) {
            self.out.push(NULL);
        }
    }

    fn collection(&mut self, shape: Shape, items: &'w [Node<'a>], args: &'a [Type]) -> Result<()> {
        if matches!(shape, Shape::Empty | Shape::Singleton) {
            return self.repeat(items, [Content::UNKNOWN; 2]);
        }
        let mut content = self.generics.content(args, Part::Element, self.tree.table);
        let has_null = items.iter().any(Node::is_null);
        content.nullable = has_null;
        let first = items.iter().find(|item| !item.is_null()).unwrap_or(&Node::NULL);
        let alike = content.class.is_none()
            && !items.is_empty()
            && items.iter().filter_map(class_of).all(|class| Some(class) == class_of(first));
        if shape == Shape::Immutable && content.class.is_some() {
            self.number(items.len() + 1);
        } else {
            let flag = alike || (content.class.is_some() && has_null);
            wire::write_flagged(&mut self.out, flag, items.len() + 1);
        }
        self.natural_order(shape);
        if alike {
            self.tag(first)?;
            content.class = class_of(first);
            if content.class.is_none() {
                return Ok(());
            }
            if shape != Shape::Immutable {
                self.out.push(has_null.into());
            }
        }
        self.repeat(items, [content; 2])
    }

    fn map(&mut self, shape: Shape, entries: &'w [Node<'a>], args: &'a [Type]) -> Result<()> {
        let table = self.tree.table;
        match shape {
            Shape::Empty | Shape::Singleton => {
                return self.repeat(entries, [Content::UNKNOWN; 2]);
            }
            Shape::Enums => bail!("a subclass of EnumMap cannot be written in Kryo"),
            _ => self.number(entries.len() / 2 + 1),
        }
        self.natural_order(shape);
        let nullable = shape != Shape::Immutable;
        let keys = Content { nullable, ..self.generics.content(args, Part::Key, table) };
        let values = Content { nullable, ..self.generics.content(args, Part::Value, table) };
        self.repeat(entries, [keys, values])
    }

    /// Writes an `EnumMap` with JDK serialization, as Redisson does since 3.36.0. Earlier ones cannot
    /// read it in any form.
    fn enum_map(&mut self, map: &'w Node<'a>, content: Content) -> Result<()> {
        // Unlike the usual layout of a map, this one has no way of its own to say null.
        if content.nullable && content.class.is_some() && !self.codec.references {
            self.out.push(NOT_NULL);
        }
        let stream = self.enum_maps.get_or_insert_with(|| serialization::Writer::new(self.tree, 0));
        self.out.extend(stream.write(map)?);
        Ok(())
    }

    fn enum_set(&mut self, set: &Node, items: &[Node<'a>]) -> Result<()> {
        let ClassRef::OfEnum(_, of) = set.class else {
            return Err(self.tree.mismatch(set, jdk::ENUM_SET));
        };
        let lowest =
            self.tree.table.class(of).constants.first().map_or(of, |constant| constant.class);
        self.tag(items.first().unwrap_or(&Node::of(lowest, Data::Int(0))))?;
        self.number(items.len());
        items.iter().try_for_each(|item| self.scalar(item, of))
    }

    fn scalar(&mut self, node: &Node, class: ClassId) -> Result<()> {
        let tree = self.tree;
        let out = &mut self.out;
        match (tree.table.form(class), node.data) {
            (ValueForm::Text | ValueForm::Uri, Data::Str(text)) => {
                wire::write_string(out, tree.str(text))
            }
            (ValueForm::Integer(8), Data::Int(value)) => out.push(value as u8),
            (ValueForm::Integer(16), Data::Int(value)) => out.extend((value as i16).to_le_bytes()),
            (ValueForm::Integer(_), Data::Int(value)) => wire::write_i64(out, value),
            (ValueForm::Date, Data::Int(millis)) => wire::write_u64(out, millis as u64),
            (ValueForm::Enum | ValueForm::Constant(_), Data::Int(ordinal)) => {
                wire::write_u64(out, ordinal as u64 + 1)
            }
            (_, Data::Bool(value)) => out.push(value.into()),
            (_, Data::Float(value)) => out.extend(value.to_le_bytes()),
            (_, Data::Double(value)) => out.extend(value.to_le_bytes()),
            (_, Data::Bytes(span)) => {
                wire::write_u64(out, span.len() as u64 + 1);
                out.extend_from_slice(&tree.bytes[span.range()]);
            }
            (form @ (ValueForm::Character | ValueForm::Array), Data::Str(text)) => {
                let units = tree.str(text).encode_utf16();
                if form == ValueForm::Array {
                    wire::write_u64(out, units.clone().count() as u64 + 1);
                }
                out.extend(units.flat_map(u16::to_le_bytes));
            }
            (ValueForm::Uuid, Data::Str(text)) => {
                let (high, low) = scalar::parse_uuid(tree.str(text))?.as_u64_pair();
                out.extend([high, low].into_iter().flat_map(u64::to_le_bytes));
            }
            (ValueForm::Time(kind), Data::Str(text)) => {
                time::write(out, &scalar::time::parse(kind, tree.str(text))?)
            }
            (_, Data::Number(text)) => {
                let decimal = Decimal::parse(tree.str(text))?;
                let unscaled = decimal.twos_complement();
                wire::write_u64(out, unscaled.len() as u64 + 1);
                out.extend(unscaled);
                if class == jdk::BIG_DECIMAL {
                    wire::write_i64(out, decimal.scale.into());
                }
            }
            _ => return Err(tree.mismatch(node, class)),
        }
        Ok(())
    }
}
