//! Pops for all the calls that wait at one end of a ready list, with no prefetch.
//!
//! It outlives its callers, so that a reply is always read.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use redis::Value;
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, timeout};

use super::waiters::{Payloads, Step, Waiters};
use super::{Core, PoppedValue};
use crate::connection::{Fault, Link, Pauses, Request, Trouble, parse};
use crate::layout::{self, End, scripts};
use crate::telemetry::Counter;
use crate::{Error, Result};

/// The pause between two looks while blocking is not possible.
const POLL_INTERVAL: Duration = Duration::from_millis(200);
const PAUSE_AFTER_PUT_BACK: Duration = Duration::from_secs(1);
/// A lost value of up to this size is logged whole, so that it can be offered again.
const LOGGED_BYTES: usize = 4096;

pub(super) struct Popper {
    wake_key: String,
    pub waiters: Mutex<Waiters>,
    pub changed: Notify,
    pub parked_on: Mutex<Option<Link>>,
}

impl Popper {
    pub(super) fn new(wake_key: String) -> Self {
        Self {
            wake_key,
            waiters: Mutex::default(),
            changed: Notify::new(),
            parked_on: Mutex::default(),
        }
    }

    /// Ends when the waiters need more than to go on waiting.
    async fn wake_up_wanted(&self) {
        loop {
            self.changed.notified().await;
            if self.waiters.lock().wants_wake_up() {
                return;
            }
        }
    }
}

/// What a pop brought, and whether it found the end of the list.
type Popped = (Payloads, bool);

/// One run of a popper, until nobody waits. If its runtime drops it, it logs the values that die.
pub(super) struct Run {
    core: Arc<Core>,
    end: End,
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

impl Run {
    pub(super) fn new(core: Arc<Core>, end: End) -> Self {
        Self {
            core,
            end,
            putting_back: Vec::new(),
            cannot_block: None,
            outage: None,
            is_over: false,
        }
    }

    fn popper(&self) -> &Popper {
        self.core.popper(self.end)
    }

    /// Its rarer branches are boxed: the whole future is copied for every take.
    pub(super) async fn serve(mut self) {
        let mut seen_empty = false;
        loop {
            let started = Instant::now();
            let (step, last_id) = {
                let mut waiters = self.popper().waiters.lock();
                (waiters.next_step(seen_empty, started), waiters.last_id())
            };
            let outcome = match step {
                Step::Exit => {
                    self.is_over = true;
                    return;
                }
                Step::Pop(most) => Box::pin(self.pop_now(most)).await,
                Step::Park => match self.park().await {
                    Err(Fault::NotRun(error)) => Box::pin(self.poll_instead(error)).await,
                    outcome => outcome,
                },
                Step::PutBack(values) => {
                    self.putting_back = values;
                    Box::pin(self.put_back()).await;
                    continue;
                }
            };
            seen_empty = matches!(outcome, Ok((_, true)));
            match outcome {
                Ok((values, _)) => {
                    self.outage = None;
                    self.popper().waiters.lock().deliver(values, seen_empty.then_some(last_id));
                }
                Err(fault) => Box::pin(self.bear(fault, started)).await,
            }
        }
    }

    /// Fails the calls that cannot outlast `fault`, and pauses before the next attempt.
    async fn bear(&mut self, fault: Fault, started: Instant) {
        let (core, waiters) = (&self.core, &self.core.popper(self.end).waiters);
        let reply_is_lost = matches!(fault, Fault::Lost(_));
        let error = match fault {
            Fault::NotRun(error) | Fault::Lost(error) => error,
            Fault::Refused(error) => {
                if let Err(error) = core.explain::<()>(Err(error)).await {
                    waiters.lock().fail_all(&error);
                }
                return;
            }
        };
        waiters.lock().note_failure(&error, reply_is_lost);
        let outage = self.outage.get_or_insert_with(|| {
            tracing::warn!(queue = core.name, %error, "a pop failed; trying again");
            let report = format!("cannot take from {:?}: {error}", core.name);
            Outage {
                since: started,
                pauses: Pauses::new(),
                _trouble: core.connection().report(report),
            }
        });
        // A call that does not wait rides out a hiccup, but must not hang on an outage.
        if outage.since.elapsed() >= core.connection().settings().response_timeout {
            waiters.lock().fail_expired(&error);
        }
        core.connection().closing.run_until_cancelled(outage.pauses.wait()).await;
    }

