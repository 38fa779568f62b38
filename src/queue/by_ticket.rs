//! Cancels, moves and looks up a pending value by its ticket.

use std::time::{Duration, SystemTime};

use super::delayed::DelayedQueue;
use crate::store::Locator;
use crate::{Result, Ticket, clock};

impl<T: 'static> DelayedQueue<T> {
    /// Cancels an offer. False means that it was no longer pending.
    pub async fn cancel(&self, ticket: &Ticket) -> Result<bool> {
        self.store().pending.cancel(ticket.into()).await
    }

    /// Makes a pending value ready at once. False means that it was no longer pending.
    pub async fn deliver_now(&self, ticket: &Ticket) -> Result<bool> {
        self.store().pending.deliver_now(ticket.into()).await
    }

    /// Makes a pending value due `delay` from now, and gives the ticket that replaces the old one.
    /// `None` means that it was no longer pending.
    pub async fn reschedule(&self, ticket: &Ticket, delay: Duration) -> Result<Option<Ticket>> {
        let moved = Ticket::new(clock::deadline_after(delay)?, ticket.id());
        self.move_deadline(ticket.into(), moved).await
    }

    /// Like [`reschedule`](Self::reschedule), with a deadline.
    pub async fn reschedule_at(
        &self,
        ticket: &Ticket,
        deadline: SystemTime,
    ) -> Result<Option<Ticket>> {
        let moved = Ticket::new(clock::deadline_at(deadline)?, ticket.id());
        self.move_deadline(ticket.into(), moved).await
    }

    /// How long a value still has to wait, or `None` if it is no longer pending.
    pub async fn time_left(&self, ticket: &Ticket) -> Result<Option<Duration>> {
        Ok(self
            .store()
            .pending
            .look_up(ticket.into())
            .await?
            .map(|row| clock::until(row.deadline())))
    }

    /// `moved` is the ticket that the entry has afterwards.
    pub(super) async fn move_deadline(
        &self,
        locator: Locator,
        moved: Ticket,
    ) -> Result<Option<Ticket>> {
        let outcome = self.store().pending.reschedule(locator, moved.score()).await;
        self.tasks().transfer.expect_deadline(moved.score());
        match outcome {
            Ok(was_pending) => Ok(was_pending.then_some(moved)),
            Err(error) => Err(error.if_applied(moved)),
        }
    }
}
