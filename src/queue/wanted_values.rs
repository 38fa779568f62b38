//! The values that a call such as `remove` or `contains` searches for.
//!
//! Java may have written a value in other bytes than we do, so equal bytes are not enough. A payload
//! matches if it has the same content as a wanted value, or if it decodes to an equal `T`. By the
//! second rule, a handle finds every value that it lists, even if `T` lacks some of Java's fields.
//!
//! Where [the index](super::value_index) cannot tell, a search has three steps:
//!
//! 1. Redis picks the payloads that may match ([`WantedValues::filters`]), and we examine those.
//! 2. A sample from the ends of the queue shows whether Redis's filter can miss a match
//!    ([`WantedValues::needs_full_search`]). If so, we examine every payload.
//! 3. "Not found" is the answer only if the payloads that we examined decode
//!    ([`WantedValues::check_complete`]).

use std::borrow::Borrow;
use std::collections::{HashMap, HashSet};

use super::blocking::BlockingQueue;
use super::undecoded::Undecoded;
use super::value_index::Depth;
use crate::codec::{CodecError, Comparable, Search};
use crate::store::ValueFilter;
use crate::{ErrorKind, Result};

pub(super) struct WantedValues<'q, T> {
    queue: &'q BlockingQueue<T>,
    /// Payloads that are known to hold one of the values.
    payloads: HashSet<Vec<u8>>,
    /// The content of the values, read back from the payloads that the codec wrote for them.
    written: ValueSet,
    /// Whether a value in `written` can also be stored in a payload that `payloads` lacks.
    has_unknown_payloads: bool,
    /// The content of the other values, read through serde. The codec either cannot write these
    /// values, or cannot compare their payloads.
    unwritten: ValueSet,
    /// Whether the codec failed to write a value. Any payload may then hold that value.
    has_unwritable_values: bool,
    /// Payloads that did not decode, and so may or may not hold one of the values.
    undecoded: Undecoded,
}

/// A set of values that are compared by content. The keys are their fingerprints.
#[derive(Default)]
struct ValueSet(HashMap<u64, Vec<Comparable>>);

impl ValueSet {
    fn add(&mut self, value: Comparable) {
        self.0.entry(value.fingerprint()).or_default().push(value);
    }

    /// Whether the set has the value that `found` gives. An empty set skips that costly call.
    fn contains(&self, found: impl FnOnce() -> Option<Comparable>) -> bool {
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

/// Whether a payload holds one of the wanted values.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Match {
    Wanted,
    Other,
    /// The payload does not decode.
    Unknown,
}

impl<'q, T: 'static> WantedValues<'q, T> {
    pub fn new(
        queue: &'q BlockingQueue<T>,
        values: impl IntoIterator<Item = impl Borrow<T>>,
    ) -> Result<Self> {
        let codec = queue.codec();
        let (mut payloads, mut written, mut unwritten) =
            (HashSet::new(), ValueSet::default(), ValueSet::default());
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
        let has_unknown_payloads =
            written.iter().any(|it| !matches!(it.search(), Search::OneOf(_)));
        Ok(Self {
            queue,
            payloads,
            written,
            has_unknown_payloads,
            unwritten,
            has_unwritable_values,
            undecoded: Undecoded::default(),
        })
    }

    pub fn matches(&self, payload: &[u8]) -> bool {
        self.examine(payload) == Match::Wanted
    }

    /// Compares `payload` with the wanted values, by the cheapest test first. A payload that does not
    /// decode is also noted for [`Self::check_complete`].
    pub fn examine(&self, payload: &[u8]) -> Match {
        let codec = self.queue.codec();
        if self.payloads.contains(payload) {
            return Match::Wanted;
        }
        let found = self.has_unknown_payloads.then(|| codec.comparable(payload)).flatten();
        let seems_misread = found.as_ref().is_some_and(|it| self.is_misread(it));
        if self.written.contains(|| found) {
            return Match::Wanted;
        }
        let value = match self.queue.try_decode(payload) {
            Ok(value) => value,
            Err(cause) => return self.note_undecoded(&cause, payload),
        };
        // Writing the value again drops the fields that `T` lacks, and gives it our own bytes.
        let is_same = |again: Vec<u8>| {
            again != payload
                && (self.payloads.contains(&again)
                    || self.written.contains(|| codec.comparable(&again)))
        };
        if codec.encode(&value).is_ok_and(is_same)
            || self.unwritten.contains(|| codec.comparable_value(&value))
        {
            return Match::Wanted;
        }
        if seems_misread {
            return self.note_undecoded(&misread_error(), payload);
        }
        Match::Other
    }

