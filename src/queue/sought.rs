//! The values that a call by value is after, in whatever bytes Java has written them.

use std::collections::{HashMap, HashSet};

use crate::codec::{Codec, Comparable, Search};
use crate::store::Sieve;

pub(super) struct Sought<'c, T> {
    codec: &'c dyn Codec<T>,
    /// Payloads that are known to hold one of the values.
    payloads: HashSet<Vec<u8>>,
    /// By fingerprint, the values that other payloads may hold too.
    open_ended: HashMap<u64, Vec<Comparable>>,
}

impl<'c, T: 'static> Sought<'c, T> {
    /// `ours` are the payloads that `codec` has made of the values.
    pub fn new(codec: &'c dyn Codec<T>, ours: Vec<Vec<u8>>) -> Self {
        let mut sought = Self { codec, payloads: HashSet::new(), open_ended: HashMap::new() };
        for payload in ours {
            if let Some(value) = codec.comparable(&payload) {
                match value.search() {
                    Search::OneOf(payloads) => sought.payloads.extend(payloads.iter().cloned()),
                    _ => sought.open_ended.entry(value.fingerprint()).or_default().push(value),
                }
            }
            sought.payloads.insert(payload);
        }
        sought
    }

    pub fn is_in(&self, payload: &[u8]) -> bool {
        let is_among_values = |found: Comparable| {
            let near = self.open_ended.get(&found.fingerprint());
            near.is_some_and(|values| values.iter().any(|value| value.is_same_value(&found)))
        };
        self.payloads.contains(payload)
            || (!self.open_ended.is_empty()
                && self.codec.comparable(payload).is_some_and(is_among_values))
    }

    pub fn known_payloads(&self) -> Vec<Vec<u8>> {
        self.payloads.iter().cloned().collect()
    }

    /// What every other payload of the values contains. `None` if there are no other payloads.
    pub fn clues(&self) -> Option<Vec<Vec<u8>>> {
        let mut values = self.open_ended.values().flatten();
        Some(match (values.next()?.search(), values.next()) {
            (Search::Containing(clues), None) => clues.clone(),
            _ => Vec::new(),
        })
    }

    /// The searches that find one value between them, the cheapest first.
    pub fn sieves(&self) -> Vec<Sieve> {
        let known = Sieve::OneOf(self.known_payloads());
        match self.clues() {
            None => vec![known],
            // With no clue every entry has to be decoded, which a hit on our own bytes saves.
            Some(clues) if clues.is_empty() => vec![known, Sieve::Containing(clues)],
            Some(clues) => vec![Sieve::Containing(clues)],
        }
    }
}
