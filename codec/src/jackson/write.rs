//! From a bound tree to JSON, with a class wherever Java's reader looks for one.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::text::{self, Pairs};
use super::{Dialect, Jackson};
use crate::error::{CodecError, Result, bail};
use crate::scalar::decimal::Decimal;
use crate::scalar::time::{self, Time, TimeClass};
use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk;
use crate::schema::json::Mapper;
use crate::tree::{Data, Node, Tree};

pub fn write<'a>(codec: &Jackson, tree: &Tree<'a>, root: &Node<'a>) -> Result<Vec<u8>> {
    let out = Vec::with_capacity(tree.text.len() + tree.nodes.len() * 32 + 32);
    let mut writer = Writer { codec, tree, out };
    // Java leaves out the class of a final container or object here, and then cannot read it.
    let container = matches!(root.data, Data::List(_) | Data::Map(_) | Data::Object(_));
    let declared = root.known_class().filter(|_| !container).unwrap_or(jdk::OBJECT);
    writer.value(&Node { declared: declared.id, ..*root })?;
    Ok(writer.out)
}

struct Writer<'w, 'a> {
    codec: &'w Jackson,
    tree: &'w Tree<'a>,
    out: Vec<u8>,
}

impl<'a> Writer<'_, 'a> {
    #[inline]
    fn needs_class(&self, node: &Node) -> bool {
        let declared = ClassId { id: node.declared, dims: 0 };
        let open = match (self.codec.dialect, declared) {
            (Dialect::Typed, _) => false,
            (Dialect::Two, jdk::LONG) => true,
            (_, jdk::UUID) => !self.codec.bare_uuids,
            _ => !self.tree.table.class(declared).is_final,
        };
        open && match (node.known_class(), node.data) {
            // JSON has types of its own for these.
            (_, Data::Null) | (Some(jdk::STRING | jdk::BOOLEAN | jdk::INTEGER), _) => false,
            (_, Data::Double(value)) => !value.is_finite(),
            _ => true,
        }
    }

    #[inline]
    fn string(&mut self, value: &str) {
        let pairs =
            if self.codec.dialect == Dialect::Three { Pairs::Literal } else { Pairs::Escaped };
        text::string(&mut self.out, value, pairs);
    }

    /// Replaces the comma after the last member, if there is one.
    #[inline]
    fn close(&mut self, bracket: u8) {
        self.out.pop_if(|last| *last == b',');
        self.out.push(bracket);
    }

    fn value(&mut self, node: &Node<'a>) -> Result<()> {
        let tree = self.tree;
        if let (Some(jdk::OPTIONAL), Data::List(content)) = (node.known_class(), node.data) {
            return self.value(tree.members(content).first().unwrap_or(&Node::NULL));
        }
        let is_object = matches!(node.data, Data::Object(_) | Data::Map(_));
        let needs_class = self.needs_class(node);
        if is_object {
            self.out.push(b'{');
        }
        if needs_class {
            self.out.extend_from_slice(if is_object { b"\"@class\":" } else { b"[" });
            self.string(&tree.class_name(node.class));
            self.out.push(b',');
        }
        match node.data {
            Data::Object(fields) => self.fields(node, tree.members(fields))?,
            Data::Map(entries) => self.entries(tree.members(entries))?,
            Data::List(items) => {
                self.out.push(b'[');
                for item in tree.members(items) {
                    // The parts of a date are numbers that no one has bound.
                    if let Some(ValueForm::Time(_)) = tree.form(node) {
                        self.scalar(item)?
                    } else {
                        self.value(item)?
                    }
                    self.out.push(b',');
                }
                self.close(b']');
            }
            _ => self.scalar(node)?,
        }
        if is_object {
            self.close(b'}');
        } else if needs_class {
            self.out.push(b']');
        }
        Ok(())
    }

    fn fields(&mut self, object: &Node, values: &[Node<'a>]) -> Result<()> {
        let class = self.tree.table.class(object.known_class().unwrap_or(jdk::OBJECT));
        let mapper = if self.codec.dialect == Dialect::Three { Mapper::Three } else { Mapper::Two };
        let order = class.json(mapper).properties().iter().map(|property| property.member);
        for index in order.filter(|index| values.get(*index).is_some_and(|it| !it.is_null())) {
            let field = &class.fields[index];
            self.string(field.json_name.as_ref().unwrap_or(&field.name));
            self.out.push(b':');
            self.value(&values[index]).map_err(|cause| cause.at(&class.name, &field.name))?;
            self.out.push(b',');
        }
        Ok(())
    }

    fn entries(&mut self, entries: &[Node<'a>]) -> Result<()> {
        for [key, value] in entries.as_chunks().0.iter().filter(|[_, value]| !value.is_null()) {
            if matches!(key.data, Data::Null | Data::List(_) | Data::Map(_) | Data::Object(_)) {
                bail!("{} cannot be the key of a JSON object", self.tree.describe(key));
            }
            let start = self.out.len();
            match (self.tree.form(key), key.data) {
                (Some(ValueForm::Date), Data::Int(millis))
                    if self.codec.dialect != Dialect::Three =>
                {
                    self.string(&Time::from_millis(millis).with_millis().replace('Z', "+00:00"));
                }
                _ => self.scalar(key)?,
            }
            if self.out[start] != b'"' {
                self.out.insert(start, b'"');
                self.out.push(b'"');
            }
            self.out.push(b':');
            self.value(value)?;
            self.out.push(b',');
        }
        Ok(())
    }

    fn scalar(&mut self, node: &Node) -> Result<()> {
        let tree = self.tree;
        let is_v3 = self.codec.dialect == Dialect::Three;
        let class = node.known_class().unwrap_or(jdk::OBJECT);
        match (tree.table.form(class), node.data) {
            (_, Data::Null) => self.out.extend(b"null"),
            (_, Data::Bool(value)) => {
                self.out.extend_from_slice(if value { b"true" } else { b"false" })
            }
            (ValueForm::Enum | ValueForm::Constant(_), Data::Int(ordinal)) => {
                let constants = &tree.table.class(tree.table.declaring(class)).constants;
                let constant =
                    constants.get(ordinal as usize).ok_or_else(|| tree.mismatch(node, class))?;
                self.string(&constant.name);
            }
            (ValueForm::Date, Data::Int(millis)) if is_v3 => {
                self.string(&Time::from_millis(millis).with_millis())
            }
            (_, Data::Int(value)) => {
                serde_json::to_writer(&mut self.out, &value).map_err(CodecError::new)?
            }
            (_, Data::Float(value)) => text::float(&mut self.out, value)?,
            (_, Data::Double(value)) => text::float(&mut self.out, value)?,
            (ValueForm::BigDecimal, Data::Number(digits)) if !is_v3 => {
                self.out.extend(Decimal::parse(tree.str(digits))?.plain()?.as_bytes())
            }
            (ValueForm::BigDecimal | ValueForm::BigInteger, Data::Number(digits)) => {
                self.out.extend(tree.str(digits).as_bytes())
            }
            (_, Data::Number(digits)) => {
                self.out.extend(Decimal::parse(tree.str(digits))?.plain()?.as_bytes())
            }
            // Any other form is left alone, since it may be the pattern of the application's mapper.
            (
                ValueForm::Time(
                    kind @ (TimeClass::Instant
                    | TimeClass::LocalTime
                    | TimeClass::LocalDateTime
                    | TimeClass::OffsetDateTime),
                ),
                Data::Str(given),
            ) if !tree.str(given).contains(' ') => {
                let given = tree.str(given);
                self.string(
                    &time::parse(kind, given)
                        .map_or_else(|_| given.to_owned(), |time| time.to_string()),
                );
            }
            (_, Data::Str(value)) => self.string(tree.str(value)),
            (_, Data::Bytes(span)) => {
                self.string(&BASE64_STANDARD.encode(&tree.bytes[span.range()]))
            }
            _ => bail!("{} cannot be part of a date", tree.describe(node)),
        }
        Ok(())
    }
}
