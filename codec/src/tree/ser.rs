//! From a Rust value to a tree.

use std::any::type_name;

use serde::ser::{self, Serialize};

use super::{ClassRef, Data, Key, Node, Open, Span, Tree};
use crate::error::{CodecError, Result, bail};
use crate::schema::jdk;
use crate::schema::table::is_qualified;
use crate::{limits, value};

impl<'a> Tree<'a> {
    #[inline]
    pub fn add<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<Node<'a>> {
        let node = value.serialize(&mut *self)?;
        // To serde a UUID is a string, and to Java it is not.
        Ok(if type_name::<T>().ends_with("uuid::Uuid") {
            Node::of(jdk::UUID, node.data)
        } else {
            node
        })
    }

    #[inline]
    fn compound(&mut self, name: &str, data: fn(Span) -> Data) -> Result<Compound<'_, 'a>> {
        let class =
            if name.is_empty() { ClassRef::None } else { ClassRef::Named(self.store(name)) };
        Ok(Compound { open: self.open()?, tree: self, class, data })
    }

    fn big_integer(&mut self, value: impl std::fmt::Display) -> Node<'a> {
        Node::of(jdk::BIG_INTEGER, Data::Number(self.print(value)))
    }

    /// A wrapper with a Java name gives its class to what it wraps.
    fn wrapped<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result<Node<'a>> {
        let mut node = self.add(value)?;
        if is_qualified(name) && !node.is_null() {
            node.class = ClassRef::Named(self.store(name));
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

impl<'t, 'a> ser::Serializer for &'t mut Tree<'a> {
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
        Ok(Node::of(jdk::CHARACTER, Data::Str(self.print(value))))
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<Node<'a>> {
        limits::check_length(value.len())?;
        Ok(Node::of(jdk::STRING, Data::Str(self.store(value))))
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<Node<'a>> {
        limits::check_length(value.len())?;
        Ok(Node::of(jdk::BYTES, Data::Bytes(self.store_bytes(value))))
    }

    #[inline]
    fn serialize_none(self) -> Result<Node<'a>> {
        Ok(Node::NULL)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Node<'a>> {
        self.add(value)
    }

    fn serialize_unit(self) -> Result<Node<'a>> {
        Ok(Node::NULL)
    }

    fn serialize_unit_struct(self, name: &str) -> Result<Node<'a>> {
        Ok(self.compound(name, Data::Object)?.finish())
    }

    #[inline]
    fn serialize_unit_variant(self, name: &str, _: u32, variant: &str) -> Result<Node<'a>> {
        Ok(Node::new(ClassRef::Named(self.store(name)), Data::Str(self.store(variant))))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &str,
        value: &T,
    ) -> Result<Node<'a>> {
        if name != value::TOKEN {
            return self.wrapped(name, value);
        }
        match value::intercept(|| value.serialize(&mut *self)) {
            (_, Some(dynamic)) => dynamic.to_node(self),
            (plain, None) => plain,
        }
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        name: &str,
        value: &T,
    ) -> Result<Node<'a>> {
        let mut node = self.wrapped(name, value)?;
        let table = self.table;
        // A struct in a variant such as `Currency` is still the application's own.
        let in_jdk =
            || table.find_in_jdk(name).filter(|_| !matches!(node.class, ClassRef::Named(_)));
        if let (Some(class), false) = (table.find_loosely(name).or_else(in_jdk), node.is_null()) {
            node.class = ClassRef::Named(self.store(&table.name(class)));
        }
        Ok(node)
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<Node<'a>> {
        // serde has no other way to tell that a `Vec`, even an empty one, holds bytes.
        if type_name::<I::Item>() == type_name::<&u8>() {
            let start = self.bytes.len();
            for item in items {
                if let Data::Int(byte) = self.add(&item)?.data {
                    self.bytes.push(byte as u8);
                }
            }
            limits::check_length(self.bytes.len() - start)?;
            return Ok(Node::of(jdk::BYTES, Data::Bytes(Span::new(start, self.bytes.len()))));
        }
        let mut list = self.compound("", Data::List)?;
        // Nor does it tell a set from a list.
        if type_name::<I>().split('<').next().is_some_and(|name| name.ends_with("Set")) {
            list.class = ClassRef::Known(jdk::SET);
        }
        items.into_iter().try_for_each(|item| list.element(&item))?;
        Ok(list.finish())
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

#[derive(Debug)]
pub struct Compound<'t, 'a> {
    tree: &'t mut Tree<'a>,
    open: Open,
    class: ClassRef,
    data: fn(Span) -> Data,
}

impl<'a> Compound<'_, 'a> {
    #[inline]
    fn element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let node = self.tree.add(value)?;
        self.tree.push(node)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<()> {
        let node =
            self.tree.add(value).map_err(|e| e.at(&self.tree.class_name(self.class), name))?;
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