    async fn pop_now(&self, most: usize) -> Result<Popped, Fault> {
        let read = |reply| parse(reply).map(|(values, more): (Payloads, bool)| (values, !more));
        let keys = &self.core.keys;
        let request = keys.script(&scripts::POP, &[&keys.ready]).arg(self.end.word()).arg(most);
        let reply = self.core.connection().attempt(&self.salvaged(request, read)).await?;
        read(reply).map_err(|error| Fault::Refused(error.uncertain()))
    }

    /// The shared socket may work where a blocking pop does not: at `maxclients`, or while the
    /// slot migrates.
    async fn poll_instead(&mut self, cause: Error) -> Result<Popped, Fault> {
        let (values, emptied) = self.pop_now(1).await?;
        if values.is_empty() {
            let (queue, connection) = (&self.core.name, self.core.connection());
            self.cannot_block.get_or_insert_with(|| {
                tracing::warn!(queue, error = %cause, "cannot block for a value; polling instead");
                connection.report(format_args!("polling {queue:?}, unable to block: {cause}"))
            });
            let _ = timeout(POLL_INTERVAL, self.popper().wake_up_wanted()).await;
        }
        Ok((values, emptied))
    }

    async fn park(&mut self) -> Result<Popped, Fault> {
        let link = match self.core.connection().idle_link(self.core.keys.slot) {
            Some(link) => link,
            None => match Box::pin(self.dial()).await? {
                Some(link) => link,
                None => return Ok((Vec::new(), false)),
            },
        };
        let (keys, connection, popper) = (&self.core.keys, self.core.connection(), self.popper());
        let settings = connection.settings();
        let wait = link.longest_block(settings.fallback_interval);
        let command = if self.end == End::Front { "BLPOP" } else { "BRPOP" };
        let request = keys.command(command, &keys.ready).arg(&popper.wake_key).arg(wait.as_secs());
        // The wake key is the longer one, whatever the queue's name.
        let name_len = keys.ready.len();
        let read = move |reply| match parse::<Option<(Vec<u8>, Vec<u8>)>>(reply)? {
            Some((key, value)) if key.len() == name_len => Ok((vec![value], false)),
            _ => Ok((Vec::new(), true)),
        };
        let request = self.salvaged(request.blocking(wait), read);

        let wake_in_vain = async {
            popper.wake_up_wanted().await;
            let wake = keys.script(&scripts::WAKE, &[&popper.wake_key]).repeatable();
            let wake = timeout(settings.response_timeout, connection.call::<Value>(wake));
            let silence = link.silent_for(settings.response_timeout);
            let _ = Box::pin(futures::future::join(wake, silence)).await;
        };
        *popper.parked_on.lock() = Some(link.clone());
        let reply = connection.exchange_until(&link, &request, None, wake_in_vain).await;
        *popper.parked_on.lock() = None;
        connection.check_in(link);
        self.cannot_block.take_if(|_| reply.is_ok());
        read(reply?).map_err(|error| Fault::Refused(error.uncertain()))
    }

