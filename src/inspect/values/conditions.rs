//! Decides whether one value matches a search.

use super::fields::{Leaf, for_each_leaf};
use super::list::Item;
use super::text_match::Pattern;
use crate::Ticket;
use crate::codec::{AnyCodec, Codec, CodecName, JavaValue};
use crate::job_id::JobId;
use crate::store::entry;

/// How many names of matching fields one hit has at most.
const MOST_FIELDS: usize = 8;

/// Where a [`Search`](super::Search) has found its text. If it is in several of these, the first counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FoundIn {
    /// The text is the value's whole ticket, its id, or the key under which it was offered.
    Name,
    /// In the decoded value.
    Value,
    /// In the bytes of a value that does not decode, perhaps as Kryo writes a string or a number.
    /// That can be chance, above all for a number under about 8,000. A single letter, and a number
    /// from -64 to 63, are not looked for in that way.
    Bytes,
    /// In the error of the value's last attempt.
    Error,
}

/// What a search asks for. A value has to meet all of its conditions.
pub(super) struct Conditions {
    pub codec: AnyCodec,
    fields: Vec<Field>,
    pub error: Option<Pattern>,
    text: Option<Text>,
    /// How many values did not decode, or may have a wanted field inside broken JSON text.
    pub undecoded: usize,
}

/// How one value has matched.
#[derive(Default)]
pub(super) struct MatchDetails {
    /// The names of the fields that matched.
    pub fields: Vec<String>,
    /// The text was only a part of each of those fields.
    pub is_partial: bool,
    /// A field that was asked for may be in JSON text that cannot be read.
    has_broken_json: bool,
}

/// A condition of the form `FIELD=VALUE`.
struct Field {
    name: String,
    value: Pattern,
    /// Whether any value had a field of this name.
    was_seen: bool,
}

/// The text of a search, in each of the ways in which it can be meant: as words anywhere in a
/// value, as `FIELD=VALUE`, or as a ticket, id or key.
struct Text {
    pattern: Pattern,
    field: Option<Field>,
    ticket: Option<Ticket>,
    job: Option<JobId>,
    /// The id of an offer that has the text as its key.
    keyed_id: entry::Id,
}

impl Conditions {
    pub(super) fn new(text: &str) -> Self {
        let codec = AnyCodec::new(CodecName::AUTO);
        let text = (!text.is_empty()).then(|| Text::new(text));
        Self { codec, fields: Vec::new(), error: None, text, undecoded: 0 }
    }

    pub(super) fn add_field(&mut self, name: &str, value: &str) {
        self.fields.push(Field::new(name, value));
    }

    pub(super) fn missing_fields(&self) -> impl Iterator<Item = &str> {
        let in_text = self.text.as_ref().and_then(|text| text.field.as_ref());
        self.fields.iter().chain(in_text).filter(|field| !field.was_seen).map(|field| &*field.name)
    }

    /// A ticket for the pending entry `id`, whose deadline may have changed since: the one that the text
    /// spells, if that has this id.
    pub(super) fn ticket_for(&self, id: &[u8]) -> Option<Ticket> {
        let typed = self.text.as_ref().and_then(|text| text.ticket.as_ref());
        (!id.is_empty()).then(|| Ticket::new(typed.map_or(0, Ticket::score), id))
    }

    /// `None` if the item does not match.
    pub(super) fn test(&mut self, item: &Item) -> Option<(FoundIn, MatchDetails)> {
        let (mut found_in, mut details) = (Some(FoundIn::Value), MatchDetails::default());
        if let Some(error) = &self.error {
            found_in = Some(is_in_error(error, item).then_some(FoundIn::Error)?);
        }
        if self.text.is_none() && self.fields.is_empty() {
            return Some((found_in?, details));
        }
        let value: Option<JavaValue> = self.codec.decode(&item.payload).ok();

        // Try every field, even after one has failed, so that `missing_fields` is right.
        for field in &mut self.fields {
            let outcome = value.as_ref().and_then(|value| field.matches(value, &mut details));
            found_in = found_in.filter(|_| outcome == Some(true));
        }
        if let Some(text) = self.text.as_mut().filter(|_| found_in.is_some()) {
            found_in = text.find(item, value.as_ref(), &self.codec, &mut details);
        }
        self.undecoded += usize::from(value.is_none() || details.has_broken_json);
        Some((found_in?, details))
    }
}