    /// Whether the [filters](Self::filters) may miss a match, so that every payload has to be examined.
    /// They may if they would miss a payload of `sample` in a search for that payload's own value.
    pub fn needs_full_search(&self, sample: &[Vec<u8>]) -> bool {
        if self.clues().is_some_and(|clues| clues.is_empty()) {
            // With no clue, the filters already let every payload through.
            return false;
        }
        let codec = self.queue.codec();
        let mut is_needed = false;
        for payload in sample {
            if codec.comparable(payload).is_some_and(|it| self.is_misread(&it)) {
                self.note_undecoded(&misread_error(), payload);
            }
            match self.queue.try_decode(payload) {
                Ok(value) => is_needed |= !self.search_would_reach(&value, payload),
                Err(cause) => _ = self.note_undecoded(&cause, payload),
            }
        }
        is_needed
    }

    /// Fails unless every payload that was examined could be compared. `removed` is how many values the
    /// call has removed.
    pub fn check_complete(&self, removed: usize) -> Result<()> {
        self.undecoded.check(removed)
    }

    /// How closely an index has to look at each payload, to find all that [`examine`](Self::examine) accepts.
    pub fn depth(&self) -> Depth {
        match (self.unwritten.0.is_empty(), self.has_unknown_payloads) {
            (false, _) => Depth::Value,
            (true, true) => Depth::Content,
            (true, false) => Depth::Bytes,
        }
    }

    /// Every matching payload has one of these digests, in an index of this `depth`.
    pub fn digests(&self, depth: Depth) -> Vec<u64> {
        let of_payloads = self.payloads.iter().map(|it| depth.digest(self.queue.codec(), it).0);
        let mut digests: Vec<_> = of_payloads.chain(self.unwritten.0.keys().copied()).collect();
        digests.sort_unstable();
        digests.dedup();
        digests
    }

    pub fn known_payloads(&self) -> Vec<Vec<u8>> {
        self.payloads.iter().cloned().collect()
    }

    /// The *clues*: runs of bytes that every matching payload contains, by which Redis can filter.
    /// With an empty list, any payload may match. With `None`, only the known payloads are expected to.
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

    /// The filters to try in turn in a search for one value, the cheapest first.
    pub fn filters(&self) -> Vec<ValueFilter> {
        let known = ValueFilter::OneOf(self.known_payloads());
        match self.clues() {
            None => vec![known],
            // With no clue, every entry has to be decoded. Trying our own bytes first may avoid that.
            Some(clues) if clues.is_empty() && !self.payloads.is_empty() => {
                vec![known, ValueFilter::Containing(clues)]
            }
            Some(clues) => vec![ValueFilter::Containing(clues)],
        }
    }

    /// Whether the filter for `value` lets `payload` through. `value` was decoded from `payload`.
    fn search_would_reach(&self, value: &T, payload: &[u8]) -> bool {
        let codec = self.queue.codec();
        codec.encode(value).is_ok_and(|ours| {
            ours == payload
                || codec.comparable(&ours).is_some_and(|it| it.search().reaches(payload))
        })
    }

    /// Whether `found` looks as if a stale schema has read it, while no wanted value looks so.
    fn is_misread(&self, found: &Comparable) -> bool {
        found.seems_misread() && !self.written.iter().any(Comparable::seems_misread)
    }

    fn note_undecoded(&self, cause: &CodecError, payload: &[u8]) -> Match {
        // In a queue of mixed classes, a payload of another class cannot be a wanted value. Such a
        // payload does not make the search fail.
        let is_of_other_class = |found: Comparable| {
            let mut values = self.written.iter().peekable();
            values.peek().is_some() && values.all(|value| value.is_of_other_class(&found))
        };
        if self.has_unwritable_values
            || !self.queue.codec().comparable(payload).is_some_and(is_of_other_class)
        {
            self.undecoded.add(cause, payload);
        }
        Match::Unknown
    }
}

fn misread_error() -> CodecError {
    CodecError::new(
        "a string starts with a control character, so the class may have changed since the schema \
         was made",
    )
}
