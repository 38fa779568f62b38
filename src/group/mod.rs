//! Several queues that one worker serves. `members` keeps up with a pattern, and `priority` says which
//! queues go first.

mod members;
mod priority;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use tokio::sync::watch;

pub(crate) use self::members::Members;
use self::members::{Opener, PatternSearch};
use self::priority::Names;
pub(crate) use self::priority::{Priority, Standing};
use crate::connection::Connection;
use crate::queue::BlockingQueue;
use crate::store::{Catalog, NamePattern};
use crate::{Error, Result};

const MAX_QUEUES: usize = 10_000;

/// Queues that one [`worker`](Self::worker) or [`receiver`](Self::receiver) serves together: a list, from
/// [`new`](Self::new), or all that match a pattern, from
/// [`Client::queues_matching`](crate::Client::queues_matching). Clones are cheap.
///
/// The queues that have values take turns, so a backlog in one keeps no other waiting. Use
/// [`weights`](Self::weights) or [`strict_order`](Self::strict_order) to favour some. A group has
/// up to 10,000 queues, and needs no socket for each.
///
/// # Patterns
/// A pattern is matched against whole names, without the client's prefix. `*` is any text, `?` any
/// one character, `[a-z]` one of a set and `[!a-z]` one outside it. All else stands for itself, braces
/// too. Write `[*]` for a star.
///
/// **Every list that matches counts as a queue**, since nothing tells a ready list from any other.
/// Keys of other types are left alone. A queue that Redis refuses, or whose values do not decode, stops
/// no other, and shows in the client's [health](crate::Client::health).
///
/// # Examples
/// ```
/// # test_support::example(async |client| {
/// use redisson_queue::codec::LongCodec;
///
/// client.blocking_queue("orders:acme", LongCodec)?.put(&7).await?;
///
/// let tenants = client.queues_matching::<i64>("orders:*", LongCodec)?;
/// let delivery = tenants.receiver().receive().await?;
/// assert_eq!((delivery.queue(), *delivery.value()), ("orders:acme", 7));
/// # Ok(()) });
/// ```
pub struct QueueGroup<T> {
    pub(crate) connection: Arc<Connection>,
    pub(crate) members: watch::Receiver<Members<T>>,
    /// `None` for a list, whose members never change.
    pub(crate) pattern: Option<NamePattern>,
    pub(crate) priority: Arc<Priority>,
}

