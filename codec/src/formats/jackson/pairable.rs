//! UUIDs and times. Whether they stand in a pair with their class depends on Java's mapper, in every
//! style of JSON.

use crate::schema::class::{ClassId, ValueForm};
use crate::schema::jdk;
use crate::tree::{Data, Node, Tree};

#[derive(Clone, Copy, PartialEq)]
pub enum Pairable {
    Uuid,
    Time,
}

impl Pairable {
    pub fn of_class(class: ClassId) -> Option<Self> {
        match jdk::BUILTINS.get(usize::from(class.id)).filter(|_| class.dims == 0)?.form {
            ValueForm::Uuid => Some(Self::Uuid),
            ValueForm::Time(_) => Some(Self::Time),
            _ => None,
        }
    }

    /// By the class that the node names.
    pub fn of_node(node: &Node) -> Option<Self> {
        Self::of_class(node.known_class()?)
    }

    /// What a value without a class may be. A time may be in any pattern, so this is a loose guess.
    pub fn by_looks(tree: &Tree, node: &Node) -> Option<Self> {
        let is_time = match node.data {
            Data::Str(text) => {
                let text = tree.str(text);
                if text.len() == uuid::fmt::Hyphenated::LENGTH
                    && uuid::Uuid::try_parse(text).is_ok()
                {
                    return Some(Self::Uuid);
                }
                let digits = text.bytes().take_while(u8::is_ascii_digit).count();
                let after = (digits, text.as_bytes().get(digits));
                matches!(after, (2, Some(b':')) | (2 | 4, Some(b'-' | b'/')))
                    || text.starts_with("PT")
            }
            // Seconds and nanoseconds.
            Data::Number(text) => tree.str(text).split_once('.').is_some_and(|it| it.1.len() == 9),
            // A year, and the parts after it.
            Data::List(parts) => matches!(
                tree.members(parts),
                [
                    Node { data: Data::Int(1000..=9999), .. },
                    Node { data: Data::Int(1..=12), .. },
                    ..
                ]
            ),
            _ => false,
        };
        is_time.then_some(Self::Time)
    }
}
