//! Moves a live queue to another Redis or name.

use std::fmt;

use super::settings::QueueSettings;
use crate::inspect::inspector::Inspector;
use crate::store::{BATCH_PARCELS, Destination, IfPending, LeaseScope, Packing, Store};
use crate::{Error, ErrorKind, Result};

/// A move of one queue that is under way, made by [`Inspector::move_to`].
///
/// Each step takes a batch of values out of the source and into its *outbox*, where no consumer
/// sees them, stores the batch in the target, and empties the outbox. The target remembers each
/// batch for 30 days. So a move that is killed at any moment loses nothing and doubles nothing,
/// once another move to the same target has taken a step.
#[must_use = "a move does nothing unless its steps are taken"]
pub struct Move {
    source: Store,
    target: Store,
    destination: Destination,
    packing: Packing,
    min_replicas: Option<usize>,
    redirects: bool,
}

/// What one step of a [`Move`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MoveStep {
    /// How many values have reached the target.
    pub moved: usize,
    /// Whether the source was left with no value but those that living consumers hold.
    pub is_drained: bool,
}

impl Inspector {
    /// Starts to move all values of `queue` to `target_queue` of `target`, which may be on the same
    /// Redis or another. Producers and consumers can go on meanwhile: take steps until the source
    /// is drained or, to follow its producers, for ever.
    ///
    /// Values keep their bytes, deadlines, tickets, keys and attempts. A value that a worker holds
    /// stays until it fails or its lease ends. A keyed value replaces one that the target has under
    /// its key, as the later offer. A target with no values gets those of the source's settings
    /// that it lacks.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if a name is not
    ///   [valid](Inspector#queue-names), or if source and target are the same queue.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give), from either side.
    ///
    /// # Cancel safety
    /// This method moves no value. If the future is dropped, the target may have only some settings.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// let ticket = orders.delayed().offer(&7, std::time::Duration::from_secs(60)).await?;
    ///
    /// let inspector = client.inspector();
    /// let mut mover = inspector.move_to("orders", &inspector, "unpaid").await?;
    /// while !mover.step().await?.is_drained {}
    ///
    /// let unpaid = client.blocking_queue("unpaid", redisson_queue::codec::LongCodec)?;
    /// assert!(unpaid.delayed().cancel(&ticket).await?);
    /// # Ok(()) }
    /// ```
    pub async fn move_to(&self, queue: &str, target: &Self, target_queue: &str) -> Result<Move> {
        let source = self.catalog.open(queue)?;
        let settings = QueueSettings::read(&source).await?;
        let receiver = target.catalog.open(target_queue)?;
        if let Some(fault) = receiver.wrong_types().await?.first() {
            return Err(Error::new(ErrorKind::WrongType, format_args!("in the target, {fault}")));
        }
        // Before the identity is given, which marks this as done.
        if receiver.freight.identity().await?.is_none() {
            settings.give_to(&target.catalog, target_queue).await?;
        }
        let destination = receiver.freight.as_destination().await?;
        if source.freight.identity().await?.as_ref() == Some(&destination.identity) {
            return Err(Error::invalid("the source and the target are the same queue"));
        }
        Ok(Move {
            source,
            target: receiver,
            destination,
            packing: Packing::new(),
            min_replicas: None,
            redirects: false,
        })
    }

    /// Returns to `queue` the batch that an unfinished move has left in its outbox, and counts it.
    /// If that move's target has the batch too, its values arrive twice. Stop the move first.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if `queue` is not a
    ///   [valid name](Inspector#queue-names).
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give).
    ///
    /// # Cancel safety
    /// If the future is dropped, call this again, which adds no copy.
    ///
    /// # Examples
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let server = redisson_queue::testing::RedisServer::start()?;
    /// # let client = redisson_queue::Client::connect(server.url()).await?;
    /// assert_eq!(client.inspector().abandon_move("orders").await?, 0);
    /// # Ok(()) }
    /// ```
    pub async fn abandon_move(&self, queue: &str) -> Result<usize> {
        let store = self.catalog.open(queue)?;
        let batch =
            store.freight.pack(&mut Packing::new(), &Destination::default(), 0).await?.consignment;
        if !batch.parcels.is_empty() {
            store.freight.unpack(&batch, IfPending::Keep, None).await?;
            store.freight.clear_outbox(&batch).await?;
        }
        Ok(batch.parcels.len())
    }
}

impl Move {
    /// Keeps each batch in the source until this many replicas of the target have it. Default: one
    /// if the target has a replica online, and otherwise none.
    pub fn min_replicas(mut self, replicas: usize) -> Self {
        self.min_replicas = Some(replicas);
        self
    }

    /// Sets whether to take over a batch that an unfinished move has left for another target. If
    /// that target has the batch too, its values arrive twice. Default: false.
    pub fn redirect(mut self, redirect: bool) -> Self {
        self.redirects = redirect;
        self
    }

    /// Moves one batch, of up to 900 values. See [`Inspector::move_to`] for an example.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if the outbox holds a batch for another
    ///   target, unless this move may [`redirect`](Self::redirect) it.
    /// - [`NotReplicated`](crate::ErrorKind::NotReplicated) if too few replicas have the batch.
    /// - The [errors that any call can give](crate::Error#errors-that-any-call-can-give), from either side.
    ///
    /// The batch then waits in the outbox, and another step goes on with it.
    ///
    /// # Cancel safety
    /// If the future is dropped, a batch may wait in the outbox, as after an error.
    pub async fn step(&mut self) -> Result<MoveStep> {
        self.source.held.release(LeaseScope::Expired).await?;
        let packed =
            self.source.freight.pack(&mut self.packing, &self.destination, BATCH_PARCELS).await?;
        let moved = packed.consignment.parcels.len();
        if packed.destination.identity != self.destination.identity && !self.redirects {
            return Err(Error::invalid(format_args!(
                "an unfinished move holds {moved} values for {}: run that move again or, if its \
                 target is gone, redirect or abandon it",
                packed.destination.words
            )));
        }
        if moved > 0 {
            let waits = "a batch waits in the source's outbox until the move is run again";
            let stored = self
                .target
                .freight
                .unpack(&packed.consignment, IfPending::Replace, self.min_replicas)
                .await;
            stored.map_err(|error| error.after(waits))?;
            self.source
                .freight
                .clear_outbox(&packed.consignment)
                .await
                .map_err(|error| error.after(waits))?;
        }
        Ok(MoveStep { moved, is_drained: !packed.has_more })
    }
}

impl fmt::Debug for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Move")
            .field("source", &self.source.name())
            .field("target", &self.destination.words)
            .finish_non_exhaustive()
    }
}
