//! Pops for all the calls that wait at one end of a ready list, with no prefetch.
//!
//! The loop goes on when its callers leave, so that the reply to a pop is always read. A value is
//! *held* if Redis keeps a copy in a held list, and *unheld* if ours is the only one.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::blocked_pop::{self, GiveUp};
use super::held_lists::{HeldLists, HeldPop, Taken};
use super::pop_state::Runner;
use super::popper::Popper;
use super::waiters::Step;
use crate::connection::{Fault, Link, Pauses};
use crate::lifecycle::Trouble;
use crate::store::{Hold, POLL_INTERVAL, Payloads, PoppedOne, batches};
use crate::telemetry::Counter;
use crate::{Error, ErrorKind};

/// The pause before values that could not be put back are tried again.
const PAUSE_AFTER_PUT_BACK: Duration = Duration::from_secs(1);

/// Runs until nobody waits. If its runtime drops it, it logs the unheld values that die with it.
pub(super) struct PopLoop {
    popper: Arc<Popper>,
    /// Unheld values on their way back to the ready list. The one nearest its end comes first.
    putting_back: Payloads,
    /// A pop whose reply did not come. What it has taken goes back before the next pop.
    in_doubt: Option<Arc<HeldPop>>,
    /// The report to `Client::health`, while the loop polls because it cannot block.
    cannot_block: Option<Trouble>,
    outage: Option<Outage>,
    is_over: bool,
}

/// What one turn of the loop brought.
#[derive(Default)]
struct Turn {
    values: Vec<Taken>,
    /// The pop found that the ready list has no more values, or none that may be taken.
    emptied: bool,
    is_paused: bool,
}

impl Turn {
    /// Whether the list is empty and not paused, so that a blocking pop can come next.
    fn allows_blocking(&self) -> bool {
        self.values.is_empty() && self.emptied && !self.is_paused
    }
}

struct Outage {
    since: Instant,
    pauses: Pauses,
    _trouble: Trouble,
}

impl PopLoop {
    pub(super) fn new(popper: Arc<Popper>) -> Self {
        Self {
            popper,
            putting_back: Vec::new(),
            in_doubt: None,
            cannot_block: None,
            outage: None,
            is_over: false,
        }
    }

