//! The kinds of write that apply exactly once.

use crate::Result;
use crate::store::pending::entry::{self, Digest};
use crate::store::ready::end::End;
use crate::store::redis_clock::{Deadline, RedisClock};

/// A keyed offer costs several binary searches, so it counts as this many values.
const KEYED_WEIGHT: usize = 8;

/// What [`DelayedQueue::offer_keyed`](crate::DelayedQueue::offer_keyed) does when a value is
/// already pending under its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IfPending {
    /// The pending value stays, with its deadline. The new value is not stored.
    Keep,
    /// The new value and its deadline replace the pending ones.
    Replace,
}

impl IfPending {
    /// Its name in scripts.
    pub(in crate::store) fn word(self) -> &'static str {
        match self {
            Self::Keep => "keep",
            Self::Replace => "replace",
        }
    }
}

/// An entry on its way into the pending set.
pub(crate) struct NewEntry {
    pub deadline: Deadline,
    /// From [`entry::pack`](crate::store::pending::entry::pack).
    pub member: Vec<u8>,
}

/// At most one batch's worth.
pub(crate) enum Write {
    Offer(Vec<NewEntry>),
    Keyed {
        digest: Digest,
        entry: NewEntry,
        if_pending: IfPending,
    },
    Push(End, Vec<Vec<u8>>),
    /// For a bounded queue.
    PushIfRoom(Vec<u8>),
    /// Values that came out of the ready list, and must go back even into a full Redis.
    PutBack(End, Vec<Vec<u8>>),
}

impl Write {
    /// Whether one call of a script can apply both.
    pub(crate) fn shares_script_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Offer(_), Self::Offer(_))
            | (Self::Keyed { .. }, Self::Keyed { .. })
            | (Self::PushIfRoom(_), Self::PushIfRoom(_)) => true,
            (Self::Push(one, _), Self::Push(other, _))
            | (Self::PutBack(one, _), Self::PutBack(other, _)) => one == other,
            _ => false,
        }
    }

    pub(crate) fn is_put_back(&self) -> bool {
        matches!(self, Self::PutBack(..))
    }

    /// The entries that it adds to the pending set.
    pub(crate) fn entries(&self) -> &[NewEntry] {
        match self {
            Self::Offer(entries) => entries,
            Self::Keyed { entry, .. } => std::slice::from_ref(entry),
            Self::Push(..) | Self::PushIfRoom(_) | Self::PutBack(..) => &[],
        }
    }

    pub(crate) fn values(&self) -> usize {
        self.entries().len() + self.payloads().len()
    }

    /// How many values it counts as in a batch.
    pub(crate) fn weight(&self) -> usize {
        if matches!(self, Self::Keyed { .. }) { KEYED_WEIGHT } else { self.values() }
    }

    pub(crate) fn bytes(&self) -> usize {
        let members = self.entries().iter().map(|entry| &entry.member);
        members.chain(self.payloads()).map(Vec::len).sum()
    }

    pub(crate) fn first_deadline(batch: &[&Self], clock: &RedisClock) -> Option<i64> {
        let entries = batch.iter().flat_map(|write| write.entries());
        entries.map(|entry| clock.score(entry.deadline)).min()
    }

    /// Replaces each payload for which `replacement` gives another, and says whether there was one. After
    /// an error nothing has changed.
    pub(crate) fn replace_payloads(
        &mut self,
        mut replacement: impl FnMut(&[u8]) -> Result<Option<Vec<u8>>>,
    ) -> Result<bool> {
        let members = self.entries().iter().filter_map(|it| entry::unpack(&it.member));
        let values = members.chain(self.payloads().iter().map(|payload| (&[][..], &payload[..])));
        let mut changes = Vec::new();
        for (position, (id, payload)) in values.enumerate() {
            let Some(payload) = replacement(payload)? else { continue };
            entry::check_size(&payload)?;
            changes
                .push((position, if id.is_empty() { payload } else { entry::pack(id, &payload) }));
        }
        let has_changed = !changes.is_empty();
        for (position, bytes) in changes {
            match self {
                Self::Offer(entries) => entries[position].member = bytes,
                Self::Keyed { entry, .. } => entry.member = bytes,
                Self::Push(_, payloads) | Self::PutBack(_, payloads) => payloads[position] = bytes,
                Self::PushIfRoom(payload) => *payload = bytes,
            }
        }
        Ok(has_changed)
    }

    /// The values that it adds to the ready list.
    pub(crate) fn payloads(&self) -> &[Vec<u8>] {
        match self {
            Self::Push(_, payloads) | Self::PutBack(_, payloads) => payloads,
            Self::PushIfRoom(payload) => std::slice::from_ref(payload),
            Self::Offer(_) | Self::Keyed { .. } => &[],
        }
    }
}
