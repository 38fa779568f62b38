//! The bytes that give River's stream its structure, and the classes that have a number in it.

use std::borrow::Cow;

use crate::schema::class::{ClassId, Shape, ValueForm};
use crate::schema::{Schema, jdk};

pub const VERSION: u8 = 4;

pub const NULL: u8 = 0x01;
pub const FAR_OBJECT: u8 = 0x02;
pub const NEW_OBJECT: u8 = 0x04;
pub const NEW_UNSHARED: u8 = 0x05;
pub const FAR_CLASS: u8 = 0x06;
pub const PLAIN_CLASS: u8 = 0x07;
pub const SERIALIZABLE_CLASS: u8 = 0x09;
pub const EXTERNAL_CLASS: u8 = 0x0a;
pub const ENUM_CLASS: u8 = 0x0c;
pub const ARRAY_CLASS: u8 = 0x0d;
pub const CLASS_CLASS: u8 = 0x15;
pub const OBJECT_CLASS: u8 = 0x16;
pub const SMALL_BLOCK: u8 = 0x32;
pub const MEDIUM_BLOCK: u8 = 0x33;
pub const LARGE_BLOCK: u8 = 0x34;
pub const END_BLOCK: u8 = 0x35;
pub const WRITE_OBJECT_CLASS: u8 = 0x38;
pub const NEAR_OBJECT: u8 = 0x39;
pub const NEARISH_OBJECT: u8 = 0x3a;
pub const NEAR_CLASS: u8 = 0x3b;
pub const NEARISH_CLASS: u8 = 0x3c;
/// These three are each followed by the tags for a small, a medium and a large one.
pub const EMPTY_STRING: u8 = 0x3d;
pub const EMPTY_ARRAY: u8 = 0x41;
pub const EMPTY_COLLECTION: u8 = 0x52;
pub const FIRST_BOX: u8 = 0x49;
pub const TRUE: u8 = 0x50;
pub const FALSE: u8 = 0x51;
/// Marks the members of an `EnumSet`. The class itself has another number.
pub const ENUM_SET_PROXY: u8 = 0x6a;
pub const COPY_ON_WRITE_LIST: u8 = 0x73;
pub const COPY_ON_WRITE_SET: u8 = 0x74;
pub const REVERSE_ORDER: u8 = 0x79;

/// In the order of their tags, each with the letter of its primitive type.
pub const BOXES: [(ClassId, u8); 7] = [
    (jdk::BYTE, b'B'),
    (jdk::SHORT, b'S'),
    (jdk::INTEGER, b'I'),
    (jdk::LONG, b'J'),
    (jdk::CHARACTER, b'C'),
    (jdk::FLOAT, b'F'),
    (jdk::DOUBLE, b'D'),
];

const PRIMITIVES: [ClassId; 8] = [
    jdk::PRIMITIVE_BOOLEAN,
    jdk::PRIMITIVE_BYTE,
    jdk::PRIMITIVE_SHORT,
    jdk::PRIMITIVE_INT,
    jdk::PRIMITIVE_LONG,
    jdk::PRIMITIVE_CHAR,
    jdk::PRIMITIVE_FLOAT,
    jdk::PRIMITIVE_DOUBLE,
];

/// The class that has this number in place of a descriptor.
pub fn numbered(id: u8) -> Option<ClassId> {
    Some(match id {
        0x14 => jdk::STRING,
        CLASS_CLASS => jdk::CLASS,
        OBJECT_CLASS => jdk::OBJECT,
        0x17 => jdk::ENUM,
        0x18..=0x1f => PRIMITIVES[usize::from(id - 0x18)].array(1),
        0x20..=0x27 => PRIMITIVES[usize::from(id - 0x20)],
        0x29 => jdk::BOOLEAN,
        0x2a..=0x30 => BOXES[usize::from(id - 0x2a)].0,
        0x5a => jdk::ARRAY_LIST,
        0x5b => jdk::LINKED_LIST,
        0x5c => jdk::SINGLETON_LIST,
        0x5d => jdk::EMPTY_LIST,
        0x61 => jdk::SINGLETON_SET,
        0x62 => jdk::EMPTY_SET,
        0x63 => jdk::IDENTITY_MAP,
        0x68 => jdk::SINGLETON_MAP,
        0x69 => jdk::EMPTY_MAP,
        0x6b => jdk::ENUM_SET,
        0x6c => jdk::ENUM_MAP,
        0x6e => jdk::ABSTRACT_SET,
        0x6f => jdk::ABSTRACT_LIST,
        COPY_ON_WRITE_LIST => jdk::COPY_ON_WRITE_LIST,
        COPY_ON_WRITE_SET => jdk::COPY_ON_WRITE_SET,
        0x75 => jdk::VECTOR,
        0x76 => jdk::STACK,
        0x78 => jdk::ARRAY_DEQUE,
        _ => return None,
    })
}

pub fn number_of(class: ClassId) -> Option<u8> {
    if !jdk::is_builtin(class) {
        return None;
    }
    (0..REVERSE_ORDER).find(|id| numbered(*id) == Some(class))
}

/// The name of the class whose `Class` object is written as only this byte.
pub fn class_object(id: u8) -> Option<Cow<'static, str>> {
    let table = Schema::builtins().table();
    Some(Cow::Borrowed(match id {
        0x28 => "void",
        0x31 => "java.lang.Void",
        0x6d => "java.util.AbstractCollection",
        0x70 => "java.util.AbstractQueue",
        0x71 => "java.util.AbstractSequentialList",
        _ => {
            let class = numbered(id).filter(|class| *class != jdk::ARRAY_DEQUE)?;
            // The number of such a container stands for the container itself.
            if let ValueForm::Collection(shape) | ValueForm::Map(shape) = table.form(class)
                && matches!(shape, Shape::Empty | Shape::Singleton)
            {
                return None;
            }
            return Some(table.name(class));
        }
    }))
}
