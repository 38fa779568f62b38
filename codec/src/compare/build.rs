//! From a tree that was read to a [`Comparable`].

use std::collections::BTreeSet;

use serde::Serialize;

use super::part::{Content, Entry, Part, Spelling, TimeSpelling, Weight};
use super::{Comparable, Search};
use crate::error::{Result, bail};
use crate::formats::jackson::Jackson;
use crate::formats::kryo::versions::shifted_field;
use crate::java_format::JavaFormat;
use crate::scalar::decimal::{as_double, normalised};
use crate::scalar::time::{self, Time, TimeClass};
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::json::Mapper;
use crate::schema::{Schema, jdk};
use crate::tree::slot::Target;
use crate::tree::{ClassRef, Data, Node, Span, Tree, bind, de, ser};

/// More clues would cost Redis more than the few extra candidates cost us.
const MOST_CLUES: usize = 16;
const LONGEST_CLUE: usize = 64;

/// A payload that has been read into a tree, and whose nodes `declare` has marked with their declared
/// classes.
pub struct Source<'s, 'a> {
    pub format: &'s dyn JavaFormat,
    pub tree: &'s Tree<'a>,
    /// The tree's nodes before dates in patterns were converted.
    pub spelled: &'s [Node<'a>],
    pub is_older: bool,
}

/// All payloads that hold the scalar `root`: one, or one for each width if it is an integer.
pub fn scalar_spellings<F: JavaFormat + ?Sized>(
    format: &F,
    tree: &Tree,
    root: &Node,
    payload: &[u8],
) -> Option<Vec<Vec<u8>>> {
    let mut payloads = vec![payload.to_vec()];
    match (root.data, tree.form(root)) {
        (Data::List(_) | Data::Map(_) | Data::Object(_), _) | (_, Some(ValueForm::Date)) => {
            return None;
        }
        (Data::Int(value), Some(ValueForm::Integer(_)) | None) => {
            // Bound without the schema, which may expect one class.
            let as_class = |class| {
                let mut tree = Tree::for_writing(format.classes());
                let node = Node::of(class, Data::Int(value));
                let node = bind::root(&mut tree, node, Schema::builtins(), format.target()).ok()?;
                format.write(&tree, &node).ok()
            };
            payloads.extend(
                [jdk::BYTE, jdk::SHORT, jdk::INTEGER, jdk::LONG].into_iter().filter_map(as_class),
            );
            payloads.sort();
            payloads.dedup();
        }
        _ => {}
    }
    Some(payloads)
}

/// A Rust value as serde shows it, with no Java classes, so that it needs no schema.
pub fn of_value<T: Serialize>(value: &T) -> Option<Comparable> {
    let mut tree = Tree::for_writing(Schema::builtins());
    let root = ser::add(&mut tree, value).ok()?;
    let source = Source { format: &Jackson::typed(), tree: &tree, spelled: &[], is_older: false };
    Some(Comparable::of(source.part(&root, &root, &mut Vec::new()).ok()?))
}

