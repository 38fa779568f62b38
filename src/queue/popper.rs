//! Pops for all the calls that wait at one end of a ready list, with no prefetch.
//!
//! It outlives its callers, so that a reply is always read.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use redis::Value;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

use super::Core;
use super::waiters::{Payloads, Step, Waiters};
use crate::connection::{Fault, Pauses, Request, parse};
use crate::layout::{End, scripts};
use crate::{Error, Result};

pub(super) struct Popper {
    wake_key: String,
    pub waiters: Mutex<Waiters>,
    pub changed: Notify,
}

impl Popper {
    pub(super) fn new(wake_key: String) -> Self {
        Self { wake_key, waiters: Mutex::default(), changed: Notify::new() }
    }
}

/// What a pop brought, and whether it found the end of the list.
type Popped = (Payloads, bool);

impl Core {
    pub(super) fn popper(&self, end: End) -> &Popper {
        &self.poppers[end as usize]
    }

    /// Its rarer branches are boxed: the whole future is copied for every take.
    pub(super) async fn run_popper(self: Arc<Self>, end: End) {
        let waiters = &self.popper(end).waiters;
        let mut seen_empty = false;
        let mut outage: Option<(Instant, Pauses)> = None;
        loop {
            let (step, last_id) = {
                let mut waiters = waiters.lock();
                (waiters.next_step(seen_empty), waiters.last_id())
            };
            let started = Instant::now();
            let outcome = match step {
                Step::Exit => return,
                Step::Pop(most) => Box::pin(self.pop_now(end, most)).await,
                Step::Park => self.park(end).await,
                Step::PutBack(values) => {
                    Box::pin(self.put_back(end, values)).await;
                    continue;
                }
            };
            seen_empty = matches!(outcome, Ok((_, true)));
            match outcome {
                Ok((values, _)) => {
                    outage = None;
                    waiters.lock().deliver(values, seen_empty.then_some(last_id));
                }
                Err(Fault::Refused(error)) => {
                    if let Err(error) = self.explain::<()>(Err(error)).await {
                        waiters.lock().fail_all(&error);
                    }
                }
                Err(fault) => {
                    let lost = matches!(fault, Fault::Lost(_));
                    let error = if lost { Error::from(fault).uncertain() } else { fault.into() };
                    let (since, pauses) = outage.get_or_insert_with(|| {
                        tracing::warn!(queue = self.name, %error, "a pop failed; trying again");
                        (started, Pauses::new())
                    });
                    // A caller with a timeout rides out a hiccup, but must not hang on an outage.
                    if since.elapsed() >= self.connection().settings().response_timeout {
                        waiters.lock().fail_expired(&error);
                    }
                    pauses.wait().await;
                }
            }
        }
    }

    async fn pop_now(self: &Arc<Self>, end: End, most: usize) -> Result<Popped, Fault> {
        let read = |reply| parse(reply).map(|(values, more): (Payloads, bool)| (values, !more));
        let request =
            self.keys.script(&scripts::POP, &[&self.keys.ready]).arg(end.word()).arg(most);
        let reply = self.connection().attempt(&self.salvaged(request, end, read)).await?;
        read(reply).map_err(Fault::Refused)
    }

    async fn park(self: &Arc<Self>, end: End) -> Result<Popped, Fault> {
        let (connection, popper) = (self.connection(), self.popper(end));
        let settings = connection.settings();
        // Redis 5 takes whole seconds only.
        let seconds = settings.fallback_interval.as_secs().max(1);
        let command = if end == End::Front { "BLPOP" } else { "BRPOP" };
        let request =
            self.keys.command(command, &self.keys.ready).arg(&popper.wake_key).arg(seconds);
        // The wake key is the longer one, whatever the queue's name.
        let name_len = self.keys.ready.len();
        let read = move |reply| match parse::<Option<(Vec<u8>, Vec<u8>)>>(reply)? {
            Some((key, value)) if key.len() == name_len => Ok((vec![value], false)),
            _ => Ok((Vec::new(), true)),
        };

        let wake_when_wanted = async {
            loop {
                popper.changed.notified().await;
                if popper.waiters.lock().wants_wake_up() {
                    break;
                }
            }
            let wake = self.keys.script(&scripts::WAKE, &[&popper.wake_key]).repeatable();
            let _ = tokio::join!(
                timeout(settings.response_timeout, Box::pin(connection.call::<Value>(wake))),
                sleep(settings.response_timeout),
            );
        };
        let longest = Duration::from_secs(seconds) + settings.response_timeout;
        let give_up = async { drop(timeout(longest, wake_when_wanted).await) };

        let link = connection.check_out(self.keys.slot).await?;
        let reply = connection.exchange(&link, &self.salvaged(request, end, read), give_up).await;
        connection.check_in(link);
        read(reply?).map_err(Fault::Refused)
    }

    fn salvaged(
        self: &Arc<Self>,
        request: Request,
        end: End,
        read: impl Fn(Value) -> Result<Popped> + Send + Sync + 'static,
    ) -> Request {
        let core = Arc::clone(self);
        request.salvage(move |reply| {
            read(reply).into_iter().for_each(|(values, _)| core.give_back(end, values))
        })
    }

    async fn put_back(self: &Arc<Self>, end: End, mut values: Payloads) {
        while !values.is_empty() {
            // One at a time would be slow, and all at once would hide which of them got there.
            let tail = values.iter().rev().cloned();
            let batch = crate::layout::batches(tail, Vec::len).next().unwrap_or_default();
            let count = batch.len();
            match self.push(end, true, batch).await {
                Ok(()) => {}
                Err(error) if error.may_have_applied() => {
                    tracing::error!(queue = self.name, %error, count, "popped values may be lost");
                }
                Err(error) if self.connection().closing.is_cancelled() => {
                    tracing::error!(queue = self.name, %error, count = values.len(), "popped values are lost");
                    return;
                }
                Err(error) => {
                    tracing::warn!(queue = self.name, %error, "cannot put popped values back yet");
                    sleep(Duration::from_secs(1)).await;
                    return self.give_back(end, values);
                }
            }
            values.truncate(values.len() - count);
        }
    }
}
