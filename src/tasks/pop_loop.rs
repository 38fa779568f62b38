//! Pops for all the calls that wait at one end of a ready list, with no prefetch.
//!
//! It outlives its callers, so that a reply is always read.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::pop_state::{PopState, Runner};
use super::returner::Returner;
use super::waiters::Step;
use crate::Error;
use crate::connection::{Fault, Link, Pauses};
use crate::lifecycle::Trouble;
use crate::store::{End, Payloads, Popped, Store, batches};
use crate::telemetry::Counter;

/// The pause between two looks while blocking is not possible.
const POLL_INTERVAL: Duration = Duration::from_millis(200);
const PAUSE_AFTER_PUT_BACK: Duration = Duration::from_secs(1);

/// The owner of a pop loop.
pub(super) trait PopOwner: Send + Sync + 'static {
    fn store(&self) -> &Arc<Store>;
    fn end(&self) -> End;
    fn state(&self) -> &PopState;
    fn returner(&self) -> &Returner;
    /// Takes the values of a reply that came after the loop had given up on it, and perhaps ended.
    fn receive_late(self: &Arc<Self>, values: Payloads);
}

/// Runs until nobody waits. If its runtime drops it, it logs the values that die with it.
pub(super) struct PopLoop<O: PopOwner> {
    owner: Arc<O>,
    /// Values on their way back to the list. The one nearest its end comes first.
    putting_back: Payloads,
    /// Why it polls, and does not block.
    cannot_block: Option<Trouble>,
    outage: Option<Outage>,
    is_over: bool,
}

struct Outage {
    since: Instant,
    pauses: Pauses,
    _trouble: Trouble,
}

impl<O: PopOwner> PopLoop<O> {
    pub(super) fn new(owner: Arc<O>) -> Self {
        Self { owner, putting_back: Vec::new(), cannot_block: None, outage: None, is_over: false }
    }

    /// Its rarer branches are boxed: the whole future is copied for every take.
    pub(super) async fn run(mut self) {
        let mut seen_empty = false;
        loop {
            let started = Instant::now();
            let (step, last_id) = self.next_step(seen_empty, started);
            let outcome = match step {
                Step::Exit => {
                    self.is_over = true;
                    return;
                }
                Step::Pop(most) => Box::pin(self.pop_now(most)).await,
                Step::Block => match self.block().await {
                    Err(Fault::NotRun(error)) => Box::pin(self.poll_instead(error)).await,
                    outcome => outcome,
                },
                Step::PutBack(values) => {
                    self.putting_back = values;
                    Box::pin(self.put_back()).await;
                    continue;
                }
            };
            seen_empty = outcome.as_ref().is_ok_and(|popped| popped.emptied);
            match outcome {
                Ok(Popped { values, emptied }) => {
                    self.outage = None;
                    let emptied = emptied.then_some(last_id);
                    self.owner.state().with_waiters(|waiters| waiters.deliver(values, emptied));
                }
                Err(fault) => Box::pin(self.bear(fault, started)).await,
            }
        }
    }

    /// Also gives the id of the last waiter that the step is for.
    fn next_step(&self, seen_empty: bool, now: Instant) -> (Step, u64) {
        let mut locked = self.owner.state().locked.lock();
        let step = locked.waiters.next_step(seen_empty, now);
        if matches!(step, Step::Exit) {
            locked.runner = Runner::Nobody;
        }
        (step, locked.waiters.last_id())
    }

    /// Fails the calls that cannot outlast `fault`, and pauses before the next attempt.
    async fn bear(&mut self, fault: Fault, started: Instant) {
        let store = self.owner.store();
        let state = self.owner.state();
        let reply_is_lost = matches!(fault, Fault::Lost(_));
        let error = match fault {
            Fault::NotRun(error) | Fault::Lost(error) => error,
            Fault::Refused(error) => return state.with_waiters(|waiters| waiters.fail_all(&error)),
        };
        state.with_waiters(|waiters| waiters.note_failure(&error, reply_is_lost));
        let outage = self.outage.get_or_insert_with(|| {
            let queue = store.name();
            tracing::warn!(queue, %error, "a pop failed; trying again");
            let trouble =
                store.lifecycle().report(format_args!("cannot take from {queue:?}: {error}"));
            Outage { since: started, pauses: Pauses::new(), _trouble: trouble }
        });
        // A call that does not wait rides out a hiccup, but must not hang on an outage.
        if outage.since.elapsed() >= store.settings().response_timeout {
            state.with_waiters(|waiters| waiters.fail_expired(&error));
        }
        store.lifecycle().closing.run_until_cancelled(outage.pauses.wait()).await;
    }

    async fn pop_now(&self, most: usize) -> Result<Popped, Fault> {
        self.owner.store().pops.pop(self.owner.end(), most, self.on_late()).await
    }

    /// The shared socket may work where a blocking pop does not: at `maxclients`, or while the
    /// slot migrates.
    async fn poll_instead(&mut self, cause: Error) -> Result<Popped, Fault> {
        let popped = self.pop_now(1).await?;
        if popped.values.is_empty() {
            let store = self.owner.store();
            self.cannot_block.get_or_insert_with(|| {
                let queue = store.name();
                tracing::warn!(queue, error = %cause, "cannot block for a value; polling instead");
                store
                    .lifecycle()
                    .report(format_args!("polling {queue:?}, unable to block: {cause}"))
            });
            let _ = timeout(POLL_INTERVAL, self.owner.state().wake_up_wanted()).await;
        }
        Ok(popped)
    }

