//! From a bound tree to JSON, with a class wherever Java's reader looks for one.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::dates::Dates;
use super::text::{self, Pairs};
use super::{Dialect, Jackson};
use crate::error::{CodecError, Result, bail};
use crate::scalar::decimal::Decimal;
use crate::scalar::time::{self, Time, TimeClass};
use crate::schema::class::ValueForm;
use crate::schema::jdk;
use crate::schema::json::{Inclusion, JsonForm, Literal, Property, TypeInfo};
use crate::tree::{Data, Node, Tree};

pub fn write<'a>(codec: &Jackson, tree: &Tree<'a>, root: &Node<'a>) -> Result<Vec<u8>> {
    let out = Vec::with_capacity(tree.text.len() + tree.nodes.len() * 32 + 32);
    let mut writer = Writer { codec, dates: codec.dates_in_force(), tree, out };
    // Java leaves out the class of a final container or object here, and then cannot read it.
    let container = matches!(root.data, Data::List(_) | Data::Map(_) | Data::Object(_));
    let declared = root.known_class().filter(|_| !container).unwrap_or(jdk::OBJECT);
    writer.value(&Node { declared: declared.id, ..*root }, None)?;
    Ok(writer.out)
}

struct Writer<'w, 'a> {
    codec: &'w Jackson,
    dates: Dates<'w>,
    tree: &'w Tree<'a>,
    out: Vec<u8>,
}

