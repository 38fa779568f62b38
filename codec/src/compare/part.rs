//! A value, or a part of one, and when two are the same.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

#[derive(Clone, Debug)]
pub struct Part {
    pub content: Content,
    /// Equal for parts that are the same. It ignores all order, since a set may meet a list.
    pub fingerprint: u64,
    /// The class of an object or an enum, which is part of what the value is.
    pub identity: Option<String>,
    pub spelling: Spelling,
}

#[derive(Clone, Debug)]
pub enum Content {
    Null,
    Bool(bool),
    /// A number, as its significant digits and their exponent.
    Number(String),
    Text(String),
    Bytes(Vec<u8>),
    List(Vec<Part>),
    Set(Vec<Part>),
    /// A map's entries, or an object's fields.
    Entries(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Part,
    pub value: Part,
    pub weight: Weight,
}

/// Whether an entry makes a difference to the value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weight {
    Full,
    /// A getter computes the entry, so Rust may leave it out.
    IfBothHaveIt,
    None,
}

/// How the payload spells a part. It has no bearing on equality, and only explains why bytes differ.
#[derive(Clone, Debug, Default)]
pub struct Spelling {
    /// Empty if the payload names none.
    pub class: String,
    /// A scalar as it is written.
    pub text: String,
    pub time: Option<TimeSpelling>,
    /// JSON has the class and the value as a pair.
    pub is_paired: bool,
    /// Java declares no class here, so its code may cast the value to any.
    pub is_open: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeSpelling {
    /// The milliseconds of a `Date`.
    Millis,
    Iso,
    Pattern,
    /// What Jackson's `JavaTimeModule` writes by default.
    Numbers,
}

impl Part {
    pub fn of(content: Content) -> Self {
        let fingerprint = match &content {
            Content::Null => 0,
            Content::Bool(value) => hash(value),
            Content::Number(text) | Content::Text(text) => hash(text),
            Content::Bytes(bytes) => hash(bytes),
            Content::List(items) | Content::Set(items) => {
                sum(items.iter().map(|item| hash(item.fingerprint)))
            }
            Content::Entries(entries) => sum(counting(entries).map(Entry::fingerprint)),
        };
        Self { content, fingerprint, identity: None, spelling: Spelling::default() }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        use Content::*;
        if self.fingerprint != other.fingerprint {
            return false;
        }
        let has_same_identity = self.identity == other.identity;
        match (&self.content, &other.content) {
            (Null, Null) => true,
            (Bool(a), Bool(b)) => a == b,
            (Number(a), Number(b)) => a == b,
            // Rust may hold an enum as a string, but two enums are different things.
            (Text(a), Text(b)) => {
                a == b && (has_same_identity || self.identity.is_none() || other.identity.is_none())
            }
            (Bytes(a), Bytes(b)) => a == b,
            (List(a), List(b)) => is_same_sequence(a, b),
            (List(a) | Set(a), List(b) | Set(b)) => {
                is_same_bag(a.iter(), b.iter(), |item| item.fingerprint, Self::is_same)
            }
            (Entries(a), Entries(b)) => {
                let is_same =
                    |a: &Entry, b: &Entry| a.key.is_same(&b.key) && a.value.is_same(&b.value);
                has_same_identity
                    && !contradict(a, b)
                    && is_same_bag(counting(a), counting(b), Entry::fingerprint, is_same)
            }
            _ => false,
        }
    }
}

impl Entry {
    fn fingerprint(&self) -> u64 {
        hash((self.key.fingerprint, self.value.fingerprint))
    }
}

pub fn is_same_sequence(a: &[Part], b: &[Part]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_same(b))
}

/// Whether each member of `a` has a partner of its own in `b`, and none of `b` is left.
fn is_same_bag<'p, T: 'p>(
    mut a: impl Iterator<Item = &'p T>,
    b: impl Iterator<Item = &'p T>,
    fingerprint: impl Fn(&T) -> u64,
    is_same: impl Fn(&T, &T) -> bool,
) -> bool {
    let mut unmatched = HashMap::<_, Vec<_>>::new();
    for member in b {
        unmatched.entry(fingerprint(member)).or_default().push(member);
    }
    let all_match = a.all(|member| {
        let Some(near) = unmatched.get_mut(&fingerprint(member)) else { return false };
        let partner = near.iter().position(|other| is_same(member, other));
        partner.map(|position| near.swap_remove(position)).is_some()
    });
    all_match && unmatched.values().all(Vec::is_empty)
}

fn contradict(a: &[Entry], b: &[Entry]) -> bool {
    let is_computed = |entry: &&Entry| entry.weight == Weight::IfBothHaveIt;
    let theirs: HashMap<_, _> =
        b.iter().filter(is_computed).map(|it| (it.key.fingerprint, &it.value)).collect();
    let differs = |entry: &Entry| {
        theirs.get(&entry.key.fingerprint).is_some_and(|it| !it.is_same(&entry.value))
    };
    a.iter().filter(is_computed).any(differs)
}

fn counting(entries: &[Entry]) -> impl Iterator<Item = &Entry> {
    entries.iter().filter(|entry| entry.weight == Weight::Full)
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn sum(hashes: impl Iterator<Item = u64>) -> u64 {
    hashes.fold(1, u64::wrapping_add)
}
