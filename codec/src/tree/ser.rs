//! From a Rust value to a tree.

use std::cell::Cell;

use serde::ser::{self, Serialize};

use super::{ClassRef, Data, Key, Node, Open, Order, Span, Tree, rust_type};
use crate::error::{CodecError, Result, bail};
use crate::limits;
use crate::schema::class::{Shape, ValueForm};
use crate::schema::jdk;
use crate::schema::table::is_qualified;
use crate::value::{self, JavaValue};

/// Adds a Rust value to the tree. Its classes are only hints until it is bound.
#[inline]
pub fn add<'a, T: Serialize + ?Sized>(tree: &mut Tree<'a>, value: &T) -> Result<Node<'a>> {
    value.serialize(NodeSerializer { tree, has_two_forms: Cell::new(false) })
}

/// Makes `map` one of the Java class `name`, unless it has since grown out of that class.
pub fn with_map_class<'a>(tree: &mut Tree<'a>, map: Node<'a>, name: Option<&str>) -> Node<'a> {
    let map = Node { order: Order::Given, ..map };
    let (Some(name), Data::Map(entries)) = (name, map.data) else { return map };
    let name = tree.store(name);
    let named = Node { class: tree.class_at(name), ..map };
    match (tree.form(&named), named.class) {
        (Some(ValueForm::Map(Shape::Empty)), _) if entries.len() != 0 => map,
        (Some(ValueForm::Map(Shape::Singleton)), _) if entries.len() != 2 => map,
        (_, ClassRef::OfEnum(..)) => named,
        // A class that is only named leaves the order to the class's own rules.
        _ => Node { class: ClassRef::Named(name), ..map },
    }
}

/// Adds a `JavaValue`, with the classes that serde would drop.
fn add_java_value<'a>(tree: &mut Tree<'a>, value: &JavaValue) -> Result<Node<'a>> {
    let data = match value {
        JavaValue::List { items, .. } => {
            let open = tree.open()?;
            for item in items {
                push_java_value(tree, Key::Borrowed(""), item)?;
            }
            Data::List(tree.close(open))
        }
        JavaValue::Map { entries, .. } => {
            let open = tree.open()?;
            for member in entries.iter().flat_map(|(key, value)| [key, value]) {
                push_java_value(tree, Key::Borrowed(""), member)?;
            }
            Data::Map(tree.close(open))
        }
        JavaValue::Object { fields, .. } => {
            let open = tree.open()?;
            for (name, value) in fields {
                let key = Key::Stored(tree.store(name));
                push_java_value(tree, key, value)?;
            }
            Data::Object(tree.close(open))
        }
        JavaValue::Null => return Ok(Node::of(jdk::OBJECT, Data::Null)),
        JavaValue::Decimal { digits, .. } => match add(tree, digits)?.data {
            Data::Str(text) => Data::Number(text),
            other => other,
        },
        JavaValue::Text { text, .. } => add(tree, text)?.data,
        JavaValue::Date { millis, .. } => Data::Int(*millis),
        _ => return add(tree, &value::Plain(value)),
    };
    let name = value.class().map(|name| tree.store(name));
    let class = name.map_or(ClassRef::None, |name| tree.class_at(name));
    Ok(Node { order: Order::Given, ..Node::new(class, data) })
}

fn push_java_value<'a>(tree: &mut Tree<'a>, key: Key<'a>, value: &JavaValue) -> Result<()> {
    let node = add_java_value(tree, value)?;
    tree.push(Node { key, ..node })
}

struct NodeSerializer<'t, 'a> {
    tree: &'t mut Tree<'a>,
    /// The value has asked whether the format is text. A `Uuid` does that, and a `String` does not.
    has_two_forms: Cell<bool>,
}

impl<'t, 'a> NodeSerializer<'t, 'a> {
    #[inline]
    fn compound(self, name: &str, data: fn(Span) -> Data) -> Result<Compound<'t, 'a>> {
        let class =
            if name.is_empty() { ClassRef::None } else { ClassRef::Named(self.tree.store(name)) };
        Ok(Compound { open: self.tree.open()?, tree: self.tree, class, data })
    }

