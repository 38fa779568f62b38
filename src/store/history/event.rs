//! One entry of a history's stream.

use std::fmt;
use std::time::SystemTime;

use crate::clock;
use crate::job_id::JobId;
use crate::store::jobs::records::record::text_if_any;

/// One thing that happened to one value, from a [`HistorySearch`](crate::inspect::HistorySearch).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// What happened.
    pub kind: EventKind,
    /// When it happened, by Redis's clock.
    pub time: SystemTime,
    /// The process that made the change, as its host's name, a colon and its process id. If a lease
    /// has run out, this is the process that held the lease. `None` if that is not known.
    pub host: Option<String>,
    /// The job's id, if a worker has had the value.
    pub id: Option<JobId>,
    /// The job's attempt, counted from 1.
    pub attempt: Option<u32>,
    /// Why the attempt failed.
    pub error: Option<String>,
    /// The deadline that a pending value had. After [`Rescheduled`](EventKind::Rescheduled), the new one.
    pub deadline: Option<SystemTime>,
    /// The encoded value, or its first 64 KiB. Empty if a whole list was cleared.
    pub payload: Vec<u8>,
    /// Whether [`payload`](Self::payload) is only the start of the value.
    pub is_cut: bool,
    /// The id of a pending entry, or nothing.
    pub(crate) entry_id: Vec<u8>,
}

/// What an [`Event`] says of its value. As text, it is the word that the command line prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// The value reached the ready list: at its deadline, by a put, or from an operator.
    Ready,
    /// A take or poll popped the value.
    Taken,
    /// A worker began an attempt.
    Started,
    /// The attempt succeeded, and the value left the queue.
    Done,
    /// The attempt failed, and the value will be tried again.
    Failed,
    /// The value became a dead letter.
    Buried,
    /// A consumer or an operator gave the value back unhandled.
    Returned,
    /// The value was removed from the queue.
    Cancelled,
    /// The value, or its retry, got another deadline.
    Rescheduled,
    /// An offer with the same key took the value's place.
    Replaced,
    /// The dead letter was deleted, by an operator or at the end of its retention.
    Purged,
    /// A move took the value out of the queue.
    MovedOut,
    /// An import or a move brought the value into the queue.
    MovedIn,
    /// All pending values were deleted at once. The event names no value.
    PendingCleared,
    /// All ready values were deleted at once. The event names no value.
    ReadyCleared,
    /// An event that this release does not know.
    Unknown,
}

/// As the scripts store them.
const WORDS: [(EventKind, &str); 15] = [
    (EventKind::Ready, "ready"),
    (EventKind::Taken, "taken"),
    (EventKind::Started, "started"),
    (EventKind::Done, "done"),
    (EventKind::Failed, "failed"),
    (EventKind::Buried, "buried"),
    (EventKind::Returned, "returned"),
    (EventKind::Cancelled, "cancelled"),
    (EventKind::Rescheduled, "rescheduled"),
    (EventKind::Replaced, "replaced"),
    (EventKind::Purged, "purged"),
    (EventKind::MovedOut, "moved out"),
    (EventKind::MovedIn, "moved in"),
    (EventKind::PendingCleared, "pending cleared"),
    (EventKind::ReadyCleared, "ready cleared"),
];

impl EventKind {
    /// Whether events of this kind are about a whole list, and so name no value.
    pub fn is_clearing(self) -> bool {
        matches!(self, Self::PendingCleared | Self::ReadyCleared)
    }
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(WORDS.iter().find(|(kind, _)| kind == self).map_or("unknown", |(_, word)| word))
    }
}

/// The epoch ms in the id of a stream's entry.
pub(super) fn time_of(id: &str) -> Option<i64> {
    id.split('-').next()?.parse().ok().map(|millis: i64| millis.min(clock::MAX_DEADLINE))
}

impl Event {
    /// `fields` are names and values in turn, as `add_event` in `lua/history.lua` writes them.
    pub(super) fn parse(id: &str, mut fields: Vec<Vec<u8>>) -> Self {
        let mut take = |name: &str| {
            let pair = fields.chunks_exact_mut(2).find(|pair| pair[0] == name.as_bytes())?;
            Some(std::mem::take(&mut pair[1]))
        };
        let (about, start) = (take("event").unwrap_or_default(), take("start"));
        let mut parts = about.splitn(5, |byte| *byte == b'\t').map(text_if_any);
        let [word, attempt, deadline, host, error] = [(); 5].map(|()| parts.next().flatten());
        let kind = WORDS.iter().find(|(_, known)| word.as_deref() == Some(known));
        let deadline = deadline.and_then(|score| score.parse::<f64>().ok());
        Self {
            kind: kind.map_or(EventKind::Unknown, |(kind, _)| *kind),
            time: clock::time(time_of(id).unwrap_or(0)),
            host,
            id: take("job").filter(|id| !id.is_empty()).map(JobId),
            attempt: attempt.and_then(|it| it.parse().ok()).filter(|attempt| *attempt > 0),
            error,
            deadline: deadline
                .map(|it| clock::time((it.ceil() as i64).clamp(0, clock::MAX_DEADLINE))),
            is_cut: start.is_some(),
            payload: start.or_else(|| take("value")).unwrap_or_default(),
            entry_id: take("entry").unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::store::JobRecord;
    use crate::store::history::limit::{Gap, HistoryLimit};

    proptest! {
        #![proptest_config(test_support::seeded())]

        #[test]
        fn an_event_keeps_its_error_whatever_that_has(error in "(?s).{1,9}", noise in "[-0-9e.inf]{0,20}") {
            let about = format!("failed\t{noise}\t{noise}\thost\t{error}");
            let event = Event::parse(&noise, vec!["event".into(), about.into(), "value".into()]);
            prop_assert_eq!((event.kind, event.error), (EventKind::Failed, Some(error)));
            HistoryLimit::parse(format!("ms {noise}").as_bytes());
            Gap::parse(format!("full {noise}").as_bytes());
        }

        #[test]
        fn a_record_keeps_its_error_and_host_apart(error in "(?s).{1,9}", host in "[@a-fÿ:]{0,9}", payload: Vec<u8>) {
            let packed = JobRecord::pack_unheld(2, &error, &host, &payload);
            let record = JobRecord::unpack(&packed);
            prop_assert_eq!(record.details.last_error, Some(error));
            prop_assert_eq!(record.details.host.unwrap_or_default(), host);
            prop_assert_eq!(record.payload, payload);
        }
    }
}
