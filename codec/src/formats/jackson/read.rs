//! From JSON to a tree. serde_json will not do, since it rounds a `BigDecimal`.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Pairable;
use crate::error::{CodecError, Result, error};
use crate::formats::plain;
use crate::scalar::time::Time;
use crate::schema::class::ValueForm;
use crate::schema::jdk;
use crate::tree::{ClassRef, Data, Key, Node, Span, Tree, coerce};

/// Whether `@class` and `["class", value]` name Java classes, or are data like any other.
#[derive(Clone, Copy, PartialEq)]
pub enum Typing {
    Classes,
    /// As `Classes`, for a mapper that puts objects too in a pair with their class.
    Arrays,
    /// Only a [`Pairable`] class is named, in a pair.
    Plain,
}

pub fn read<'a>(tree: &mut Tree<'a>, bytes: &[u8], typing: Typing) -> Result<Node<'a>> {
    // The payload is copied to the start of the tree's text, so that an offset in one is the same offset
    // in the other.
    let json = plain::text(bytes)?;
    tree.store(json);
    let at = if json.starts_with('\u{feff}') { 3 } else { 0 };
    let mut reader = Reader { json, at, tree, typing };
    let root = reader.value()?;
    match reader.peek() {
        None => Ok(root),
        Some(_) => Err(reader.unexpected("the end")),
    }
}

struct Reader<'r, 'a> {
    json: &'r str,
    at: usize,
    tree: &'r mut Tree<'a>,
    typing: Typing,
}

