//! The values that a call by value is after, in whatever bytes Java has written them.
//!
//! A payload holds one of them if it has the same content, or if it decodes to an equal `T`. So what a
//! handle has listed it also finds, even if `T` lacks some of Java's fields.

use std::borrow::Borrow;
use std::collections::{HashMap, HashSet};

use super::blocking::BlockingQueue;
use super::undecoded::Undecoded;
use crate::codec::{CodecError, Comparable, Search};
use crate::store::ValueFilter;
use crate::{ErrorKind, Result};

pub(super) struct Sought<'q, T> {
    queue: &'q BlockingQueue<T>,
    /// Payloads that are known to hold one of the values.
    payloads: HashSet<Vec<u8>>,
    /// The values as the codec has written them.
    written: Values,
    /// One of those can have other bytes than the known ones.
    has_open_values: bool,
    /// As serde shows them: the values that the codec cannot write, or whose bytes it cannot compare.
    unwritten: Values,
    has_unwritable_values: bool,
    /// Payloads of which nobody can say whether they hold one of the values.
    undecoded: Undecoded,
}

/// Values by their fingerprints.
#[derive(Default)]
struct Values(HashMap<u64, Vec<Comparable>>);

impl Values {
    fn add(&mut self, value: Comparable) {
        self.0.entry(value.fingerprint()).or_default().push(value);
    }

    /// `found` is called only if there are any.
    fn contain(&self, found: impl FnOnce() -> Option<Comparable>) -> bool {
        let is_among = |found: Comparable| {
            let near = self.0.get(&found.fingerprint());
            near.is_some_and(|values| values.iter().any(|value| value.is_same_value(&found)))
        };
        !self.0.is_empty() && found().is_some_and(is_among)
    }

    fn iter(&self) -> impl Iterator<Item = &Comparable> {
        self.0.values().flatten()
    }
}

/// What a payload is to a search.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holds {
    Sought,
    Other,
    /// It does not decode.
    Unknown,
}

