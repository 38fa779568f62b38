//! One value of any state, on its way to another queue or to a file. See `packed_value.lua`.

use crate::store::jobs::records::record::JobRecord;
use crate::store::pending::entry;
use crate::{Error, ErrorKind, Result};

/// How many strings a packed value is, in a script's arguments and in the outbox.
pub(in crate::store) const PACKED_PARTS: usize = 4;
/// The most that one script is given. Cloud proxies refuse 3,999 arguments.
pub(crate) const BACKUP_BATCH_VALUES: usize = 900;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum PackedKind {
    Pending,
    Ready,
    Retry,
    Dead,
    Junk,
}

const LETTERS: [(PackedKind, &str); 5] = [
    (PackedKind::Pending, "p"),
    (PackedKind::Ready, "r"),
    (PackedKind::Retry, "t"),
    (PackedKind::Dead, "d"),
    (PackedKind::Junk, "x"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PackedValue {
    pub kind: PackedKind,
    /// As Redis spells it. Empty for a ready value.
    pub score: String,
    /// A job's id, or the digest of a pending entry's key. Otherwise empty.
    pub name: Vec<u8>,
    /// An entry, a payload or a job's record.
    pub body: Vec<u8>,
}

/// A packed value as Redis returns it.
pub(super) type Parts = (String, String, Vec<u8>, Vec<u8>);

impl PackedValue {
    pub(crate) fn ready(payload: Vec<u8>) -> Self {
        Self { kind: PackedKind::Ready, score: String::new(), name: Vec::new(), body: payload }
    }

    /// The encoded value.
    pub(crate) fn payload(&self) -> &[u8] {
        match self.kind {
            PackedKind::Pending => {
                entry::unpack(&self.body).map_or(&self.body, |(_, payload)| payload)
            }
            PackedKind::Retry | PackedKind::Dead => JobRecord::unpack(&self.body).payload,
            PackedKind::Ready | PackedKind::Junk => &self.body,
        }
    }

    pub(in crate::store) fn letter(&self) -> &'static str {
        LETTERS.iter().find(|(kind, _)| *kind == self.kind).map_or("", |(_, letter)| letter)
    }

    pub(super) fn from_parts((letter, score, name, body): Parts) -> Result<Self> {
        let known = LETTERS.iter().find(|(_, known)| *known == letter);
        let damaged = || Error::new(ErrorKind::Server, "the queue's outbox is damaged");
        Ok(Self { kind: known.ok_or_else(damaged)?.0, score, name, body })
    }
}