    fn big_integer(self, value: impl std::fmt::Display) -> Node<'a> {
        Node::of(jdk::BIG_INTEGER, Data::Number(self.tree.print(value)))
    }

    /// A wrapper with a Java name gives its class to what it wraps.
    fn wrapped<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result<Node<'a>> {
        let mut node = add(self.tree, value)?;
        if is_qualified(name) && !node.is_null() {
            node.class = ClassRef::Named(self.tree.store(name));
        }
        Ok(node)
    }
}

macro_rules! scalars {
    ($($method:ident $type:ty => $class:ident $data:ident,)*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<Node<'a>> {
            Ok(Node::of(jdk::$class, Data::$data(value.into())))
        }
    )*};
}

impl<'t, 'a> ser::Serializer for NodeSerializer<'t, 'a> {
    type Ok = Node<'a>;
    type Error = CodecError;
    type SerializeSeq = Compound<'t, 'a>;
    type SerializeTuple = Compound<'t, 'a>;
    type SerializeTupleStruct = Compound<'t, 'a>;
    type SerializeTupleVariant = ser::Impossible<Node<'a>, CodecError>;
    type SerializeMap = Compound<'t, 'a>;
    type SerializeStruct = Compound<'t, 'a>;
    type SerializeStructVariant = Compound<'t, 'a>;

    scalars! {
        serialize_bool bool => BOOLEAN Bool,
        serialize_i8 i8 => BYTE Int,
        serialize_i16 i16 => SHORT Int,
        serialize_i32 i32 => INTEGER Int,
        serialize_i64 i64 => LONG Int,
        serialize_u8 u8 => SHORT Int,
        serialize_u16 u16 => INTEGER Int,
        serialize_u32 u32 => LONG Int,
        serialize_f32 f32 => FLOAT Float,
        serialize_f64 f64 => DOUBLE Double,
    }

    fn is_human_readable(&self) -> bool {
        self.has_two_forms.set(true);
        true
    }

