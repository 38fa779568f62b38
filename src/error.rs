//! The one error type.

use std::fmt;
use std::sync::Arc;

use crate::Ticket;
use crate::codec::{self, CodecError};

/// The result of this crate's calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The error of a call: [what went wrong](Self::kind), and
/// [whether Redis may have been changed](Self::may_have_applied) all the same.
///
/// Neither its text nor its `Debug` form ever shows a password.
///
/// # Errors that any call can give
/// Any call that goes to Redis can fail with one of these kinds. Each method's own documentation
/// names the kinds that it adds.
///
/// - [`Unavailable`](ErrorKind::Unavailable): Redis stayed away for the
///   [retry timeout](crate::ClientBuilder::retry_timeout). A call that is not safe to send twice,
///   such as a reschedule, fails as soon as its reply is lost.
/// - [`Denied`](ErrorKind::Denied): Redis refused the login, or an ACL forbids a command or a key.
/// - [`WrongType`](ErrorKind::WrongType): one of the queue's keys holds another Redis type.
/// - [`OutOfMemory`](ErrorKind::OutOfMemory): the call adds data, and Redis is at `maxmemory`.
/// - [`Server`](ErrorKind::Server): Redis refused the call for another reason, or gave a reply that
///   makes no sense.
/// - [`Closed`](ErrorKind::Closed): the client was closed. Only
///   [`restore`](crate::BlockingQueue::restore) and the calls of a
///   [`Delivery`](crate::worker::Delivery) are still sent then.
///
/// After a call that changes something has failed, check
/// [`may_have_applied`](Self::may_have_applied) before you repeat the call.
///
/// # Examples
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
    /// The cause may go away by itself, although the kind is not `Unavailable`.
    may_pass: bool,
    bytes: Option<Vec<u8>>,
    tickets: Vec<Ticket>,
    stored: usize,
    in_doubt: usize,
}

/// The causes of an [`Error`] that a program may want to tell apart.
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
    /// The codec could not encode a value, or the value
    /// [does not fit its queue](crate::ClientBuilder::guard_writes).
    Encode,
    /// The codec could not decode a value. [`Error::bytes`] has the value's bytes.
    Decode,
    /// A worker's or receiver's lease on a value is over: the value has passed to someone else.
    /// Or the lease on a lock is over.
    LeaseLost,
    /// A write reached the master, but fewer than
    /// [`min_replicas`](crate::ClientBuilder::min_replicas) replicas confirmed it.
    NotReplicated,
    /// The client was closed.
    Closed,
}

impl Error {
    /// Returns the cause of the error, for a program to match on.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::{ErrorKind, codec::LongCodec};
    ///
    /// let error = client.blocking_queue("", LongCodec).unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::InvalidInput);
    /// # Ok(()) });
    /// ```
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Returns false if the call certainly changed nothing in Redis, so that it is safe to repeat.
    ///
    /// Returns true if all or part of the call may have taken effect, as when its reply was lost. It
    /// also returns true if the call certainly changed something before it failed, as when a take has
    /// made a dead letter of a value that does not decode.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// client.close().await;
    /// assert!(!queue.put(&7).await.unwrap_err().may_have_applied());
    /// # Ok(()) });
    /// ```
    pub fn may_have_applied(&self) -> bool {
        self.0.may_have_applied
    }

    /// Returns the encoded value that did not decode, if the kind is [`Decode`](ErrorKind::Decode).
    /// These bytes are the value's content, so keep them out of logs.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::codec::{LongCodec, StringCodec};
    ///
    /// client.blocking_queue("numbers", StringCodec)?.put(&"seven".into()).await?;
    /// let error = client.blocking_queue("numbers", LongCodec)?.take().await.unwrap_err();
    /// assert_eq!(error.bytes(), Some(&b"seven"[..]));
    /// # Ok(()) });
    /// ```
    pub fn bytes(&self) -> Option<&[u8]> {
        self.0.bytes.as_deref()
    }

    /// After a failed offer, returns a ticket for each value that was or may have been stored, in
    /// the order of the values. Cancel those tickets before you offer the values again.
    ///
    /// After a failed reschedule that may have taken effect, returns the value's new ticket. For
    /// any other error the slice is empty.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?; let url = server.url();
    /// use std::time::Duration;
    /// use redisson_queue::{Client, codec::LongCodec};
    ///
    /// // The server has no replica, so it stores the offer, and yet the call fails.
    /// let builder = Client::builder().url(&url).min_replicas(1).retry_timeout(Duration::ZERO);
    /// let delayed = builder.connect().await?.blocking_queue("orders", LongCodec)?.delayed();
    /// let error = delayed.offer(&7, Duration::from_secs(60)).await.unwrap_err();
    /// assert!(delayed.cancel(&error.tickets()[0]).await?);
    /// # Ok(()) }
    /// ```
    pub fn tickets(&self) -> &[Ticket] {
        &self.0.tickets
    }

