//! Decides whether one value matches a search.

use super::fields::for_each_leaf;
use super::find::FoundIn;
use super::list::Item;
use super::text_match::Pattern;
use crate::Ticket;
use crate::codec::{AnyCodec, Codec, CodecName, JavaValue};
use crate::job_id::JobId;
use crate::store::entry;

/// How many names of matching fields one hit has at most.
const MOST_FIELDS: usize = 8;

/// A value has to meet all of them.
pub(super) struct Conditions {
    pub codec: AnyCodec,
    pub fields: Vec<Field>,
    pub error: Option<Pattern>,
    text: Option<Text>,
    /// How many values could not be judged by their fields.
    pub undecoded: usize,
}

/// `FIELD=VALUE`.
pub(super) struct Field {
    pub name: String,
    value: Pattern,
    /// Whether any value had a field of this name.
    pub was_met: bool,
}

/// What may stand anywhere in a value.
struct Text {
    pattern: Pattern,
    /// If it has the form `FIELD=VALUE`.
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

    /// Where the item matches, and in which fields. `None` if it does not.
    pub(super) fn examine(&mut self, item: &Item) -> Option<(FoundIn, Vec<String>)> {
        let mut found_in = FoundIn::Value;
        if let Some(error) = &self.error {
            found_in = is_in_error(error, item).then_some(FoundIn::Error)?;
        }
        let mut names = Vec::new();
        if self.text.is_none() && self.fields.is_empty() {
            return Some((found_in, names));
        }
        let value: Option<JavaValue> = self.codec.decode(&item.payload).ok();
        self.undecoded += usize::from(value.is_none());

        // Every field is tried, so that each knows whether it was met.
        let mut all_match = true;
        for field in &mut self.fields {
            let outcome = value.as_ref().and_then(|value| field.matches(value, &mut names));
            all_match &= outcome == Some(true);
        }
        if let Some(text) = self.text.as_mut().filter(|_| all_match) {
            found_in = text.find(item, value.as_ref(), &self.codec, &mut names)?;
        }
        all_match.then_some((found_in, names))
    }
}

impl Field {
    pub(super) fn new(name: &str, value: &str) -> Self {
        Self { name: name.to_owned(), value: Pattern::new(value), was_met: false }
    }

    /// `None` if `value` has no such field.
    fn matches(&mut self, value: &JavaValue, names: &mut Vec<String>) -> Option<bool> {
        let mut outcome = None;
        for_each_leaf(value, &mut |name, leaf| {
            if name.eq_ignore_ascii_case(&self.name) && outcome != Some(true) {
                outcome = Some(leaf.is(&self.value));
                if outcome == Some(true) {
                    note(names, name);
                }
            }
        });
        self.was_met |= outcome.is_some();
        outcome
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
        names: &mut Vec<String>,
    ) -> Option<FoundIn> {
        if self.is_name_of(item) {
            return Some(FoundIn::Name);
        }
        // In a value that has the field, only the field counts. Elsewhere `a=b` is a text like any other.
        let by_field = self.field.as_mut().zip(value);
        if let Some(matches) = by_field.and_then(|(field, value)| field.matches(value, names)) {
            return matches.then_some(FoundIn::Value);
        }
        let pattern = &self.pattern;
        if value.is_some_and(|value| self.is_in_value(value, &item.payload, names)) {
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

    fn is_in_value(&self, value: &JavaValue, payload: &[u8], names: &mut Vec<String>) -> bool {
        let typed = self.pattern.as_str();
        // A detected codec may respell a text, as by reading 007 as a number.
        let mut is_found = payload == typed.as_bytes();
        for_each_leaf(value, &mut |name, leaf| {
            if leaf.has(&self.pattern) {
                is_found = true;
                note(names, name);
            }
        });
        // Somebody who types a quote has pasted a part of the JSON that a listing shows.
        is_found || (typed.contains('"') && self.pattern.is_in(&value.to_string()))
    }
}

fn is_in_error(pattern: &Pattern, item: &Item) -> bool {
    item.last_error.as_deref().is_some_and(|error| pattern.is_in(error))
}

fn note(names: &mut Vec<String>, name: &str) {
    if !name.is_empty() && names.len() < MOST_FIELDS && !names.iter().any(|it| it == name) {
        names.push(name.to_owned());
    }
}
