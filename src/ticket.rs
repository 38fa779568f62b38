//! The name of one pending entry.

use std::fmt;
use std::str::FromStr;
use std::time::SystemTime;

use crate::{Error, clock};

/// The name of one pending value, with which you can [cancel](crate::DelayedQueue::cancel) or
/// [reschedule](crate::DelayedQueue::reschedule) that value without a search. Every offer returns a
/// ticket. Java has no counterpart.
///
/// A ticket has a text form that you can store, and that every later release reads. Serde uses that
/// text too. Parsing any other text fails with [`InvalidInput`](crate::ErrorKind::InvalidInput).
///
/// # Examples
/// ```
/// use redisson_queue::Ticket;
///
/// let ticket: Ticket = "t1.1798761600000.07000000000000a1".parse()?;
/// assert_eq!(ticket.to_string().parse::<Ticket>()?, ticket);
/// # Ok::<(), redisson_queue::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ticket {
    deadline: i64,
    id: [u8; 9],
    id_len: u8,
}

impl Ticket {
    /// Returns the time at which the value is due, to the millisecond. The deadline is part of the
    /// ticket, so this does not ask Redis, and does not follow a later reschedule.
    ///
    /// # Examples
    /// ```
    /// use std::time::{Duration, UNIX_EPOCH};
    ///
    /// let ticket: redisson_queue::Ticket = "t1.1798761600000.07000000000000a1".parse()?;
    /// assert_eq!(ticket.deadline(), UNIX_EPOCH + Duration::from_millis(1_798_761_600_000));
    /// # Ok::<(), redisson_queue::Error>(())
    /// ```
    pub fn deadline(&self) -> SystemTime {
        clock::time(self.deadline)
    }

    /// `id` is the bytes of an entry before its length field: 8 or 9, depending on the entry's layout.
    pub(crate) fn new(deadline: i64, id: &[u8]) -> Self {
        let mut ticket = Self { deadline, id: [0; 9], id_len: 0 };
        for (slot, byte) in ticket.id.iter_mut().zip(id) {
            *slot = *byte;
            ticket.id_len += 1;
        }
        ticket
    }

    pub(crate) fn score(&self) -> i64 {
        self.deadline
    }

    pub(crate) fn id(&self) -> &[u8] {
        &self.id[..self.id_len.into()]
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "t1.{}.{}", self.deadline, hex::encode(self.id()))
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ticket({self})")
    }
}

impl FromStr for Ticket {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let (version, rest) = text.trim().split_once('.')?;
            let (deadline, id) = rest.split_once('.')?;
            let id = hex::decode(id).ok().filter(|id| matches!(id.len(), 8 | 9))?;
            version.eq_ignore_ascii_case("t1").then_some(Self::new(deadline.parse().ok()?, &id))
        };
        parse().ok_or_else(|| {
            Error::invalid("not a ticket: one looks like t1.1798761600000.07000000000000a1")
        })
    }
}

impl serde::Serialize for Ticket {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Ticket {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
