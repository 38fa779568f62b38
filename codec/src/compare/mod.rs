//! Tells whether two payloads hold the same value, and how they differ if their bytes do.
//!
//! `build` makes a [`Comparable`] of a payload. `part` decides what is the same value, and `difference`
//! finds where Java's payload and ours differ.

mod build;
mod difference;
mod part;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use self::build::{Source, of_value, scalar_spellings};
pub use self::difference::Difference;
use self::part::{Content, Part};

/// The `serialVersionUID` of each class that a payload describes.
pub(crate) type SerialVersions = BTreeMap<String, i64>;

/// The value in a payload, in a form that ignores how its writer happened to spell it.
/// [`Codec::comparable`](crate::Codec::comparable) makes one.
///
/// Queues use it to find Java's entry for a value even if Java wrote other bytes than Rust does.
/// These make no difference to a value:
///
/// - the class of a collection, a map or a date, and the order in a map or a set;
/// - the width of a number, and zeros at the end of a decimal; a `Date` counts as its milliseconds;
/// - whether a field is left out or is null, or zero if it is a primitive one;
/// - JSON's spacing, escapes and order, its null entries in a map, and what an `isX()` method adds;
/// - compression.
///
/// The class of an object does make a difference, and so does the order in a list.
///
/// ```
/// use redisson_queue_codec::{Codec, Json};
///
/// let of = |text: &str| Codec::<()>::comparable(&Json::default(), text.as_bytes()).unwrap();
/// assert!(of(r#"{"id":7,"note":null}"#).is_same_value(&of(r#"{ "id": 7 }"#)));
/// assert!(!of(r#"{"id":7}"#).is_same_value(&of(r#"{"id":8}"#)));
/// ```
#[derive(Clone, Debug)]
pub struct Comparable {
    root: Part,
    search: Search,
    is_older: bool,
    /// The value is of one of the application's classes, which the schema describes.
    is_in_schema: bool,
    seems_misread: bool,
    serial_versions: SerialVersions,
    enums_by_position: BTreeSet<String>,
}

/// How to narrow a search for a value down to a few payloads, without decoding the others.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
#[non_exhaustive]
pub enum Search {
    /// These are all the payloads that hold the value.
    OneOf(Vec<Vec<u8>>),
    /// A payload that holds the value contains every one of these runs of bytes. There may be none.
    Containing(Vec<Vec<u8>>),
}

impl Search {
    /// Whether the search would come upon `payload`.
    pub fn reaches(&self, payload: &[u8]) -> bool {
        match self {
            Self::OneOf(payloads) => payloads.iter().any(|it| it == payload),
            Self::Containing(clues) => clues.iter().all(|clue| position(payload, clue).is_some()),
        }
    }
}

/// Where `run` first starts in `bytes`.
pub(crate) fn position(bytes: &[u8], run: &[u8]) -> Option<usize> {
    (0..=bytes.len().checked_sub(run.len())?).find(|at| bytes[*at..].starts_with(run))
}

impl Comparable {
    /// Whether the two payloads hold the same value.
    pub fn is_same_value(&self, other: &Self) -> bool {
        self.root.is_same(&other.root)
    }
}

// For the library and the command.
#[doc(hidden)]
impl Comparable {
    /// A number that is equal for the same value, to look one up among many. It may differ between
    /// releases, so do not store it.
    pub fn fingerprint(&self) -> u64 {
        self.root.fingerprint
    }

    /// How to find the payloads that may hold this value.
    pub fn search(&self) -> &Search {
        &self.search
    }

    /// Whether the payload fits only an [older schema](crate::Schema::with_older).
    pub fn is_of_older_schema(&self) -> bool {
        self.is_older
    }

    /// The application's enums of which the payload has a constant only as its position, as in Kryo.
    /// If the schema has the constants in another order than Java, such a payload is misread with no error.
    pub fn enums_by_position(&self) -> &BTreeSet<String> {
        &self.enums_by_position
    }

    /// Whether the two are of different classes that the schema describes.
    pub fn is_of_other_class(&self, other: &Self) -> bool {
        self.is_in_schema && other.is_in_schema && self.root.identity != other.root.identity
    }

    /// Whether a string in the payload starts with a control character, as when Kryo's bytes fit a
    /// stale schema by chance.
    pub fn seems_misread(&self) -> bool {
        self.seems_misread
    }

    /// Says where `ours` differs from this payload, which Java wrote.
    ///
    /// It gives the first difference that would keep Java from reading the same value, or else the
    /// first of any kind. It gives `None` if the two differ only in what a reader does not see, such
    /// as spacing or shared instances.
    pub fn difference(&self, ours: &Self) -> Option<Difference> {
        difference::in_versions(&self.serial_versions, &ours.serial_versions)
            .or_else(|| difference::find(&self.root, &ours.root))
    }

    /// The value of a compressed payload. `inner` is what the inner codec makes of the `plain` bytes. No
    /// clue survives compression.
    pub(crate) fn compressed(inner: Option<Self>, plain: Vec<u8>) -> Self {
        match inner {
            Some(inner) => Self { search: Search::Containing(Vec::new()), ..inner },
            None => Self::of(Part::of(Content::Bytes(plain))),
        }
    }

    /// A value with no clues, so that a search for it has to decode every payload.
    fn of(root: Part) -> Self {
        Self {
            root,
            search: Search::Containing(Vec::new()),
            is_older: false,
            is_in_schema: false,
            seems_misread: false,
            serial_versions: SerialVersions::new(),
            enums_by_position: BTreeSet::new(),
        }
    }

    /// Adapts the search to JSON that is a string inside `payload`, as with `Json::inside`. `carrier` is
    /// the string's own [`Comparable`].
    pub(crate) fn carried(self, payload: &[u8], carrier: Option<&Self>) -> Self {
        let is_compressed = carrier.is_some_and(|it| it.search == Search::Containing(Vec::new()));
        let search = match self.search {
            _ if is_compressed => Search::Containing(Vec::new()),
            Search::OneOf(_) => Search::OneOf(vec![payload.to_vec()]),
            Search::Containing(mut clues) => {
                clues.retain(|clue| position(payload, clue).is_some());
                Search::Containing(clues)
            }
        };
        Self { search, ..self }
    }
}
