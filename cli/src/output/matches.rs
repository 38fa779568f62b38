//! What a search has matched, summed up for somebody who is about to change it all.

use std::collections::BTreeMap;

use redisson_queue::inspect::{FoundIn, Hit, Selection};

/// The most places that are counted one by one. A map's keys count as fields, so there can be any
/// number.
const MOST_PLACES: usize = 20;
/// This many matches are always shown before a change.
const FIRST_SHOWN: usize = 5;

#[derive(Default)]
pub struct Matches {
    pub selection: Selection,
    pub selected: usize,
    /// How many of the selected values matched in each place: a field, the error, and so on.
    pub places: BTreeMap<String, usize>,
    /// Matches that a consumer holds, which no action reaches.
    pub held: usize,
    /// Matches in the bytes of values that do not decode. They can be chance, so they are not selected.
    pub in_bytes: usize,
}

impl Matches {
    /// Counts the hit, and selects it if an action can reach it. Returns whether to show it before
    /// a change: it is selected, and is one of the first or has matched in a new place.
    pub fn add(&mut self, hit: &Hit) -> bool {
        if hit.found_in == FoundIn::Bytes {
            self.in_bytes += 1;
            return false;
        }
        if !self.selection.add(hit.state, &hit.item) {
            // A hit that cannot be selected is held by a consumer, or on its way to a worker (it
            // then has no time), or junk. Junk is never delivered, so it is not counted.
            self.held += usize::from(hit.item.is_held || hit.item.time.is_none());
            return false;
        }
        self.selected += 1;
        let known_places = self.places.len();
        for place in places(hit) {
            let has_room = self.places.len() < MOST_PLACES || self.places.contains_key(&place);
            *self.places.entry(if has_room { place } else { "others".into() }).or_default() += 1;
        }
        self.selected <= FIRST_SHOWN || self.places.len() > known_places
    }
}

/// Where a hit matched, in words that can follow "matched in".
pub fn places(hit: &Hit) -> Vec<String> {
    let mut places = hit.fields.clone();
    places.extend(match hit.found_in {
        FoundIn::Name => Some("its ticket, id or key".into()),
        FoundIn::Error => Some("its error".into()),
        FoundIn::Bytes => Some("its bytes".into()),
        _ => places.is_empty().then(|| "the value".into()),
    });
    if hit.is_partial {
        places.iter_mut().for_each(|place| place.push_str(" (a part)"));
    }
    places
}