    fn serialize_u64(self, value: u64) -> Result<Node<'a>> {
        match value.try_into() {
            Ok(value) => self.serialize_i64(value),
            Err(_) => Ok(self.big_integer(value)),
        }
    }

    fn serialize_i128(self, value: i128) -> Result<Node<'a>> {
        Ok(self.big_integer(value))
    }

    fn serialize_u128(self, value: u128) -> Result<Node<'a>> {
        Ok(self.big_integer(value))
    }

    fn serialize_char(self, value: char) -> Result<Node<'a>> {
        Ok(Node::of(jdk::CHARACTER, Data::Str(self.tree.print(value))))
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<Node<'a>> {
        limits::check_length(value.len())?;
        let is_uuid = self.has_two_forms.get() && value.parse::<uuid::fmt::Hyphenated>().is_ok();
        let class = if is_uuid { jdk::UUID } else { jdk::STRING };
        Ok(Node::of(class, Data::Str(self.tree.store(value))))
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<Node<'a>> {
        limits::check_length(value.len())?;
        Ok(Node::of(jdk::BYTES, Data::Bytes(self.tree.store_bytes(value))))
    }

    #[inline]
    fn serialize_none(self) -> Result<Node<'a>> {
        Ok(Node::NULL)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Node<'a>> {
        add(self.tree, value)
    }

    fn serialize_unit(self) -> Result<Node<'a>> {
        Ok(Node::NULL)
    }

    fn serialize_unit_struct(self, name: &str) -> Result<Node<'a>> {
        Ok(self.compound(name, Data::Object)?.finish())
    }

    #[inline]
    fn serialize_unit_variant(self, name: &str, _: u32, variant: &str) -> Result<Node<'a>> {
        Ok(Node::new(ClassRef::Named(self.tree.store(name)), Data::Str(self.tree.store(variant))))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        mut self,
        name: &str,
        value: &T,
    ) -> Result<Node<'a>> {
        if name == value::MAP_TOKEN {
            let class = value::take_map_class();
            let map = add(self.tree, value)?;
            return Ok(with_map_class(self.tree, map, class.as_deref()));
        }
        if name != value::TOKEN {
            return self.wrapped(name, value);
        }
        match value::intercept(|| add(self.tree, value)) {
            (_, Some(dynamic)) => add_java_value(self.tree, &dynamic),
            (plain, None) => plain,
        }
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        mut self,
        _: &str,
        _: u32,
        name: &str,
        value: &T,
    ) -> Result<Node<'a>> {
        let mut node = self.wrapped(name, value)?;
        let table = self.tree.table;
        // A struct in a variant such as `Currency` is still the application's own.
        let in_jdk =
            || table.find_in_jdk(name).filter(|_| !matches!(node.class, ClassRef::Named(_)));
        if let (Some(class), false) = (table.find_loosely(name).or_else(in_jdk), node.is_null()) {
            node.class = ClassRef::Named(self.tree.store(&table.name(class)));
        }
        Ok(node)
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<Node<'a>> {
        if rust_type::is_borrowed_byte::<I::Item>() {
            let start = self.tree.bytes.len();
            for item in items {
                if let Data::Int(byte) = add(self.tree, &item)?.data {
                    self.tree.bytes.push(byte as u8);
                }
            }
            limits::check_length(self.tree.bytes.len() - start)?;
            return Ok(Node::of(jdk::BYTES, Data::Bytes(Span::new(start, self.tree.bytes.len()))));
        }
        let mut list = self.compound("", Data::List)?;
        let container = rust_type::container::<I>();
        if container.is_set {
            list.class = ClassRef::Known(jdk::SET);
        }
        items.into_iter().try_for_each(|item| list.element(&item))?;
        Ok(Node { order: container.order, ..list.finish() })
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Result<Node<'a>> {
        let mut map = self.compound("", Data::Map)?;
        for (key, value) in entries {
            map.element(&key)?;
            map.element(&value)?;
        }
        Ok(Node { order: rust_type::container::<I>().order, ..map.finish() })
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'t, 'a>> {
        self.compound("", Data::List)
    }

    fn serialize_tuple(self, _: usize) -> Result<Compound<'t, 'a>> {
        self.compound("", Data::List)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Compound<'t, 'a>> {
        self.compound("", Data::List)
    }

    fn serialize_tuple_variant(
        self,
        of: &str,
        _: u32,
        name: &str,
        _: usize,
    ) -> Result<Self::SerializeTupleVariant> {
        bail!("Java has nothing like the tuple variant {of}::{name}; give its fields names")
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'t, 'a>> {
        self.compound("", Data::Map)
    }

    #[inline]
    fn serialize_struct(self, name: &str, _: usize) -> Result<Compound<'t, 'a>> {
        self.compound(name, Data::Object)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        name: &str,
        _: usize,
    ) -> Result<Compound<'t, 'a>> {
        self.compound(name, Data::Object)
    }
}

/// A list, map or object whose members serde is handing over.
struct Compound<'t, 'a> {
    tree: &'t mut Tree<'a>,
    open: Open,
    class: ClassRef,
    data: fn(Span) -> Data,
}

impl<'a> Compound<'_, 'a> {
    #[inline]
    fn element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let node = add(self.tree, value)?;
        self.tree.push(node)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<()> {
        let node =
            add(self.tree, value).map_err(|e| e.at(&self.tree.class_name(self.class), name))?;
        self.tree.push(Node { key: Key::Borrowed(name), ..node })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn finish(self) -> Node<'a> {
        Node::new(self.class, (self.data)(self.tree.close(self.open)))
    }
}

macro_rules! compounds {
    ($($trait:ident { $($method:ident($($name:ident)?) => $push:ident),* })*) => {$(
        impl<'a> ser::$trait for Compound<'_, 'a> {
            type Ok = Node<'a>;
            type Error = CodecError;

            $(#[inline]
            fn $method<T>(&mut self, $($name: &'static str,)? value: &T) -> Result<()>
            where
                T: Serialize + ?Sized,
            {
                self.$push($($name,)? value)
            })*

            #[inline]
            fn end(self) -> Result<Node<'a>> {
                Ok(self.finish())
            }
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element() => element }
    SerializeTuple { serialize_element() => element }
    SerializeTupleStruct { serialize_field() => element }
    SerializeMap { serialize_key() => element, serialize_value() => element }
    SerializeStruct { serialize_field(name) => field }
    SerializeStructVariant { serialize_field(name) => field }
}