    /// A socket to block on, or `None` if the waiters cannot wait for it. It is then kept for the
    /// next call.
    async fn dial(&self) -> Result<Option<Link>, Fault> {
        let (connection, slot) = (Arc::clone(&self.core.context.connection), self.core.keys.slot);
        let (deliver, dialled) = oneshot::channel();
        let closing = connection.closing.clone();
        self.core.connection().spawn(closing.run_until_cancelled_owned(async move {
            if let Err(Ok(link)) = deliver.send(connection.check_out(slot, None).await) {
                connection.check_in(link);
            }
        }));
        tokio::select! {
            biased;
            () = self.popper().wake_up_wanted() => Ok(None),
            outcome = dialled => outcome.unwrap_or(Err(Fault::Refused(Error::closed()))).map(Some),
        }
    }

    fn salvaged(
        &self,
        request: Request,
        read: impl Fn(Value) -> Result<Popped> + Send + Sync + 'static,
    ) -> Request {
        let (core, end) = (Arc::clone(&self.core), self.end);
        request.salvage(move |reply| match reply.map(&read) {
            Some(Ok((values, _))) => core.give_back(end, values),
            _ => {
                tracing::warn!(
                    queue = core.name,
                    "a pop never got its reply; what it popped is lost"
                );
                Counter::PopsUnanswered.add(&core.name, 1);
                core.context.note_unfinished(|unfinished| unfinished.unanswered_pops += 1);
            }
        })
    }

    async fn put_back(&mut self) {
        let mut failure = None;
        while !self.putting_back.is_empty() {
            // One at a time would be slow, and all at once would hide which of them got there.
            let tail = self.putting_back.iter().rev().cloned();
            let batch = layout::batches(tail, Vec::len).next().unwrap_or_default();
            let rest = self.putting_back.len() - batch.len();
            let outcome = self.core.push(self.end, true, batch).await;
            match &outcome {
                Ok(()) => self.putting_back.truncate(rest),
                // Sending them again could double them.
                Err(error) if error.may_have_applied() => {
                    let in_doubt = self.putting_back.split_off(rest);
                    self.core.mourn(in_doubt, error);
                }
                Err(error) if self.core.connection().closing.is_cancelled() => {
                    let lost = std::mem::take(&mut self.putting_back);
                    self.core.mourn(lost, error);
                }
                Err(error) => return self.keep_for_later(error).await,
            }
            failure = failure.or(outcome.err());
        }
        if let Some(error) = failure {
            self.popper().waiters.lock().fail_flushes(&error);
        }
    }

    /// A call that comes meanwhile gets the values without the pause.
    async fn keep_for_later(&mut self, error: &Error) {
        let (core, popper) = (&self.core, self.core.popper(self.end));
        tracing::warn!(queue = core.name, %error, "cannot put popped values back yet");
        let report = format!("cannot put values back into {:?}: {error}", core.name);
        let _trouble = core.connection().report(report);
        {
            let mut waiters = popper.waiters.lock();
            waiters.keep(std::mem::take(&mut self.putting_back));
            waiters.fail_flushes(error);
        }
        let _ = timeout(PAUSE_AFTER_PUT_BACK, popper.changed.notified()).await;
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if self.is_over {
            return;
        }
        let error = Error::closed().explained("its runtime ended before Client::close was called");
        let (sent, unsent) =
            (std::mem::take(&mut self.putting_back), self.popper().waiters.lock().abandon());
        self.core.mourn(unsent, &error);
        self.core.mourn(sent, &error.uncertain());
    }
}

impl Core {
    /// Leaves a record of popped values that will not be put back.
    pub(super) fn mourn(&self, values: Payloads, error: &Error) {
        let (queue, may_be_back) = (&self.name, error.may_have_applied());
        let fate = if may_be_back { "may be lost" } else { "is lost" };
        Counter::PutBackFailures.add(queue, values.len());
        for bytes in values {
            let hex = hex::encode(&bytes[..bytes.len().min(LOGGED_BYTES)]);
            tracing::error!(queue, %error, size = bytes.len(), hex, "a popped value {fate}");
            let value = PoppedValue { queue: queue.clone(), bytes, may_be_back };
            self.context.note_unfinished(|unfinished| unfinished.not_put_back.push(value));
        }
    }
}