impl<'a> Reader<'_, 'a> {
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.json.as_bytes().get(self.at)? {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    fn eat(&mut self, wanted: u8) -> bool {
        let found = self.peek() == Some(wanted);
        self.at += usize::from(found);
        found
    }

    #[inline]
    fn expect(&mut self, wanted: u8) -> Result<()> {
        if self.eat(wanted) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{}`", char::from(wanted))))
        }
    }

    #[cold]
    fn unexpected(&self, wanted: &str) -> CodecError {
        error!("not JSON: expected {wanted} at byte {} of {}", self.at, self.json.len())
    }

    fn value(&mut self) -> Result<Node<'a>> {
        match self.peek() {
            Some(b'{') => self.object(),
            Some(b'[') => self.array(true),
            _ => Ok(Node::new(ClassRef::None, self.scalar()?)),
        }
    }

    #[inline]
    fn scalar(&mut self) -> Result<Data> {
        let (word, data) = match self.peek() {
            Some(b'"') => return self.string().map(Data::Str),
            Some(b'-' | b'0'..=b'9') => return self.number(),
            Some(b't') => ("true", Data::Bool(true)),
            Some(b'f') => ("false", Data::Bool(false)),
            _ => ("null", Data::Null),
        };
        if !self.json[self.at..].starts_with(word) {
            return Err(self.unexpected("a value"));
        }
        self.at += word.len();
        Ok(data)
    }

    #[inline]
    fn string(&mut self) -> Result<Span> {
        self.expect(b'"')?;
        let start = self.at;
        let rest = &self.json.as_bytes()[self.at..];
        let length = rest.iter().position(|byte| matches!(byte, b'"' | b'\\' | 0..0x20));
        if let Some(length) = length.filter(|length| rest[*length] == b'"') {
            self.at += length + 1;
            return Ok(Span::new(start, start + length));
        }
        let mut strings =
            serde_json::Deserializer::from_str(&self.json[start - 1..]).into_iter::<String>();
        let Some(Ok(text)) = strings.next() else {
            return Err(self.unexpected("a well-formed string"));
        };
        self.at += strings.byte_offset() - 1;
        Ok(self.tree.store(&text))
    }

    #[inline]
    fn next_if(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let found = self.json.as_bytes().get(self.at).is_some_and(|byte| wanted(*byte));
        self.at += usize::from(found);
        found
    }

    #[inline]
    fn digits(&mut self) -> Result<()> {
        let start = self.at;
        while self.next_if(|byte| byte.is_ascii_digit()) {}
        if self.at > start { Ok(()) } else { Err(self.unexpected("a digit")) }
    }

    fn number(&mut self) -> Result<Data> {
        let start = self.at;
        self.next_if(|byte| byte == b'-');
        if !self.next_if(|byte| byte == b'0') {
            self.digits()?;
        }
        let whole = self.at;
        if self.next_if(|byte| byte == b'.') {
            self.digits()?;
        }
        if self.next_if(|byte| matches!(byte, b'e' | b'E')) {
            self.next_if(|byte| matches!(byte, b'+' | b'-'));
            self.digits()?;
        }
        let integer = if whole == self.at { self.json[start..whole].parse().ok() } else { None };
        Ok(integer.map_or(Data::Number(Span::new(start, self.at)), Data::Int))
    }

    fn object(&mut self) -> Result<Node<'a>> {
        self.at += 1;
        let open = self.tree.open()?;
        let mut class = ClassRef::None;
        let mut more = !self.eat(b'}');
        while more {
            let key = self.string()?;
            self.expect(b':')?;
            let value = self.value()?;
            match (value.data, class) {
                (Data::Str(name), ClassRef::None)
                    if self.typing != Typing::Plain && self.tree.str(key) == "@class" =>
                {
                    class = self.tree.class_at(name)
                }
                _ => self.tree.push(Node { key: Key::Stored(key), ..value })?,
            }
            more = self.eat(b',');
            if !more {
                self.expect(b'}')?;
            }
        }
        let data = Data::Object(self.tree.close(open));
        Ok(self.with_class(class, data))
    }

    fn array(&mut self, may_be_pair: bool) -> Result<Node<'a>> {
        self.at += 1;
        let mut head = [None; 2];
        if may_be_pair && self.peek() == Some(b'"') {
            let name = self.string()?;
            head[0] = Some(Node::new(ClassRef::None, Data::Str(name)));
            if self.names_class(self.tree.str(name)) && self.eat(b',') {
                // A wrapper is no level of nesting, but a plain list is.
                let earlier = self.tree.measure();
                let value =
                    if self.peek() == Some(b'[') { self.array(false)? } else { self.value()? };
                let height = self.tree.height(earlier);
                if matches!(value.class, ClassRef::None) && !value.is_null() && self.eat(b']') {
                    let node = self.with_class(self.tree.class_at(name), value.data);
                    return Ok(Node { wrapped: true, ..node });
                }
                self.tree.reach(height + 1)?;
                head[1] = Some(value);
            }
        }
        let open = self.tree.open()?;
        head.iter().flatten().try_for_each(|node| self.tree.push(*node))?;
        let mut more = if head[0].is_some() { self.eat(b',') } else { self.peek() != Some(b']') };
        while more {
            let item = self.value()?;
            self.tree.push(item)?;
            more = self.eat(b',');
        }
        self.expect(b']')?;
        Ok(Node::new(ClassRef::None, Data::List(self.tree.close(open))))
    }

    /// Whether `text` is the name of a class. One of the default package looks like any word, so it
    /// needs more evidence.
    fn names_class(&self, text: &str) -> bool {
        if self.typing == Typing::Plain {
            return text.starts_with("java.")
                && self.tree.table.find(text).and_then(Pairable::of_class).is_some();
        }
        let is_before_object = || {
            let rest = self.json[self.at..].trim_start();
            rest.strip_prefix(',').is_some_and(|rest| rest.trim_start().starts_with('{'))
        };
        looks_like_class(text)
            || self.tree.table.find(text).is_some_and(|class| !jdk::is_builtin(class))
            || (self.typing == Typing::Arrays
                && text.starts_with(char::is_uppercase)
                && is_before_object())
    }

    /// Gives the data the form that the other formats have for this class.
    fn with_class(&mut self, class: ClassRef, data: Data) -> Node<'a> {
        let tree = &mut *self.tree;
        let bare = Node::new(ClassRef::None, data);
        let node = Node::new(class, data);
        let converted = match (tree.form(&node), data) {
            (Some(ValueForm::Map(_)), Data::Object(fields)) => {
                Some(Data::Map(tree.entries_of(fields)))
            }
            (Some(ValueForm::Integer(_)), Data::Str(text)) => {
                tree.str(text).parse().ok().map(Data::Int)
            }
            (Some(ValueForm::Float), _) => coerce::to_float(tree, &bare).map(Data::Float),
            (Some(ValueForm::Double), _) => coerce::to_double(tree, &bare).map(Data::Double),
            (Some(ValueForm::BigDecimal | ValueForm::BigInteger), Data::Int(value)) => {
                Some(Data::Number(tree.print(value)))
            }
            (Some(ValueForm::Date), Data::Str(text)) => {
                Time::parse_millis(tree.str(text)).map(Data::Int)
            }
            (_, Data::Str(text)) if node.known_class() == Some(jdk::BYTES) => BASE64_STANDARD
                .decode(tree.str(text))
                .ok()
                .map(|bytes| Data::Bytes(tree.store_bytes(&bytes))),
            _ => None,
        };
        Node::new(class, converted.unwrap_or(data))
    }
}

/// An array's descriptor, or a lower-case package and a capitalised name.
pub fn looks_like_class(text: &str) -> bool {
    if text.starts_with('[') {
        return matches!(
            text.trim_start_matches('[').as_bytes(),
            [b'Z' | b'B' | b'S' | b'I' | b'J' | b'C' | b'F' | b'D'] | [b'L', _, .., b';']
        );
    }
    let name = if text.starts_with("java.util.Enum") {
        text.split('<').next().unwrap_or(text)
    } else {
        text
    };
    let Some(dot) = name.bytes().rposition(|byte| byte == b'.') else { return false };
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name[dot + 1..].starts_with(|c: char| c.is_uppercase())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'$' | 0x80..))
}
