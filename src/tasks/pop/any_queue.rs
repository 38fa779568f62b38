//! One pop from the first of several queues that has values.
//!
//! All are asked at once, but values that are ready are popped from one queue at a time, so that
//! none is popped in vain. Dropping a pop that loses puts back whatever reached it.

use std::sync::Arc;
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::time::{Instant, timeout};

use super::held_lists::Taken;
use super::popper::Popper;
use super::waiters::{LATE_AT_LEAST, unanswered};
use crate::Result;
use crate::connection::GRACE;

/// The values that won, and the position of their queue.
pub(crate) struct Hit {
    pub at: usize,
    pub payloads: Vec<Taken>,
}

/// What a queue's server has said of it.
enum Answer {
    Popped(Vec<Taken>),
    HasValues,
    Empty,
    /// The server is away. The wait on all queues that follows outlasts that, or reports it.
    Failed,
}

pub(crate) struct AnyQueuePop<'a> {
    poppers: Vec<&'a Arc<Popper>>,
    most: usize,
    limit: Option<Duration>,
    started: Instant,
}

impl<'a> AnyQueuePop<'a> {
    pub(crate) fn new(poppers: Vec<&'a Arc<Popper>>, most: usize, limit: Option<Duration>) -> Self {
        Self { poppers, most, limit, started: Instant::now() }
    }

    pub(crate) async fn run(self) -> Result<Option<Hit>> {
        let popping = async {
            let mut is_empty = vec![false; self.poppers.len()];
            match self.take_ready(&mut is_empty).await? {
                Some(hit) => Ok(Some(hit)),
                None => self.wait_on_all(&is_empty).await,
            }
        };
        let Some(limit) = self.limit.filter(|limit| !limit.is_zero()) else { return popping.await };
        // This ends just after the pops' own limits, since their errors say better what went wrong.
        match timeout(limit.saturating_add(GRACE + GRACE / 50), popping).await {
            Ok(outcome) => outcome,
            Err(_) if self.poppers.iter().all(|popper| popper.reply_is_arriving()) => Ok(None),
            Err(_) => Err(unanswered()),
        }
    }

    /// Pops from a queue that has values now, and marks in `is_empty` those that have none. Once
    /// one server has answered, a slow one is waited for only briefly.
    async fn take_ready(&self, is_empty: &mut [bool]) -> Result<Option<Hit>> {
        let first = self.poppers.iter().position(|popper| !popper.is_stalled()).unwrap_or(0);
        let mut asking = FuturesUnordered::new();
        asking.push(self.pop_now(first).left_future());
        // With a backlog, this one round trip is all.
        let head_start = self.poppers[first].late_after();
        let mut answer = timeout(head_start, asking.next()).await.ok().flatten();
        if let Some(Ok((at, Answer::Popped(payloads)))) = answer {
            return Ok(Some(Hit { at, payloads }));
        }

        let others = (0..self.poppers.len()).filter(|at| *at != first);
        asking.extend(others.map(|at| self.count_ready(at).right_future()));
        if answer.is_none() {
            answer = asking.next().await;
        }
        let late_after = LATE_AT_LEAST + self.started.elapsed();
        let mut with_values = Vec::new();
        while let Some(outcome) = answer {
            match outcome? {
                (at, Answer::Popped(payloads)) => return Ok(Some(Hit { at, payloads })),
                (at, Answer::HasValues) => with_values.push(at),
                (at, Answer::Empty) => is_empty[at] = true,
                (_, Answer::Failed) => {}
            }
            answer = timeout(late_after, asking.next()).await.ok().flatten();
        }
        drop(asking);

        with_values.sort_unstable();
        for at in with_values {
            match self.pop_now(at).await? {
                (_, Answer::Popped(payloads)) => return Ok(Some(Hit { at, payloads })),
                (_, answer) => is_empty[at] = matches!(answer, Answer::Empty),
            }
        }
        Ok(None)
    }

    async fn pop_now(&self, at: usize) -> Result<(usize, Answer)> {
        let answer = match self.poppers[at].pop(self.most, Some(Duration::ZERO)).await {
            Ok(payloads) if payloads.is_empty() => Answer::Empty,
            Ok(payloads) => Answer::Popped(payloads),
            Err(error) if error.is_outage() && !self.never_waits() => Answer::Failed,
            Err(error) => return Err(error),
        };
        Ok((at, answer))
    }

    async fn count_ready(&self, at: usize) -> Result<(usize, Answer)> {
        let answer = match self.poppers[at].count_ready().await? {
            Some(0) => Answer::Empty,
            Some(_) => Answer::HasValues,
            None => Answer::Failed,
        };
        Ok((at, answer))
    }

    fn never_waits(&self) -> bool {
        self.limit == Some(Duration::ZERO)
    }

    /// Waits on all queues at once. If the time is up, only those not known to be empty are asked.
    async fn wait_on_all(&self, is_empty: &[bool]) -> Result<Option<Hit>> {
        let left = self.limit.map(|limit| limit.saturating_sub(self.started.elapsed()));
        let worth_it = |at: &usize| !is_empty[*at] || left != Some(Duration::ZERO);
        let wait =
            |at: usize| self.poppers[at].pop(self.most, left).map(move |outcome| (at, outcome));
        let mut waits: FuturesUnordered<_> =
            (0..self.poppers.len()).filter(worth_it).map(wait).collect();
        let mut outage = None;
        while let Some((at, outcome)) = waits.next().await {
            match outcome {
                Ok(payloads) if payloads.is_empty() => {}
                Ok(payloads) => return Ok(Some(Hit { at, payloads })),
                Err(error) if error.is_outage() => outage = Some(error),
                Err(error) => return Err(error),
            }
        }
        outage.map_or(Ok(None), Err)
    }
}
