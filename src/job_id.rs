//! The name of a value that a worker has claimed.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// Identifies a dead letter or a value in flight. A handler gets it as
/// [`Job::id`](crate::worker::Job::id), and a listing as [`Item::id`](crate::inspect::Item::id).
///
/// A value gets its id when a worker first claims it, and keeps that id through all its retries and
/// as a dead letter. A value that goes back to the ready list gets a new id with its next claim.
///
/// The text form is hexadecimal. Parsing any other text fails with
/// [`InvalidInput`](crate::ErrorKind::InvalidInput).
///
/// # Examples
/// ```
/// use redisson_queue::inspect::JobId;
///
/// assert_eq!("01a2ff".parse::<JobId>()?.to_string(), "01a2ff");
/// assert!("order-7".parse::<JobId>().is_err());
/// # Ok::<(), redisson_queue::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct JobId(pub(crate) Vec<u8>);

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(&self.0))
    }
}

impl FromStr for JobId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let id = hex::decode(text.trim()).ok().filter(|id| !id.is_empty());
        id.map(Self)
            .ok_or_else(|| Error::invalid("not a job id: one is a run of hexadecimal digits"))
    }
}