    /// The rarer branches are boxed to keep this future small, since it is moved for every take.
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
                Step::PutBack(values) => {
                    Box::pin(self.put_back(values)).await;
                    continue;
                }
                _ if self.in_doubt.is_some() => Box::pin(self.resolve_doubt()).await,
                Step::Pop(most) => Box::pin(self.pop_now(most)).await,
                Step::Block => match self.pop_one_or_block().await {
                    Err(Fault::NotRun(error)) => Box::pin(self.poll_instead(error)).await,
                    outcome => outcome,
                },
            };
            seen_empty = outcome.as_ref().is_ok_and(|turn| turn.emptied);
            match outcome {
                Ok(Turn { values, emptied, .. }) => {
                    self.outage = None;
                    let emptied = emptied.then_some(last_id);
                    self.popper.state.with_waiters(|waiters| waiters.deliver(values, emptied));
                }
                Err(fault) => Box::pin(self.handle_fault(fault, started)).await,
            }
        }
    }

    /// Also gives the id of the last waiter that the step is for.
    fn next_step(&self, seen_empty: bool, now: Instant) -> (Step<Taken>, u64) {
        let mut locked = self.popper.state.locked.lock();
        let step = locked.waiters.next_step(seen_empty, now);
        if matches!(step, Step::Exit) {
            locked.runner = Runner::Nobody;
        }
        (step, locked.waiters.last_id())
    }

    /// Fails the calls that cannot outlast `fault`, and pauses before the next attempt.
    async fn handle_fault(&mut self, fault: Fault, started: Instant) {
        let store = &self.popper.store;
        let state = &self.popper.state;
        let reply_is_lost = matches!(fault, Fault::Lost(_)) && self.in_doubt.is_none();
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

    /// Closes the held list of a pop that got no reply, which returns whatever that pop took.
    async fn resolve_doubt(&mut self) -> Result<Turn, Fault> {
        if let Some(pop) = &self.in_doubt {
            match pop.close().await {
                // After a refusal the values go back when the lease ends, and other pops may work.
                Ok(()) | Err(Fault::Refused(_)) => self.in_doubt = None,
                Err(fault) => return Err(fault),
            }
        }
        Ok(Turn::default())
    }

    async fn pop_now(&mut self, most: usize) -> Result<Turn, Fault> {
        match self.popper.held_lists.as_ref().map(HeldLists::begin_pop) {
            Some(pop) => self.pop_held(&pop, most, false).await,
            None => self.pop_unheld(most, None).await,
        }
    }

    /// Pops up to `most` values into the held list of `pop`, by script. With `will_block`, that
    /// list gets a lease even if nothing is popped, so that a `BLMOVE` into it can follow.
    async fn pop_held(
        &mut self,
        pop: &Arc<HeldPop>,
        most: usize,
        will_block: bool,
    ) -> Result<Turn, Fault> {
        let hold = if will_block { Hold::InAndLease(pop.list()) } else { Hold::In(pop.list()) };
        let asked = Instant::now();
        let outcome = pop.send(self.popper.store.pops.pop(self.popper.end, most, hold, drop)).await;
        self.in_doubt = pop.is_in_doubt().then(|| Arc::clone(pop));
        let popped = outcome?;
        if popped.is_closed {
            pop.note_lost();
            return Ok(Turn::default());
        }
        if will_block || !popped.values.is_empty() {
            pop.note_lease(asked);
        }
        self.popper.state.needs_script.store(popped.needs_script, Ordering::Relaxed);
        let values = pop.fill(popped.values);
        Ok(Turn { values, emptied: !popped.has_more, is_paused: popped.is_paused })
    }

    /// Pops by script, and keeps no copy in Redis. `taken` is a value that `BLPOP` has brought,
    /// which the script puts back first so as to apply the queue's pause or bound.
    async fn pop_unheld(&self, most: usize, taken: Option<&[u8]>) -> Result<Turn, Fault> {
        let pops = &self.popper.store.pops;
        let popped = pops.pop(self.popper.end, most, Hold::Nowhere(taken), self.on_late()).await?;
        self.popper.state.needs_script.store(popped.needs_script, Ordering::Relaxed);
        let values = popped.values.into_iter().map(Taken::unheld).collect();
        Ok(Turn { values, emptied: !popped.has_more, is_paused: popped.is_paused })
    }

    /// Polls once on the shared socket, which may work where a blocking pop does not: at
    /// `maxclients` or `maxmemory`.
    async fn poll_instead(&mut self, cause: Error) -> Result<Turn, Fault> {
        let turn = self.pop_now(1).await?;
        if turn.values.is_empty() {
            let store = &self.popper.store;
            self.cannot_block.get_or_insert_with(|| {
                let queue = store.name();
                tracing::warn!(queue, error = %cause, "cannot block for a value; polling instead");
                store
                    .lifecycle()
                    .report(format_args!("polling {queue:?}, unable to block: {cause}"))
            });
            self.wait_to_poll().await;
        }
        Ok(turn)
    }

    async fn wait_to_poll(&self) {
        let _ = timeout(POLL_INTERVAL, self.popper.state.wake_up_wanted()).await;
    }

    async fn pop_one_or_block(&mut self) -> Result<Turn, Fault> {
        match self.pop_with_clearing().await? {
            Some(turn) => Ok(turn),
            None => Box::pin(self.block()).await,
        }
    }

    /// If the command that clears the last value still waits to be written, sends an `LMOVE` in the
    /// same write, so that a backlog costs one round trip a value. `None` if a blocking pop has to
    /// follow.
    async fn pop_with_clearing(&mut self) -> Result<Option<Turn>, Fault> {
        let popper = Arc::clone(&self.popper);
        let (pops, state) = (&popper.store.pops, &popper.state);
        if state.needs_script.load(Ordering::Relaxed) || state.lacks_lmove.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let Some((lists, link)) = popper.held_lists.as_ref().zip(pops.link_with_clearing()) else {
            return Ok(None);
        };
        let pop = lists.begin_pop();
        if !pop.is_leased_for(&link) {
            return Box::pin(self.pop_held(&pop, 1, true)).await.map(Some);
        }
        match pop.send(pops.move_one(&link, popper.end, pop.list())).await {
            Ok(PoppedOne { value: Some(value), needs_script }) => {
                self.accept(&pop, value, needs_script).await.map(Some)
            }
            Err(fault) if pop.is_in_doubt() => {
                self.in_doubt = Some(pop);
                Err(fault)
            }
            Err(Fault::Refused(error)) if error.is_forbidden() => {
                state.lacks_lmove.store(true, Ordering::Relaxed);
                Ok(None)
            }
            // The blocking pop meets the same fault, and knows what to do about it.
            Ok(_) | Err(_) => Ok(None),
        }
    }

    /// Takes a value that `LMOVE` or `BLMOVE` has moved to the list of `pop`. Those commands see no
    /// pause or bound, so with `needs_script` the script puts the value back and pops by the rules.
    async fn accept(
        &mut self,
        pop: &Arc<HeldPop>,
        value: Vec<u8>,
        needs_script: bool,
    ) -> Result<Turn, Fault> {
        if needs_script {
            pop.note_size(1);
            return Box::pin(self.pop_held(pop, 1, false)).await;
        }
        Ok(Turn { values: pop.fill(vec![value]), ..Turn::default() })
    }

    async fn block(&mut self) -> Result<Turn, Fault> {
        let popper = Arc::clone(&self.popper);
        let (store, state) = (&popper.store, &popper.state);
        let link = match store.idle_link() {
            Some(link) => link,
            None => match Box::pin(self.dial()).await? {
                Some(link) => link,
                None => return Ok(Turn::default()),
            },
        };
        let has_blmove = !state.lacks_blmove.load(Ordering::Relaxed);
        let outcome = match popper.held_lists.as_ref().filter(|_| has_blmove) {
            Some(lists) => self.block_holding(&link, &lists.begin_pop()).await,
            None => Box::pin(self.block_unheld(&link)).await,
        };
        store.check_in(link);
        let turn = outcome?;
        self.cannot_block = None;
        if turn.is_paused {
            Box::pin(self.wait_to_poll()).await;
        }
        Ok(turn)
    }

    /// Waits in `BLMOVE` to the held list of `pop`.
    async fn block_holding(&mut self, link: &Link, pop: &Arc<HeldPop>) -> Result<Turn, Fault> {
        let popper = Arc::clone(&self.popper);
        let (store, state) = (&popper.store, &popper.state);
        if state.needs_script.load(Ordering::Relaxed) || !pop.is_leased_for(link) {
            let turn = Box::pin(self.pop_held(pop, 1, true)).await?;
            if !turn.allows_blocking() {
                return Ok(turn);
            }
        }

        let now = Instant::now();
        let wanted = state.with_waiters(|waiters| waiters.lone_deadline()).map(|end| end - now);
        let wait = store.pops.block_time(link, wanted);
        *state.blocked_on.lock() = Some(link.clone());
        let outcome = tokio::select! {
            biased;
            outcome = pop.send(store.pops.block_holding(link, popper.end, pop.list(), wait)) => Ok(outcome),
            why = blocked_pop::serve_waiters(store, state, link, pop.list(), now + wait) => Err(why),
        };
        *state.blocked_on.lock() = None;
        if pop.is_in_doubt() {
            link.clone().hang_up();
            self.in_doubt = Some(Arc::clone(pop));
        }
        match outcome {
            Ok(Ok(PoppedOne { value: None, .. })) => Ok(Turn { emptied: true, ..Turn::default() }),
            Ok(Ok(PoppedOne { value: Some(value), needs_script })) => {
                self.accept(pop, value, needs_script).await
            }
            Ok(Err(Fault::Refused(error))) => Box::pin(self.handle_refusal(pop, error)).await,
            Ok(Err(fault)) => Err(fault),
            Err(GiveUp::Unwanted) => Box::pin(self.resolve_doubt()).await,
            Err(GiveUp::Silent) => {
                let message = "no reply to BLMOVE, although a value is there: timed out";
                Err(Fault::Lost(Error::new(ErrorKind::Unavailable, message)))
            }
        }
    }

    /// Redis has refused a `BLMOVE`.
    async fn handle_refusal(&mut self, pop: &Arc<HeldPop>, error: Error) -> Result<Turn, Fault> {
        match error.kind() {
            ErrorKind::OutOfMemory => Err(Fault::NotRun(error)),
            // The script tells a list that has been closed from a ready list of the wrong type.
            ErrorKind::WrongType => self.pop_held(pop, 1, false).await,
            _ if error.is_forbidden() && !error.may_have_applied() => {
                tracing::warn!(
                    queue = self.popper.store.name(),
                    %error,
                    "waiting in BLPOP instead, so a value whose reply is lost is lost with it"
                );
                self.popper.state.lacks_blmove.store(true, Ordering::Relaxed);
                Ok(Turn::default())
            }
            _ => Err(Fault::Refused(error)),
        }
    }

    /// Waits in `BLPOP`, which leaves no copy of the value in Redis.
    async fn block_unheld(&mut self, link: &Link) -> Result<Turn, Fault> {
        let popper = Arc::clone(&self.popper);
        let (store, state) = (&popper.store, &popper.state);
        // The script can hold a value that is there already, even where a wait cannot.
        let can_hold = popper.held_lists.is_some();
        if can_hold || state.needs_script.load(Ordering::Relaxed) || !store.pops.can_check() {
            let turn = self.pop_now(1).await?;
            if !turn.allows_blocking() {
                return Ok(turn);
            }
        }

        *state.blocked_on.lock() = Some(link.clone());
        let outcome =
            store.pops.block(link, popper.end, state.wake_up_wanted(), self.on_late()).await;
        *state.blocked_on.lock() = None;
        let PoppedOne { value, needs_script } = outcome?;
        let Some(value) = value else { return Ok(Turn { emptied: true, ..Turn::default() }) };
        if needs_script {
            match self.pop_unheld(1, Some(&value)).await {
                // Ours is the only copy, which matters more than a pause or a count.
                Err(Fault::NotRun(_) | Fault::Refused(_)) => {}
                outcome => return outcome,
            }
        }
        Ok(Turn { values: vec![Taken::unheld(value)], ..Turn::default() })
    }

    /// Opens a socket to block on. `None` if the waiters need the loop before it is open; the
    /// socket is then kept for the next call.
    async fn dial(&self) -> Result<Option<Link>, Fault> {
        let store = Arc::clone(&self.popper.store);
        let (deliver, dialled) = oneshot::channel();
        self.popper.store.lifecycle().spawn_until_closing(async move {
            if let Err(Ok(link)) = deliver.send(store.check_out().await) {
                store.check_in(link);
            }
        });
        tokio::select! {
            biased;
            () = self.popper.state.wake_up_wanted() => Ok(None),
            outcome = dialled => outcome.unwrap_or(Err(Fault::Refused(Error::closed()))).map(Some),
        }
    }

    /// Takes a reply that comes after the loop has given up on it, and perhaps ended.
    fn on_late(&self) -> impl Fn(Option<Payloads>) + Send + Sync + use<> {
        let popper = Arc::clone(&self.popper);
        move |reply| match reply {
            Some(values) => popper.give_back(values.into_iter().map(Taken::unheld).collect()),
            None => {
                let store = &popper.store;
                let queue = store.name();
                tracing::warn!(queue, "a pop never got its reply; what it popped is lost");
                Counter::PopsUnanswered.add(queue, 1);
                store.lifecycle().note_unfinished(|unfinished| unfinished.unanswered_pops += 1);
            }
        }
    }

    async fn put_back(&mut self, values: Vec<Taken>) {
        let (held, unheld): (Vec<_>, Vec<_>) = values.into_iter().partition(Taken::is_held);
        self.putting_back = unheld.into_iter().map(|value| value.payload).collect();
        // If this fails, the held values go back when their lists are closed.
        let _ = Taken::give_back(held).await;
        let mut failure = None;
        while !self.putting_back.is_empty() {
            // In batches, so that after a failure it is known which values are back.
            let tail = self.putting_back.iter().rev().cloned();
            let batch = batches(tail, Vec::len).next().unwrap_or_default();
            let rest = self.putting_back.len() - batch.len();
            let put_backs = &self.popper.put_backs;
            let outcome = put_backs.put_back(self.popper.end, batch).await;
            match &outcome {
                Ok(()) => self.putting_back.truncate(rest),
                // Sending them again could double them.
                Err(error) if error.may_have_applied() => {
                    put_backs.record_loss(self.putting_back.split_off(rest), error);
                }
                Err(error) if self.popper.store.lifecycle().is_closing() => {
                    put_backs.record_loss(std::mem::take(&mut self.putting_back), error);
                }
                Err(error) => return self.keep_for_later(error).await,
            }
            failure = failure.or(outcome.err());
        }
        if let Some(error) = failure {
            self.popper.state.with_waiters(|waiters| waiters.fail_flushes(&error));
        }
    }

    /// Keeps values that could not be put back, and pauses. A call that comes meanwhile gets them.
    async fn keep_for_later(&mut self, error: &Error) {
        let store = &self.popper.store;
        let queue = store.name();
        tracing::warn!(queue, %error, "cannot put popped values back yet");
        let _trouble = store
            .lifecycle()
            .report(format_args!("cannot put values back into {queue:?}: {error}"));
        self.popper.state.with_waiters(|waiters| {
            waiters.keep(self.putting_back.drain(..).map(Taken::unheld).collect());
            waiters.fail_flushes(error);
        });
        let _ = timeout(PAUSE_AFTER_PUT_BACK, self.popper.state.changed.notified()).await;
    }
}

impl Drop for PopLoop {
    fn drop(&mut self) {
        if self.is_over {
            return;
        }
        let mut locked = self.popper.state.locked.lock();
        locked.runner = Runner::Nobody;
        let unsent = locked.waiters.abandon();
        drop(locked);
        let unsent = unsent.into_iter().filter(|it| !it.is_held()).map(|it| it.payload).collect();
        let sent = std::mem::take(&mut self.putting_back);
        let error = Error::closed().explained("its runtime ended before Client::close was called");
        self.popper.put_backs.record_loss(unsent, &error);
        self.popper.put_backs.record_loss(sent, &error.uncertain());
    }
}