impl<T: 'static> QueueGroup<T> {
    /// Makes a group of these queues. Each keeps its own codec. This sends nothing to Redis.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) unless there are 1 to 10,000 queues, all
    /// with different names and from one client.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::{QueueGroup, codec::StringCodec};
    ///
    /// let mail = client.blocking_queue::<String>("mail", StringCodec)?;
    /// let texts = client.blocking_queue("texts", StringCodec)?;
    /// assert_eq!(QueueGroup::new([mail, texts])?.names(), ["mail", "texts"]);
    /// # Ok(()) });
    /// ```
    pub fn new(queues: impl IntoIterator<Item = BlockingQueue<T>>) -> Result<Self> {
        let queues: Vec<_> = queues.into_iter().take(MAX_QUEUES + 1).collect();
        let Some(first) = queues.first().filter(|_| queues.len() <= MAX_QUEUES) else {
            return Err(Error::invalid(format_args!("a group needs 1 to {MAX_QUEUES} queues")));
        };
        let mut names = HashSet::new();
        for queue in &queues {
            let name = queue.name();
            if !names.insert(name) {
                return Err(Error::invalid(format_args!("the queue {name:?} is given twice")));
            } else if !queue.store().is_of_same_client(first.store()) {
                return Err(Error::invalid(format_args!(
                    "the queue {name:?} is of another client"
                )));
            }
        }
        Ok(Self::of(Arc::clone(first.store().connection()), queues))
    }

    /// A group of one.
    pub(crate) fn lone(queue: &BlockingQueue<T>) -> Self {
        Self::of(Arc::clone(queue.store().connection()), vec![queue.clone()])
    }

    fn of(connection: Arc<Connection>, queues: Vec<BlockingQueue<T>>) -> Self {
        let (_, members) = watch::channel(Members { queues, search: Some(Ok(())) });
        Self { connection, members, pattern: None, priority: Arc::default() }
    }

    /// Starts the search for the queues that match.
    pub(crate) fn matching(catalog: &Arc<Catalog>, pattern: &str, open: Opener<T>) -> Result<Self> {
        let (catalog, pattern) = (Arc::clone(catalog), catalog.pattern(pattern)?);
        let connection = Arc::clone(&catalog.connection);
        let (found, members) = watch::channel(Members { queues: Vec::new(), search: None });
        let search = PatternSearch { catalog, pattern: pattern.clone(), open, members: found };
        connection.lifecycle.spawn_until_closing(search.run());
        Ok(Self { connection, members, pattern: Some(pattern), priority: Arc::default() })
    }

    /// Gives some queues a larger share. While several have values, each gets to start jobs in
    /// proportion to its weight, and none is starved. A queue that is not named has the weight 1.
    ///
    /// Each entry is a name or a [pattern](Self#patterns). A queue's own name counts first, and
    /// then the first pattern that matches it.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if a weight is zero, a pattern is not valid,
    /// or an entry cannot be a queue of this group.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let tenants = client.queues_matching::<i64>("orders:*", redisson_queue::codec::LongCodec)?;
    /// let worker = tenants.weights([("orders:acme", 10), ("orders:gold-*", 3)])?.worker();
    /// # Ok(()) });
    /// ```
    pub fn weights(
        mut self,
        weights: impl IntoIterator<Item = (impl AsRef<str>, u32)>,
    ) -> Result<Self> {
        let entry = |(names, weight): (_, u32)| {
            let names: &str = AsRef::as_ref(&names);
            if weight == 0 {
                return Err(Error::invalid(format_args!(
                    "the weight of {names:?} must be above zero"
                )));
            }
            Ok((self.parse_names(names)?, weight))
        };
        let weights = weights.into_iter().map(entry).collect::<Result<_>>()?;
        Arc::make_mut(&mut self.priority).weights = weights;
        Ok(self)
    }

    /// Serves the queues in this order: one gets a free slot only while all before it have nothing
    /// that may start. So a queue that is always busy starves those after it. Running jobs are not
    /// interrupted.
    ///
    /// Entries are as for [`weights`](Self::weights). The queues that one pattern matches take
    /// turns, and so do those that are not named, which come last.
    ///
    /// # Errors
    /// As for [`weights`](Self::weights).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let mail = client.queues_matching::<String>("mail:*", redisson_queue::codec::StringCodec)?;
    /// let worker = mail.strict_order(["mail:password-resets", "mail:receipts"])?.worker();
    /// # Ok(()) });
    /// ```
    pub fn strict_order(
        mut self,
        first_to_last: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let order = first_to_last.into_iter().map(|names| self.parse_names(names.as_ref()));
        let order = order.collect::<Result<_>>()?;
        Arc::make_mut(&mut self.priority).order = order;
        Ok(self)
    }

    /// Returns the names of the queues that the group has now. For a pattern, there are none until
    /// the first search has ended. This sends nothing to Redis. See [`new`](Self::new) for an example.
    pub fn names(&self) -> Vec<String> {
        self.members.borrow().queues.iter().map(|queue| queue.name().to_owned()).collect()
    }

    /// Refuses what can be no queue of this group, since a mistyped name would silently do nothing.
    fn parse_names(&self, text: &str) -> Result<Names> {
        let queues = &self.members.borrow().queues;
        let is_listed = self.pattern.is_none() && queues.iter().any(|it| it.name() == text);
        let names = Names::parse(text, is_listed)?;
        let can_match = match &self.pattern {
            Some(pattern) => names.is_pattern() || pattern.matches(text),
            None => queues.iter().any(|queue| names.include(queue.name())),
        };
        if can_match { Ok(names) } else { Err(names.not_in_group()) }
    }
}

impl<T> Clone for QueueGroup<T> {
    fn clone(&self) -> Self {
        Self {
            connection: Arc::clone(&self.connection),
            members: self.members.clone(),
            pattern: self.pattern.clone(),
            priority: Arc::clone(&self.priority),
        }
    }
}

impl<T> fmt::Debug for QueueGroup<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.pattern {
            Some(pattern) => f.debug_tuple("QueueGroup").field(&pattern.as_str()).finish(),
            None => f.debug_tuple("QueueGroup").field(&self.members.borrow().queues).finish(),
        }
    }
}