impl<'q, T: 'static> Sought<'q, T> {
    pub fn new(
        queue: &'q BlockingQueue<T>,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<Self> {
        let codec = queue.codec();
        let (mut payloads, mut written, mut unwritten) =
            (HashSet::new(), Values::default(), Values::default());
        let mut has_unwritable_values = false;
        for value in values {
            let payload = match queue.encode(value.borrow()) {
                Err(error) if error.kind() == ErrorKind::Encode => {
                    unwritten.add(codec.comparable_value(value.borrow()).ok_or(error)?);
                    has_unwritable_values = true;
                    continue;
                }
                payload => payload?,
            };
            match codec.comparable(&payload) {
                Some(comparable) => {
                    if let Search::OneOf(spellings) = comparable.search() {
                        payloads.extend(spellings.iter().cloned());
                    }
                    written.add(comparable);
                }
                None => codec
                    .comparable_value(value.borrow())
                    .into_iter()
                    .for_each(|it| unwritten.add(it)),
            }
            payloads.insert(payload);
        }
        let has_open_values = written.iter().any(|it| !matches!(it.search(), Search::OneOf(_)));
        Ok(Self {
            queue,
            payloads,
            written,
            has_open_values,
            unwritten,
            has_unwritable_values,
            undecoded: Undecoded::default(),
        })
    }

    pub fn is_in(&self, payload: &[u8]) -> bool {
        self.examine(payload) == Holds::Sought
    }

    /// A payload that it cannot tell of makes [`Self::check_complete`] fail.
    pub fn examine(&self, payload: &[u8]) -> Holds {
        let codec = self.queue.codec();
        if self.payloads.contains(payload) {
            return Holds::Sought;
        }
        let found = self.has_open_values.then(|| codec.comparable(payload)).flatten();
        let seems_misread = found.as_ref().is_some_and(|it| self.is_misread(it));
        if self.written.contain(|| found) {
            return Holds::Sought;
        }
        let value = match self.queue.try_decode(payload) {
            Ok(value) => value,
            Err(cause) => return self.unknown(&cause, payload),
        };
        let is_same = |again: Vec<u8>| {
            again != payload
                && (self.payloads.contains(&again)
                    || self.written.contain(|| codec.comparable(&again)))
        };
        if codec.encode(&value).is_ok_and(is_same)
            || self.unwritten.contain(|| codec.comparable_value(&value))
        {
            return Holds::Sought;
        }
        if seems_misread {
            return self.unknown(&misread(), payload);
        }
        Holds::Other
    }

    /// Examines a sample of the queue after a search. True if that search may have passed over one of the
    /// values, so that every payload has to be examined.
    pub fn needs_full_search(&self, sample: &[Vec<u8>]) -> bool {
        if self.clues().is_some_and(|clues| clues.is_empty()) {
            return false;
        }
        let codec = self.queue.codec();
        let mut is_needed = false;
        for payload in sample {
            if codec.comparable(payload).is_some_and(|it| self.is_misread(&it)) {
                self.unknown(&misread(), payload);
            }
            match self.queue.try_decode(payload) {
                Ok(value) => is_needed |= !self.search_would_reach(&value, payload),
                Err(cause) => _ = self.unknown(&cause, payload),
            }
        }
        is_needed
    }

    /// Fails unless every payload that was examined could be compared. `removed` is how many values the
    /// call has removed.
    pub fn check_complete(&self, removed: usize) -> Result<()> {
        self.undecoded.check(removed)
    }

    pub fn known_payloads(&self) -> Vec<Vec<u8>> {
        self.payloads.iter().cloned().collect()
    }

    /// What every other payload of the values contains. `None` if no other is expected.
    pub fn clues(&self) -> Option<Vec<Vec<u8>>> {
        if self.has_unwritable_values {
            return Some(Vec::new());
        }
        let is_alone = self.written.iter().chain(self.unwritten.iter()).count() == 1;
        self.written.iter().find_map(|value| match value.search() {
            Search::Containing(clues) => Some(if is_alone { clues.clone() } else { Vec::new() }),
            _ => None,
        })
    }

    /// The searches that find one value between them, the cheapest first.
    pub fn sieves(&self) -> Vec<ValueFilter> {
        let known = ValueFilter::OneOf(self.known_payloads());
        match self.clues() {
            None => vec![known],
            // With no clue every entry has to be decoded, which a hit on our own bytes saves.
            Some(clues) if clues.is_empty() && !self.payloads.is_empty() => {
                vec![known, ValueFilter::Containing(clues)]
            }
            Some(clues) => vec![ValueFilter::Containing(clues)],
        }
    }

    /// Whether a search for `value` finds `payload`, from which it was decoded.
    fn search_would_reach(&self, value: &T, payload: &[u8]) -> bool {
        let codec = self.queue.codec();
        codec.encode(value).is_ok_and(|ours| {
            ours == payload
                || codec.comparable(&ours).is_some_and(|it| it.search().reaches(payload))
        })
    }

    fn is_misread(&self, found: &Comparable) -> bool {
        found.seems_misread() && !self.written.iter().any(Comparable::seems_misread)
    }

    fn unknown(&self, cause: &CodecError, payload: &[u8]) -> Holds {
        // In a queue of mixed classes, the schema may show that it is none of the values.
        let is_of_other_class = |found: Comparable| {
            let mut values = self.written.iter().peekable();
            values.peek().is_some() && values.all(|value| value.is_of_other_class(&found))
        };
        if self.has_unwritable_values
            || !self.queue.codec().comparable(payload).is_some_and(is_of_other_class)
        {
            self.undecoded.add(cause, payload);
        }
        Holds::Unknown
    }
}

fn misread() -> CodecError {
    CodecError::new(
        "a string starts with a control character, so the class may have changed since the schema \
         was made",
    )
}