    async fn block(&mut self) -> Result<Popped, Fault> {
        if self.owner.store().is_bounded() {
            return Box::pin(self.pop_or_watch()).await;
        }
        let store = self.owner.store();
        let state = self.owner.state();
        let link = match store.idle_link() {
            Some(link) => link,
            None => match Box::pin(self.dial()).await? {
                Some(link) => link,
                None => return Ok(Popped::default()),
            },
        };
        *state.blocked_on.lock() = Some(link.clone());
        let outcome =
            store.pops.block(&link, self.owner.end(), state.wake_up_wanted(), self.on_late()).await;
        *state.blocked_on.lock() = None;
        store.check_in(link);
        if outcome.is_ok() {
            self.cannot_block = None;
        }
        outcome
    }

    /// Pops a value or, if there is none, waits until there may be one.
    async fn pop_or_watch(&mut self) -> Result<Popped, Fault> {
        let popped = self.pop_now(1).await?;
        if !popped.values.is_empty() {
            return Ok(popped);
        }
        let state = self.owner.state();
        tokio::select! {
            biased;
            () = state.wake_up_wanted() => {}
            outcome = state.watch.filled(self.owner.store()) => {
                outcome.map_err(Fault::NotRun)?;
                self.cannot_block = None;
            }
        }
        Ok(Popped::default())
    }

    /// A socket to block on, or `None` if the waiters cannot wait for it. It is then kept for the
    /// next call.
    async fn dial(&self) -> Result<Option<Link>, Fault> {
        let store = Arc::clone(self.owner.store());
        let (deliver, dialled) = oneshot::channel();
        self.owner.store().lifecycle().spawn_until_closing(async move {
            if let Err(Ok(link)) = deliver.send(store.check_out().await) {
                store.check_in(link);
            }
        });
        tokio::select! {
            biased;
            () = self.owner.state().wake_up_wanted() => Ok(None),
            outcome = dialled => outcome.unwrap_or(Err(Fault::Refused(Error::closed()))).map(Some),
        }
    }

    fn on_late(&self) -> impl Fn(Option<Payloads>) + Send + Sync + use<O> {
        let owner = Arc::clone(&self.owner);
        move |reply| match reply {
            Some(values) => owner.receive_late(values),
            None => {
                let store = owner.store();
                let queue = store.name();
                tracing::warn!(queue, "a pop never got its reply; what it popped is lost");
                Counter::PopsUnanswered.add(queue, 1);
                store.lifecycle().note_unfinished(|unfinished| unfinished.unanswered_pops += 1);
            }
        }
    }

    async fn put_back(&mut self) {
        let mut failure = None;
        while !self.putting_back.is_empty() {
            // One at a time would be slow, and all at once would hide which of them got there.
            let tail = self.putting_back.iter().rev().cloned();
            let batch = batches(tail, Vec::len).next().unwrap_or_default();
            let rest = self.putting_back.len() - batch.len();
            let returner = self.owner.returner();
            let outcome = returner.put_back(self.owner.end(), batch).await;
            match &outcome {
                Ok(()) => self.putting_back.truncate(rest),
                // Sending them again could double them.
                Err(error) if error.may_have_applied() => {
                    returner.record_loss(self.putting_back.split_off(rest), error);
                }
                Err(error) if self.owner.store().lifecycle().is_closing() => {
                    returner.record_loss(std::mem::take(&mut self.putting_back), error);
                }
                Err(error) => return self.keep_for_later(error).await,
            }
            failure = failure.or(outcome.err());
        }
        if let Some(error) = failure {
            self.owner.state().with_waiters(|waiters| waiters.fail_flushes(&error));
        }
    }

    /// A call that comes meanwhile gets the values without the pause.
    async fn keep_for_later(&mut self, error: &Error) {
        let store = self.owner.store();
        let queue = store.name();
        tracing::warn!(queue, %error, "cannot put popped values back yet");
        let _trouble = store
            .lifecycle()
            .report(format_args!("cannot put values back into {queue:?}: {error}"));
        self.owner.state().with_waiters(|waiters| {
            waiters.keep(std::mem::take(&mut self.putting_back));
            waiters.fail_flushes(error);
        });
        let _ = timeout(PAUSE_AFTER_PUT_BACK, self.owner.state().changed.notified()).await;
    }
}

impl<O: PopOwner> Drop for PopLoop<O> {
    fn drop(&mut self) {
        if self.is_over {
            return;
        }
        let mut locked = self.owner.state().locked.lock();
        locked.runner = Runner::Nobody;
        let unsent = locked.waiters.abandon();
        drop(locked);
        let sent = std::mem::take(&mut self.putting_back);
        let error = Error::closed().explained("its runtime ended before Client::close was called");
        self.owner.returner().record_loss(unsent, &error);
        self.owner.returner().record_loss(sent, &error.uncertain());
    }
}