    /// After a failed [`put_many`](crate::BlockingQueue::put_many) or
    /// [`offer_many`](crate::DelayedQueue::offer_many), returns how many values, counted from the
    /// first, were certainly stored. [`in_doubt`](Self::in_doubt) tells of those that follow.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let queue = client.blocking_queue("numbers", redisson_queue::codec::LongCodec)?;
    /// client.close().await;
    /// let values = [1, 2, 3];
    /// let error = queue.put_many(values).await.unwrap_err();
    /// let not_stored = &values[error.stored() + error.in_doubt()..];
    /// assert_eq!(not_stored, [1, 2, 3]);
    /// # Ok(()) });
    /// ```
    pub fn stored(&self) -> usize {
        self.0.stored
    }

    /// After a failed [`put_many`](crate::BlockingQueue::put_many) or
    /// [`offer_many`](crate::DelayedQueue::offer_many), returns how many values after the
    /// [`stored`](Self::stored) ones may or may not have been stored. The rest certainly were not.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?; let url = server.url();
    /// use std::time::Duration;
    /// use redisson_queue::{Client, codec::LongCodec};
    ///
    /// // The server has no replica that could confirm the write.
    /// let builder = Client::builder().url(&url).min_replicas(1).retry_timeout(Duration::ZERO);
    /// let queue = builder.connect().await?.blocking_queue("numbers", LongCodec)?;
    /// let error = queue.put_many([1, 2, 3]).await.unwrap_err();
    /// assert_eq!((error.stored(), error.in_doubt()), (0, 3));
    /// # Ok(()) }
    /// ```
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

    /// For a call that `Client::close_timeout` gave up.
    pub(crate) fn out_of_time() -> Self {
        Self::new(ErrorKind::Closed, "the client was closed before Redis answered")
    }

    pub(crate) fn encode(cause: &CodecError) -> Self {
        Self::new(ErrorKind::Encode, format_args!("cannot encode the value: {cause}"))
    }

    /// For a write whose format differs from the queue's.
    pub(crate) fn misfit(queue: &str, cause: impl fmt::Display) -> Self {
        Self::new(
            ErrorKind::Encode,
            format_args!("the value does not fit the queue {queue:?}: {cause}"),
        )
    }

    pub(crate) fn decode(cause: &CodecError, bytes: Vec<u8>) -> Self {
        let cause = match codec::detect(&bytes) {
            Some(detected) => detected.explain(cause.clone()),
            None => cause.clone(),
        };
        let message = format!("cannot decode a value of {} bytes: {cause}", bytes.len());
        Self::new(ErrorKind::Decode, message).edit(|details| details.bytes = Some(bytes))
    }

    /// Marks that the call may have taken effect.
    pub(crate) fn uncertain(self) -> Self {
        self.edit(|details| details.may_have_applied = true)
    }

    /// Marks that the call has changed nothing: what failed was a read that comes before the change.
    pub(crate) fn harmless(self) -> Self {
        self.edit(|details| details.may_have_applied = false)
    }

    /// Marks that the call had certainly made `change` before it failed.
    pub(crate) fn after(self, change: &'static str) -> Self {
        self.uncertain().edit(|details| details.applied = Some(change))
    }

    /// Marks that the cause may go away by itself, as a refused login does when the password is rotated.
    pub(crate) fn passing(self) -> Self {
        self.edit(|details| details.may_pass = true)
    }

    /// Whether a call that waits through outages should also wait through this error.
    pub(crate) fn is_outage(&self) -> bool {
        self.0.kind == ErrorKind::Unavailable || self.0.may_pass
    }

    /// Marks that the login worked, and that an ACL forbids this one call.
    pub(crate) fn by_acl(self) -> Self {
        self.edit(|details| details.is_by_acl = true)
    }

    /// Whether the server is there and has let us in, and an ACL or a proxy forbids just this command.
    pub(crate) fn is_forbidden(&self) -> bool {
        self.0.is_by_acl || self.0.kind == ErrorKind::Server
    }

    /// For a call of many steps, whose earlier steps have changed `count` values.
    pub(crate) fn after_changing(self, count: usize) -> Self {
        if count > 0 { self.uncertain() } else { self }
    }

    /// Copies this error for a later call, which was never sent because of this failure.
    pub(crate) fn unsent(&self) -> Self {
        let kind = match self.0.kind {
            ErrorKind::NotReplicated => ErrorKind::Unavailable,
            kind => kind,
        };
        Self::new(kind, format_args!("not sent, as earlier calls fail: {}", self.0.message))
    }

    /// Appends `more` to the message.
    pub(crate) fn explained(self, more: impl fmt::Display) -> Self {
        self.edit(|details| details.message = format!("{}; {more}", details.message))
    }

    pub(crate) fn with_tickets(self, tickets: Vec<Ticket>) -> Self {
        self.edit(|details| details.tickets = tickets)
    }

    /// Attaches the ticket of a single write, unless the write certainly failed.
    pub(crate) fn if_applied(self, ticket: Ticket) -> Self {
        if self.may_have_applied() { self.with_tickets(vec![ticket]) } else { self }
    }

    /// Records how far a call got: it wrote `stored` values, and then a batch of `failed` values gave
    /// this error.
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