impl<'a> Source<'_, 'a> {
    pub fn comparable(
        &self,
        root: &Node<'a>,
        spelled: &Node<'a>,
        payload: &[u8],
    ) -> Result<Comparable> {
        let mut clues = Vec::new();
        let part = self.part(root, spelled, &mut clues)?;
        let search = match self.format.spellings(self.tree, root, payload) {
            Some(payloads) => Search::OneOf(payloads),
            None => {
                // A longer clue rules more payloads out.
                clues.sort_by_key(|clue| std::cmp::Reverse(clue.len()));
                clues.truncate(MOST_CLUES);
                Search::Containing(clues)
            }
        };
        let serial_versions = self.format.serial_versions(payload);
        let enums_by_position = self.enums_by_position(root);
        Ok(Comparable {
            root: part,
            search,
            is_older: self.is_older,
            is_in_schema: root.known_class().is_some_and(|class| !jdk::is_builtin(class)),
            seems_misread: self.format.target() == Target::Kryo
                && shifted_field(self.tree).is_some(),
            serial_versions,
            enums_by_position,
        })
    }

    fn enums_by_position(&self, root: &Node<'a>) -> BTreeSet<String> {
        if self.format.target() != Target::Kryo {
            return BTreeSet::new();
        }
        let table = self.tree.table;
        let nodes = self.tree.nodes.iter().chain([root]).filter(|node| !node.is_null());
        let classes = nodes.filter_map(Node::known_class);
        let enums = classes.filter(|class| table.form(*class) == ValueForm::Enum);
        // The JDK's constants never move.
        enums
            .map(|class| table.name(class))
            .filter(|name| !name.starts_with("java."))
            .map(Into::into)
            .collect()
    }

    fn is_json(&self) -> bool {
        self.format.target().is_json()
    }

    fn member(&self, index: usize, clues: &mut Vec<Vec<u8>>) -> Result<Part> {
        let node = &self.tree.nodes[index];
        self.part(node, self.spelled.get(index).unwrap_or(node), clues)
    }

    fn part(&self, node: &Node<'a>, spelled: &Node<'a>, clues: &mut Vec<Vec<u8>>) -> Result<Part> {
        let tree = self.tree;
        let class = node.likely_class();
        // Kryo has a view of a container, such as `unmodifiableList`, in another format altogether.
        let is_container = matches!(node.data, Data::List(_) | Data::Map(_));
        let mut unusable = Vec::new();
        let clues = if is_container && self.format.target() == Target::Kryo {
            &mut unusable
        } else {
            clues
        };
        let content = match (node.data, tree.table.form(class)) {
            (Data::List(items), ValueForm::Optional) => match items.range().next() {
                Some(index) => return self.member(index, clues),
                None => Content::Null,
            },
            (Data::Str(_) | Data::List(_), ValueForm::Time(kind)) => self.time(node, kind),
            (Data::List(items), _) => {
                let items = items.range().map(|index| self.member(index, clues));
                let items = items.collect::<Result<_>>()?;
                if self.is_set(node) { Content::Set(items) } else { Content::List(items) }
            }
            (Data::Map(entries), _) => Content::Entries(self.entries(entries, clues)?),
            (Data::Object(fields), _) => Content::Entries(self.fields(fields, class, clues)?),
            _ => {
                clues.extend(self.clue(node));
                self.scalar(node)?
            }
        };
        let spelling = self.spelling(node, spelled);
        Ok(Part { identity: self.identity(node), spelling, ..Part::of(content) })
    }

    fn is_set(&self, node: &Node) -> bool {
        match node.class {
            ClassRef::Named(name) => self.tree.str(name).ends_with("Set"),
            _ => self.tree.table.is_assignable(node.likely_class(), jdk::SET),
        }
    }

    fn identity(&self, node: &Node) -> Option<String> {
        let table = self.tree.table;
        let class = table.declaring(node.likely_class());
        match (node.class, table.form(class)) {
            (ClassRef::Named(name), _) => Some(self.tree.str(name))
                .filter(|name| !name.starts_with("java.util."))
                .map(Into::into),
            (_, ValueForm::Object | ValueForm::Record | ValueForm::Enum) => {
                Some(table.name(class).into())
            }
            _ => None,
        }
    }

    fn entries(&self, entries: Span, clues: &mut Vec<Vec<u8>>) -> Result<Vec<Entry>> {
        let entry = |index| {
            let key = self.member(index, &mut Vec::new())?;
            let value = self.member(index + 1, clues)?;
            // Jackson leaves such an entry out.
            let is_blank = self.is_json() && matches!(value.content, Content::Null);
            Ok(Entry { key, value, weight: if is_blank { Weight::None } else { Weight::Full } })
        };
        entries.range().step_by(2).map(entry).collect()
    }

    fn fields(&self, fields: Span, class: ClassId, clues: &mut Vec<Vec<u8>>) -> Result<Vec<Entry>> {
        let class = self.tree.table.class(class);
        let entry = |index: usize| {
            let node = &self.tree.nodes[index];
            let name = self.tree.key(node);
            let computed = class.members.get(name).filter(|at| **at >= class.fields.len());
            let mut own_clues = Vec::new();
            let value = self.member(index, &mut own_clues)?;
            let is_blank =
                matches!(value.content, Content::Null) || self.tree.is_primitive_default(node);
            let is_annotated = |member: usize| {
                class.json(Mapper::Two).properties().iter().any(|it| it.member == member)
            };
            let weight = match (computed, &value.content) {
                _ if is_blank => Weight::None,
                // An `isX()` follows from the fields, or from the time of day.
                (Some(_), Content::Bool(_)) => Weight::None,
                // A getter that someone has annotated may show the only copy of its data.
                (Some(member), _) if !is_annotated(*member) => Weight::IfBothHaveIt,
                _ => Weight::Full,
            };
            if weight == Weight::Full {
                clues.append(&mut own_clues);
            }
            Ok(Entry { key: Part::of(Content::Text(name.to_owned())), value, weight })
        };
        fields.range().map(entry).collect()
    }

    /// The clue that `node` gives, if any. Where Java declares no final class, a binary format may have
    /// the same value in other bytes.
    fn clue(&self, node: &Node) -> Option<Vec<u8>> {
        let is_plain = |class| {
            matches!(
                class,
                jdk::STRING | jdk::INTEGER | jdk::LONG | jdk::PRIMITIVE_INT | jdk::PRIMITIVE_LONG
            )
        };
        let is_fixed = is_plain(node.declared_class())
            || (node.declared_class() == jdk::UUID && self.format.target() == Target::Kryo)
            || (self.is_json()
                && (is_plain(node.likely_class()) || node.likely_class() == jdk::OBJECT));
        if !is_fixed || !matches!(node.data, Data::Str(_) | Data::Int(_)) {
            return None;
        }
        let mut clue = self.format.clue(self.tree, node).filter(|clue| !clue.is_empty())?;
        clue.truncate(LONGEST_CLUE);
        Some(clue)
    }

    fn scalar(&self, node: &Node) -> Result<Content> {
        let tree = self.tree;
        let number = |text: &str| Content::Number(normalised(text));
        let is_double = matches!(node.likely_class(), jdk::DOUBLE | jdk::PRIMITIVE_DOUBLE);
        Ok(match node.data {
            Data::Bool(value) => Content::Bool(value),
            Data::Int(value) => number(&value.to_string()),
            Data::Float(value) => number(&format!("{value:e}")),
            Data::Double(value) => number(&format!("{value:e}")),
            // Java before 19 can print a double with a digit too many.
            Data::Number(text) => match as_double(tree.str(text)).filter(|_| is_double) {
                Some(value) => number(&format!("{value:e}")),
                None => number(tree.str(text)),
            },
            Data::Str(text) if tree.table.form(node.likely_class()) == ValueForm::Date => {
                let millis = Time::parse_millis(tree.str(text));
                millis.map_or(Content::Text(tree.str(text).into()), |it| number(&it.to_string()))
            }
            Data::Str(text) => Content::Text(tree.str(text).into()),
            Data::Bytes(bytes) => Content::Bytes(tree.bytes[bytes.range()].to_vec()),
            Data::Refused(reason) => bail!("{}", tree.str(reason)),
            Data::Null | Data::List(_) | Data::Map(_) | Data::Object(_) => Content::Null,
        })
    }

    fn time(&self, node: &Node, kind: TimeClass) -> Content {
        let text = self.written(node);
        let time = match node.data {
            Data::List(parts) => de::date_array(self.tree, parts),
            _ => time::parse(kind, &text).ok(),
        };
        match time {
            Some(time) => Content::Text(time.to_string()),
            // Jackson has an `Instant` as seconds, which a Rust string holds as they are.
            None if text.parse::<f64>().is_ok() => Content::Number(normalised(&text)),
            None => Content::Text(text),
        }
    }

    /// A scalar or a time as the payload has it.
    fn written(&self, node: &Node) -> String {
        match node.data {
            Data::Float(value) => format!("{value:?}"),
            Data::Double(value) => format!("{value:?}"),
            Data::List(parts)
                if matches!(self.tree.table.form(node.likely_class()), ValueForm::Time(_)) =>
            {
                let parts =
                    self.tree.members(parts).iter().filter_map(|it| self.tree.scalar_text(it));
                format!("[{}]", parts.collect::<Vec<_>>().join(","))
            }
            _ => self.tree.scalar_text(node).unwrap_or_default().into_owned(),
        }
    }

    fn spelling(&self, node: &Node, spelled: &Node) -> Spelling {
        let text = self.written(&Node { data: spelled.data, ..*node });
        let of_text = |kind| {
            let is_iso = !text.contains(' ') && time::parse(kind, &text).is_ok();
            if is_iso || text.parse::<f64>().is_ok() {
                TimeSpelling::Iso
            } else {
                TimeSpelling::Pattern
            }
        };
        let time = match (self.tree.table.form(node.likely_class()), spelled.data) {
            (_, Data::Null) => None,
            (ValueForm::Date, Data::Str(_)) => Some(of_text(TimeClass::Instant)),
            (ValueForm::Date, _) => Some(TimeSpelling::Millis),
            (ValueForm::Time(kind), Data::Str(_)) => Some(of_text(kind)),
            (ValueForm::Time(_), _) => Some(TimeSpelling::Numbers),
            _ => None,
        };
        let class = if node.is_null() { "".into() } else { self.tree.class_name(node.class) };
        let is_open = self.tree.table.form(node.declared_class()) == ValueForm::Abstract(None);
        Spelling { class: class.into_owned(), text, time, is_paired: node.wrapped, is_open }
    }
}
