//! Between a [`JavaValue`] and a tree.

use super::JavaValue;
use crate::error::{CodecError, Result, bail};
use crate::schema::class::ValueForm;
use crate::schema::jdk;
use crate::tree::{ClassRef, Data, Key, Node, Tree};

impl JavaValue {
    pub(crate) fn from_node<'a>(tree: &Tree<'a>, node: &Node<'a>) -> Result<Self> {
        let class = Some(tree.class_name(node.class).into_owned()).filter(|name| !name.is_empty());
        match node.data {
            Data::List(span) => {
                let mut items = Vec::with_capacity(span.len());
                for item in tree.members(span) {
                    items.push(Self::from_node(tree, item)?);
                }
                Ok(Self::List { class, items })
            }
            Data::Map(span) => {
                let mut entries = Vec::with_capacity(span.len() / 2);
                for [key, value] in tree.members(span).as_chunks().0 {
                    entries.push((Self::from_node(tree, key)?, Self::from_node(tree, value)?));
                }
                Ok(Self::Map { class, entries })
            }
            Data::Object(span) => {
                let mut fields = Vec::with_capacity(span.len());
                for field in tree.members(span) {
                    let name = tree.key(field);
                    let locate = |cause: CodecError| cause.at(&tree.class_name(node.class), name);
                    fields.push((name.to_owned(), Self::from_node(tree, field).map_err(locate)?));
                }
                Ok(Self::Object { class, fields })
            }
            _ => Self::scalar(tree, node, class),
        }
    }

    fn scalar(tree: &Tree, node: &Node, class: Option<String>) -> Result<Self> {
        Ok(match (node.data, node.known_class(), class) {
            (Data::Bool(value), ..) => Self::Boolean(value),
            (Data::Int(value), Some(jdk::BYTE), _) => {
                Self::Byte(value.try_into().map_err(CodecError::new)?)
            }
            (Data::Int(value), Some(jdk::SHORT), _) => {
                Self::Short(value.try_into().map_err(CodecError::new)?)
            }
            (Data::Int(value), Some(jdk::LONG), _) => Self::Long(value),
            (Data::Int(millis), _, Some(class)) if tree.form(node) == Some(ValueForm::Date) => {
                Self::Date { class, millis }
            }
            (Data::Int(value), Some(jdk::INTEGER), _) | (Data::Int(value), _, None) => {
                value.try_into().map_or(Self::Long(value), Self::Integer)
            }
            (Data::Int(value), _, class) => Self::Decimal { class, digits: value.to_string() },
            (Data::Float(value), ..) => Self::Float(value),
            (Data::Double(value), ..) => Self::Double(value),
            (Data::Number(text), _, class) => {
                Self::Decimal { class, digits: tree.str(text).into() }
            }
            (Data::Str(text), Some(jdk::CHARACTER), _) => {
                Self::Character(tree.str(text).parse().map_err(CodecError::new)?)
            }
            (Data::Str(text), Some(jdk::STRING), _) | (Data::Str(text), _, None) => {
                Self::String(tree.str(text).into())
            }
            (Data::Str(text), _, Some(class)) => Self::Text { class, text: tree.str(text).into() },
            (Data::Bytes(span), ..) => Self::Bytes(tree.bytes[span.range()].to_vec()),
            (Data::Refused(reason), ..) => bail!("{}", tree.str(reason)),
            (Data::Null | Data::List(_) | Data::Map(_) | Data::Object(_), ..) => Self::Null,
        })
    }

    pub(crate) fn to_node<'a>(&self, tree: &mut Tree<'a>) -> Result<Node<'a>> {
        let data = match self {
            Self::List { items, .. } => {
                let open = tree.open()?;
                for item in items {
                    item.push_to(tree, Key::Borrowed(""))?;
                }
                Data::List(tree.close(open))
            }
            Self::Map { entries, .. } => {
                let open = tree.open()?;
                for member in entries.iter().flat_map(|(key, value)| [key, value]) {
                    member.push_to(tree, Key::Borrowed(""))?;
                }
                Data::Map(tree.close(open))
            }
            Self::Object { fields, .. } => {
                let open = tree.open()?;
                for (name, value) in fields {
                    let key = Key::Stored(tree.store(name));
                    value.push_to(tree, key)?;
                }
                Data::Object(tree.close(open))
            }
            Self::Null => return Ok(Node::of(jdk::OBJECT, Data::Null)),
            Self::Decimal { digits, .. } => match tree.add(digits)?.data {
                Data::Str(text) => Data::Number(text),
                other => other,
            },
            Self::Text { text, .. } => tree.add(text)?.data,
            Self::Date { millis, .. } => Data::Int(*millis),
            _ => return tree.add(&super::serde::Plain(self)),
        };
        let name = self.class().map(|name| tree.store(name));
        Ok(Node::new(name.map_or(ClassRef::None, |name| tree.class_at(name)), data))
    }

    fn push_to<'a>(&self, tree: &mut Tree<'a>, key: Key<'a>) -> Result<()> {
        let node = self.to_node(tree)?;
        tree.push(Node { key, ..node })
    }
}