impl<'w, 'a> Writer<'w, 'a> {
    #[inline]
    fn needs_class(&self, node: &Node) -> bool {
        let declared = node.declared_class();
        let open = match (self.codec.dialect, declared) {
            (Dialect::Typed, _) => false,
            (Dialect::Two, jdk::LONG) => true,
            (Dialect::Two | Dialect::Three, jdk::UUID) => !self.codec.bare_uuids,
            _ => {
                let class = self.tree.table.class(declared);
                match class.type_info[self.codec.mapper() as usize] {
                    // `@JsonTypeInfo` on a class does not apply to an array of that class.
                    TypeInfo::Omitted if node.known_class() == Some(declared) => false,
                    TypeInfo::Always if node.known_class() == Some(declared) => true,
                    _ => !class.is_final,
                }
            }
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

    /// `property` is the one that holds the node, directly or in containers.
    fn value(&mut self, node: &Node<'a>, property: Option<&'w Property>) -> Result<()> {
        let tree = self.tree;
        if let (Some(jdk::OPTIONAL), Data::List(content)) = (node.known_class(), node.data) {
            return self.value(tree.members(content).first().unwrap_or(&Node::NULL), property);
        }
        let needs_class = self.needs_class(node);
        let stand_in = match (node.data, node.known_class()) {
            (Data::Object(fields), Some(class)) => {
                match tree.table.class(class).json(self.codec.mapper()) {
                    JsonForm::Value(position) => tree.members(fields).get(*position),
                    _ => None,
                }
            }
            _ => None,
        };
        let is_object = stand_in.is_none() && matches!(node.data, Data::Object(_) | Data::Map(_));
        let is_paired = needs_class && (!is_object || self.codec.dialect == Dialect::Array);
        if is_paired {
            self.class_name(b"[", node);
        }
        match (is_object, needs_class && !is_paired) {
            (true, true) => self.class_name(b"{\"@class\":", node),
            (true, false) => self.out.push(b'{'),
            (false, _) => {}
        }
        match (stand_in, node.data) {
            (Some(field), _) if needs_class => self.scalar(field)?,
            (Some(field), _) => self.value(field, None)?,
            (None, Data::Object(fields)) => self.fields(node, tree.members(fields))?,
            (None, Data::Map(entries)) => self.entries(tree.members(entries), property)?,
            (None, Data::List(items)) => self.items(node, tree.members(items), property)?,
            (None, _) => self.formatted(node, property)?,
        }
        if is_object {
            self.close(b'}');
        }
        if is_paired {
            self.out.push(b']');
        }
        Ok(())
    }

    #[inline]
    fn class_name(&mut self, opening: &[u8], node: &Node) {
        self.out.extend_from_slice(opening);
        self.string(&self.tree.class_name(node.class));
        self.out.push(b',');
    }

    fn items(
        &mut self,
        list: &Node,
        items: &[Node<'a>],
        property: Option<&'w Property>,
    ) -> Result<()> {
        // A date that is written as a list of numbers has members without a Java class.
        let is_date = matches!(self.tree.form(list), Some(ValueForm::Time(_)));
        self.out.push(b'[');
        for item in items {
            if is_date {
                self.scalar(item)?
            } else {
                self.value(item, property)?
            }
            self.out.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    fn fields(&mut self, object: &Node, values: &[Node<'a>]) -> Result<()> {
        let class = self.tree.table.class(object.known_class().unwrap_or(jdk::OBJECT));
        if matches!(self.codec.dialect, Dialect::Typed | Dialect::Array)
            && class.type_info[self.codec.mapper() as usize] == TypeInfo::Always
        {
            bail!("{} has @JsonTypeInfo, so it cannot be written in this codec", class.name);
        }
        let form = class.json(self.codec.mapper());
        for property in form.properties() {
            let value = &values[property.member];
            let locate = |e: CodecError| e.at(&class.name, &class.member(property.member).name);
            if property.is_spread {
                self.spread(value, form).map_err(locate)?;
            } else if self.is_included(value, property.inclusion) {
                self.string(&property.name);
                self.out.push(b':');
                self.value(value, Some(property)).map_err(locate)?;
                self.out.push(b',');
            }
        }
        Ok(())
    }

    /// Writes the entries of a map as properties of the object that holds it.
    fn spread(&mut self, map: &Node, owner: &JsonForm) -> Result<()> {
        let Data::Map(entries) = map.data else { return Ok(()) };
        let entries = self.tree.members(entries);
        for key in entries.iter().step_by(2).filter_map(|key| self.tree.scalar_text(key)) {
            if key == "@class" || owner.property(&key).is_some() {
                bail!("Java would take the entry `{key}` for the property of that name");
            }
        }
        self.entries(entries, None)
    }

    #[inline]
    fn is_included(&self, node: &Node, inclusion: Inclusion) -> bool {
        match (inclusion, node.data) {
            (Inclusion::Always, _) => true,
            (_, Data::Null) => false,
            (Inclusion::NonNull, _) => true,
            (_, Data::Str(span) | Data::Bytes(span) | Data::List(span) | Data::Map(span)) => {
                span.len() > 0
            }
            // A zero is written even under NON_DEFAULT, unless the field is a primitive one.
            (Inclusion::NonDefault, _) => !self.tree.is_primitive_default(node),
            _ => true,
        }
    }

    /// A scalar, as its property's annotations or the mapper's date patterns have it.
    #[inline]
    fn formatted(&mut self, node: &Node, property: Option<&'w Property>) -> Result<()> {
        let form = self.tree.form(node).unwrap_or_default();
        if let Some(format) = self.dates.format(form, property) {
            match (format.print(self.tree, node)?, node.data) {
                (Some(text), _) => self.string(&text),
                // Java reads a number whatever the pattern, but no other text.
                (None, Data::Int(millis)) => self.out.extend(millis.to_string().as_bytes()),
                (None, _) => self.scalar(node)?,
            }
            return Ok(());
        }
        match (property.is_some_and(|property| property.is_text), node.data) {
            (false, _) | (_, Data::Null) => self.scalar(node),
            (true, Data::Number(digits)) => {
                self.string(self.tree.str(digits));
                Ok(())
            }
            (true, _) => self.quoted(node),
        }
    }

    fn quoted(&mut self, node: &Node) -> Result<()> {
        let start = self.out.len();
        self.scalar(node)?;
        if self.out.get(start) != Some(&b'"') {
            self.out.insert(start, b'"');
            self.out.push(b'"');
        }
        Ok(())
    }

    fn entries(&mut self, entries: &[Node<'a>], property: Option<&'w Property>) -> Result<()> {
        for [key, value] in entries.as_chunks().0.iter().filter(|[_, value]| !value.is_null()) {
            if matches!(key.data, Data::Null | Data::List(_) | Data::Map(_) | Data::Object(_)) {
                bail!("{} cannot be the key of a JSON object", self.tree.describe(key));
            }
            match (self.tree.form(key), key.data) {
                (Some(ValueForm::Date), Data::Int(millis))
                    if self.codec.dialect != Dialect::Three =>
                {
                    self.string(&Time::from_millis(millis).with_millis().replace('Z', "+00:00"));
                }
                _ => self.quoted(key)?,
            }
            self.out.push(b':');
            self.value(value, property)?;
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
                let of = tree.table.class(tree.table.declaring(class));
                match of.json(self.codec.mapper()) {
                    JsonForm::Refused(reason) | JsonForm::Verbatim(reason) => {
                        bail!("{} {reason}, so it cannot be written", of.name)
                    }
                    JsonForm::Constants(literals) => match &literals[ordinal as usize] {
                        Literal::Text(text) => self.string(text),
                        Literal::Bare(text) => self.out.extend(text.as_bytes()),
                    },
                    _ => self.string(&of.constants[ordinal as usize].name),
                }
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