impl Field {
    fn new(name: &str, value: &str) -> Self {
        Self { name: name.to_owned(), value: Pattern::new(value), was_seen: false }
    }

    /// `None` if `value` has no such field.
    fn matches(&mut self, value: &JavaValue, details: &mut MatchDetails) -> Option<bool> {
        let mut outcome = None;
        for_each_leaf(value, &mut |name, leaf| {
            details.has_broken_json |= matches!(leaf, Leaf::BrokenJson(_)) && self.is_within(name);
            if name.eq_ignore_ascii_case(&self.name) && outcome != Some(true) {
                outcome = Some(leaf.is(&self.value));
                if outcome == Some(true) {
                    details.add_field(name);
                }
            }
        });
        self.was_seen |= outcome.is_some();
        outcome
    }

    /// Whether this field would be nested in the field `outer`. An empty `outer` is the whole
    /// value.
    fn is_within(&self, outer: &str) -> bool {
        let parts = self.name.split_at_checked(outer.len());
        outer.is_empty()
            || parts.is_some_and(|(start, rest)| {
                start.eq_ignore_ascii_case(outer) && rest.starts_with('.')
            })
    }
}

impl Text {
    fn new(text: &str) -> Self {
        let field = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
        Self {
            pattern: Pattern::new(text),
            field: field.map(|(name, value)| Field::new(name.trim(), value.trim())),
            ticket: text.parse().ok(),
            job: text.parse().ok(),
            keyed_id: entry::keyed_id(&entry::digest(text)),
        }
    }

    fn find(
        &mut self,
        item: &Item,
        value: Option<&JavaValue>,
        codec: &AnyCodec,
        details: &mut MatchDetails,
    ) -> Option<FoundIn> {
        if self.is_name_of(item) {
            return Some(FoundIn::Name);
        }
        // In a value that has the field, only the field counts. Elsewhere `a=b` is a text like any other.
        let by_field = self.field.as_mut().zip(value);
        if let Some(matches) = by_field.and_then(|(field, value)| field.matches(value, details)) {
            return matches.then_some(FoundIn::Value);
        }
        let pattern = &self.pattern;
        if value.is_some_and(|value| self.is_in_value(value, &item.payload, details)) {
            Some(FoundIn::Value)
        } else if is_in_error(pattern, item) {
            Some(FoundIn::Error)
        } else {
            let is_in_bytes = || pattern.may_be_in_bytes(&codec.decompress(&item.payload));
            (value.is_none() && is_in_bytes()).then_some(FoundIn::Bytes)
        }
    }

    fn is_name_of(&self, item: &Item) -> bool {
        let is_ours =
            |ticket: &Ticket| Some(ticket) == self.ticket.as_ref() || ticket.id() == self.keyed_id;
        item.ticket.as_ref().is_some_and(is_ours) || (item.id.is_some() && item.id == self.job)
    }

    fn is_in_value(&self, value: &JavaValue, payload: &[u8], details: &mut MatchDetails) -> bool {
        let typed = self.pattern.as_str();
        // A detected codec may respell a text, as by reading 007 as a number.
        let mut is_found = payload == typed.as_bytes();
        let mut is_whole = is_found;
        for_each_leaf(value, &mut |name, leaf| {
            if leaf.has(&self.pattern) {
                is_found = true;
                is_whole |= leaf.has_nothing_but(&self.pattern);
                details.add_field(name);
            }
        });
        details.is_partial = is_found && !is_whole;
        // Somebody who types a quote has pasted a part of the JSON that a listing shows.
        is_found || (typed.contains('"') && self.pattern.is_in(&value.to_string()))
    }
}

fn is_in_error(pattern: &Pattern, item: &Item) -> bool {
    item.last_error.as_deref().is_some_and(|error| pattern.is_in(error))
}

impl MatchDetails {
    fn add_field(&mut self, name: &str) {
        let is_new = !name.is_empty() && !self.fields.iter().any(|it| it == name);
        if is_new && self.fields.len() < MOST_FIELDS {
            self.fields.push(name.to_owned());
        }
    }
}
