//! The one error type.

use std::fmt;
use std::sync::Arc;

use crate::Ticket;
use crate::codec::{self, CodecError};

/// The result of this crate's calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and whether Redis may have been changed all the same.
///
/// Neither its text nor its `Debug` form ever shows a password.
///
/// ```
/// # #[tokio::main] async fn main() {
/// use redisson_queue::{Client, ErrorKind};
///
/// let error = Client::connect("http://localhost").await.unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::InvalidInput);
/// assert!(!error.may_have_applied());
/// # }
/// ```
#[derive(Clone)]
pub struct Error(Arc<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    may_have_applied: bool,
    /// What the call is known to have done, in spite of the error.
    applied: Option<&'static str>,
    /// The login worked, and an ACL forbids this call.
    is_by_acl: bool,
    /// It may pass by itself, although its kind is not `Unavailable`.
    may_pass: bool,
    bytes: Option<Vec<u8>>,
    tickets: Vec<Ticket>,
    stored: usize,
    in_doubt: usize,
}

/// The causes that a program may want to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument, URL or setting is wrong, or past a limit.
    InvalidInput,
    /// Redis could not be reached, or did not answer in time.
    Unavailable,
    /// The user name or password is wrong or missing, or an ACL forbids the call.
    Denied,
    /// One of the queue's keys holds another Redis type.
    WrongType,
    /// Redis is at `maxmemory`.
    OutOfMemory,
    /// Redis refused the call for another reason, or gave a reply that makes no sense.
    Server,
    /// The codec could not encode a value.
    Encode,
    /// The codec could not decode a value. [`Error::bytes`] has it.
    Decode,
    /// The lease on a delivery has passed to someone else.
    LeaseLost,
    /// A write reached the master, but too few replicas confirmed it.
    NotReplicated,
    /// The client was closed.
    Closed,
}

impl Error {
    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// False if the call certainly changed nothing, so that it is safe to repeat. True if all or
    /// part of it may have taken effect, or has: a take that fails to decode has removed its value.
    pub fn may_have_applied(&self) -> bool {
        self.0.may_have_applied
    }

    /// The payload that did not decode. After a take, this is its only copy.
    pub fn bytes(&self) -> Option<&[u8]> {
        self.0.bytes.as_deref()
    }

    /// After a failed offer, a ticket for each value that was or may have been stored, in order.
    pub fn tickets(&self) -> &[Ticket] {
        &self.0.tickets
    }

    /// After a failed write of many values, how many of the first were certainly stored.
    pub fn stored(&self) -> usize {
        self.0.stored
    }

    /// After a failed write of many values, how many after the [`stored`](Self::stored) ones may or
    /// may not have been. The rest were not.
    pub fn in_doubt(&self) -> usize {
        self.0.in_doubt
    }

    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Arc::new(Details {
            kind,
            message: message.to_string(),
            may_have_applied: false,
            applied: None,
            is_by_acl: false,
            may_pass: false,
            bytes: None,
            tickets: Vec::new(),
            stored: 0,
            in_doubt: 0,
        }))
    }

    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn closed() -> Self {
        Self::new(ErrorKind::Closed, "the client is closed")
    }

    pub(crate) fn out_of_time() -> Self {
        Self::new(ErrorKind::Closed, "the client was closed before Redis answered")
    }

    pub(crate) fn encode(cause: &CodecError) -> Self {
        Self::new(ErrorKind::Encode, format_args!("cannot encode the value: {cause}"))
    }

    pub(crate) fn decode(cause: &CodecError, bytes: Vec<u8>) -> Self {
        let cause = match codec::detect(&bytes) {
            Some(detected) => detected.explain(cause.clone()),
            None => cause.clone(),
        };
        let message = format!("cannot decode a value of {} bytes: {cause}", bytes.len());
        Self::new(ErrorKind::Decode, message).edit(|details| details.bytes = Some(bytes))
    }

    pub(crate) fn uncertain(self) -> Self {
        self.edit(|details| details.may_have_applied = true)
    }

    /// For an error that came after the call had certainly changed something.
    pub(crate) fn after(self, change: &'static str) -> Self {
        self.uncertain().edit(|details| details.applied = Some(change))
    }

    pub(crate) fn passing(self) -> Self {
        self.edit(|details| details.may_pass = true)
    }

    /// Whether a call that waits through outages should wait through this.
    pub(crate) fn is_outage(&self) -> bool {
        self.0.kind == ErrorKind::Unavailable || self.0.may_pass
    }

    pub(crate) fn by_acl(self) -> Self {
        self.edit(|details| details.is_by_acl = true)
    }

    /// Whether the server is there and has let us in, and an ACL or a proxy forbids just this command.
    pub(crate) fn is_forbidden(&self) -> bool {
        self.0.is_by_acl || self.0.kind == ErrorKind::Server
    }

    /// For a call of many steps, of which earlier ones may have changed something.
    pub(crate) fn after_changing(self, count: usize) -> Self {
        if count > 0 { self.uncertain() } else { self }
    }

    /// The same cause, for a call that was never sent.
    pub(crate) fn unsent(&self) -> Self {
        let kind = match self.0.kind {
            ErrorKind::NotReplicated => ErrorKind::Unavailable,
            kind => kind,
        };
        Self::new(kind, format_args!("not sent, as earlier calls fail: {}", self.0.message))
    }

    pub(crate) fn explained(self, more: impl fmt::Display) -> Self {
        self.edit(|details| details.message = format!("{}; {more}", details.message))
    }

    pub(crate) fn with_tickets(self, tickets: Vec<Ticket>) -> Self {
        self.edit(|details| details.tickets = tickets)
    }

    /// Attaches the ticket of a single write, unless that certainly failed.
    pub(crate) fn if_applied(self, ticket: Ticket) -> Self {
        if self.may_have_applied() { self.with_tickets(vec![ticket]) } else { self }
    }

    /// This is the error of a batch of `failed` values, which followed `stored` others.
    pub(crate) fn after_storing(self, stored: usize, failed: usize) -> Self {
        let in_doubt = if self.may_have_applied() { failed } else { 0 };
        self.edit(|details| (details.stored, details.in_doubt) = (stored, in_doubt))
            .after_changing(stored)
    }

    fn edit(mut self, change: impl FnOnce(&mut Details)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        if let Some(change) = self.0.applied {
            return write!(f, " ({change})");
        }
        match (self.0.stored, self.0.in_doubt) {
            (0, _) if self.0.may_have_applied => {
                f.write_str(" (outcome unknown: the call may have taken effect)")
            }
            (0, _) => Ok(()),
            (stored, 0) => write!(f, " (the first {stored} values were stored)"),
            (stored, more) => write!(
                f,
                " (the first {stored} values were stored; outcome unknown for {more} more)"
            ),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error")
            .field("kind", &self.0.kind)
            .field("message", &self.0.message)
            .field("may_have_applied", &self.0.may_have_applied)
            .finish_non_exhaustive()
    }
}

impl std::error::Error for Error {}
