//! Decides which of a receiver's queues, or *shards*, to ask next, and gathers their answers.
//!
//! A *call* is one run of the claim script. A *claim* is a call that asks for values. A *probe*
//! asks for none, and only learns whether the shard has any. All shards are probed at once, and
//! only those with values are claimed from. So a slow shard holds up no other, and yet no more
//! values are claimed than the caller wants.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot::{self, error::TryRecvError};
use tokio::time::{Instant, sleep};

use super::claimer::{Claimed, Claimer};
use super::receiver_queues::ReceiverQueues;
use crate::connection::GRACE;
use crate::worker::delivery::Delivery;
use crate::worker::lease_terms::LeaseTerms;
use crate::worker::state::queue_state::{Decoding, Snapshot};
use crate::{Error, ErrorKind, Result};

/// How long a receive may go on past values that do not decode, even if its timeout is shorter.
const SHORTEST_TRY: Duration = Duration::from_millis(100);
/// A claim is late after twice its shard's last round trip, within these limits.
const LATE_AT_LEAST: Duration = Duration::from_millis(100);
const LATE_AT_MOST: Duration = Duration::from_millis(400);

/// Serves one receive, or one worker. Dropping it releases whatever its unanswered claims bring.
pub(crate) struct QueuePicker<'a, T> {
    queues: &'a ReceiverQueues<T>,
    terms: LeaseTerms,
    shards: Vec<Shard<'a>>,
    purpose: Purpose,
    started: Instant,
    /// When the newest call that has been answered was sent.
    newest_answered: Option<Instant>,
    /// The first error that trying again will not cure, and when it came.
    refusal: Option<(Instant, Error)>,
    /// The reply to a claim was lost, so values may be leased that nobody holds.
    in_doubt: bool,
    /// Values that do not decode are reported only if they have been seen after this, so that a
    /// caller who tries again at once does not spin.
    stop_reported: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// One batch, however long that takes.
    Receive,
    /// One batch, within this timeout.
    ReceiveWithin(Duration),
    /// Batch after batch, so claims on several shards may be under way together.
    Work,
}

struct Shard<'a> {
    claimer: &'a Arc<Claimer>,
    /// The call that is under way.
    call: Option<Call>,
    /// A receive with a timeout has not asked this shard yet, and must before it reports "none".
    must_call: bool,
    claimed_from: bool,
    /// Why the last call failed.
    failure: Option<Error>,
}

struct Call {
    /// How many values it asks for: zero for a probe.
    asked: usize,
    sent: Instant,
    late_at: Instant,
    answer: oneshot::Receiver<Result<Vec<Claimed>>>,
}

impl<'a, T: 'static> QueuePicker<'a, T> {
    pub(crate) fn new(queues: &'a ReceiverQueues<T>, terms: LeaseTerms, purpose: Purpose) -> Self {
        let must_call = matches!(purpose, Purpose::ReceiveWithin(_));
        let shard =
            |claimer| Shard { claimer, call: None, must_call, claimed_from: false, failure: None };
        Self {
            queues,
            terms,
            shards: queues.claimers.iter().map(shard).collect(),
            purpose,
            started: Instant::now(),
            newest_answered: None,
            refusal: None,
            in_doubt: false,
            stop_reported: Instant::now(),
        }
    }

    /// Waits for up to `most` values of one shard. Gives none only when the timeout has passed.
    /// With a `most` of zero, it only releases what earlier claims bring. Cancel-safe.
    pub(crate) async fn next(&mut self, most: usize) -> Result<Vec<Delivery<T>>> {
        let lifecycle = self.queues.lifecycle()?;
        loop {
            lifecycle.ensure_open()?;
            let changed = self.queues.shared.changed.notified();
            let deliveries = self.gather(most);
            if !deliveries.is_empty() {
                return Ok(deliveries);
            }

            let mut wait = if most == 0 { Duration::MAX } else { self.ask(most) };
            if let Some(error) = self.stop_since(Some(self.stop_reported)) {
                self.stop_reported = Instant::now();
                return Err(error);
            }
            if most > 0 && self.refusal_stands() {
                return self.conclude();
            }
            if let Purpose::ReceiveWithin(timeout) = self.purpose {
                match self.time_left(timeout) {
                    Duration::ZERO => return self.conclude(),
                    left => wait = wait.min(left),
                }
            }
            tokio::select! {
                () = changed => {}
                () = sleep(wait), if wait != Duration::MAX => {}
                () = lifecycle.closing.cancelled() => {}
            }
        }
    }

    /// Reads the answers that have come, up to the first that has values.
    fn gather(&mut self, most: usize) -> Vec<Delivery<T>> {
        for at in self.queues.in_turn() {
            let shard = &mut self.shards[at];
            let Some(call) = &mut shard.call else { continue };
            let answer = match call.answer.try_recv() {
                Ok(answer) => answer,
                Err(TryRecvError::Empty) => continue,
                Err(TryRecvError::Closed) => Err(Error::closed()),
            };
            let sent = call.sent;
            shard.call = None;
            shard.failure = answer.as_ref().err().cloned();
            match answer {
                Ok(mut claimed) => {
                    self.newest_answered = self.newest_answered.max(Some(sent));
                    // Only a late claim brings too many. Dropping them releases them.
                    claimed.truncate(most);
                    let deliveries = self.queues.deliver(at, claimed, &self.terms);
                    if !deliveries.is_empty() {
                        return deliveries;
                    }
                }
                Err(error) => {
                    self.in_doubt |= error.may_have_applied();
                    if !error.is_outage() {
                        self.refusal.get_or_insert((Instant::now(), error));
                    }
                }
            }
        }
        Vec::new()
    }

    /// Starts the claims, probes and `BLMOVE`s that are worth starting. Says how soon there may be
    /// more to start, even if no answer comes.
    fn ask(&mut self, most: usize) -> Duration {
        let now = Instant::now();
        let claiming = self.claim(most, now);
        if self.shards.len() > 1 {
            self.probe(now);
        }
        let mut wake = self.awaited_claims(now).map(|it| it.late_at).filter(|at| *at > now).min();
        if !self.has_timed_out() {
            for shard in self.shards.iter().filter(|shard| shard.call.is_none()) {
                let snapshot = shard.claimer.snapshot();
                if snapshot.has_values || snapshot.decoding != Decoding::Fine {
                    continue;
                }
                wake = Some(wake.map_or(snapshot.next_call, |at| at.min(snapshot.next_call)));
                let idle = !claiming && shard.failure.is_none() && snapshot.next_call > now;
                // Under a pause or a rate limit, `BLMOVE` would move values that may not be claimed.
                let blocks = idle && !snapshot.is_held_back;
                if blocks && let Err(error) = shard.claimer.idle_wait.ensure_blocking() {
                    self.refusal.get_or_insert((now, error));
                }
            }
        }
        wake.map_or(Duration::MAX, |at| at.saturating_duration_since(now))
    }

    /// Shares `most` out among the shards that have values. Says whether any claim is now awaited.
    fn claim(&mut self, most: usize, now: Instant) -> bool {
        // Wait for the last claims first, so that the slots freed meanwhile add up to whole batches.
        if self.awaited_claims(now).next().is_some() {
            return true;
        }
        let mut unclaimed = most;
        // A lone queue needs no probe: a claim that finds nothing costs no more.
        let lone = self.shards.len() == 1;
        let worth_a_claim = |at: usize| {
            let shard = &self.shards[at];
            let snapshot = shard.claimer.snapshot();
            let unknown = shard.must_call || self.is_due(&snapshot, now);
            let worth = self.has_values(shard, &snapshot) || (lone && unknown);
            (worth && shard.call.is_none() && snapshot.decoding == Decoding::Fine)
                .then_some((at, snapshot))
        };
        let chosen: Vec<_> = self.queues.in_turn().filter_map(worth_a_claim).collect();
        let even_share = unclaimed.div_ceil(chosen.len().max(1));
        for (at, snapshot) in chosen {
            if unclaimed == 0 {
                break;
            }
            let share = match self.purpose {
                // A shard with a backlog soon gets whole batches, which cost Redis less.
                Purpose::Work => even_share.max(snapshot.claimed_in_a_row).min(unclaimed),
                Purpose::Receive | Purpose::ReceiveWithin(_) => unclaimed,
            };
            self.call(at, share, &snapshot);
            unclaimed -= share;
        }
        unclaimed < most
    }

    /// Probes the shards of which we need news, and that have no call under way.
    fn probe(&mut self, now: Instant) {
        let a_claim_is_late = self.awaited_claims(now).any(|claim| claim.late_at <= now);
        let values_are_coming = self.awaited_claims(now).any(|claim| claim.late_at > now);
        let mut behind_a_claim = false;
        for at in self.queues.in_turn() {
            let shard = &self.shards[at];
            if let Some(call) = &shard.call {
                // A shard whose turn comes earlier is about to bring values.
                behind_a_claim |= call.asked > 0 && call.late_at > now;
                continue;
            }
            let snapshot = shard.claimer.snapshot();
            let wanted = if snapshot.has_values {
                // If this probe overtakes the late claim, one master is slow, and not the whole link.
                a_claim_is_late
            } else {
                // A busy caller must not pile up probes on a frozen master.
                let can_wait = behind_a_claim || (values_are_coming && snapshot.unanswered > 0);
                self.is_due(&snapshot, now) || (shard.must_call && !can_wait)
            };
            if wanted && snapshot.decoding == Decoding::Fine {
                self.call(at, 0, &snapshot);
            }
        }
    }

    fn call(&mut self, at: usize, asked: usize, snapshot: &Snapshot) {
        let shard = &mut self.shards[at];
        let sent = Instant::now();
        let answer = shard.claimer.call(asked, self.terms);
        let late_at = sent + (2 * snapshot.round_trip).clamp(LATE_AT_LEAST, LATE_AT_MOST);
        shard.call = Some(Call { asked, sent, late_at, answer });
        shard.must_call = false;
        shard.claimed_from |= asked > 0;
    }

    fn calls(&self) -> impl Iterator<Item = &Call> {
        self.shards.iter().filter_map(|shard| shard.call.as_ref())
    }

    /// The claims that have to be answered before the next is sent. A late one stops counting once
    /// a newer call has been answered. That cannot happen on one socket, so a link that is merely
    /// slow never makes us claim too many values.
    fn awaited_claims(&self, now: Instant) -> impl Iterator<Item = &Call> {
        let overtaken = move |it: &Call| it.late_at <= now && self.newest_answered >= Some(it.sent);
        self.calls().filter(move |call| call.asked > 0 && !overtaken(call))
    }

    fn is_due(&self, snapshot: &Snapshot, now: Instant) -> bool {
        snapshot.next_call <= now && !self.has_timed_out()
    }

    /// Whether the shard has values to claim. After the timeout it gets no second claim, or values
    /// that do not decode could keep a receive going for ever.
    fn has_values(&self, shard: &Shard<'_>, snapshot: &Snapshot) -> bool {
        let out_of_time = || self.has_timed_out() && self.started.elapsed() >= SHORTEST_TRY;
        snapshot.has_values && !(shard.claimed_from && out_of_time())
    }

    fn has_timed_out(&self) -> bool {
        matches!(self.purpose, Purpose::ReceiveWithin(limit) if self.started.elapsed() >= limit)
    }

    /// How much longer a receive with `timeout` may wait. An outstanding answer gets some more time.
    fn time_left(&self, timeout: Duration) -> Duration {
        let left = |limit: Duration| limit.saturating_sub(self.started.elapsed());
        let is_deciding =
            self.shards.iter().any(|it| it.claimer.snapshot().decoding == Decoding::Deciding);
        match self.calls().next().is_some() || is_deciding {
            false => left(timeout),
            // The connection fails the call if the socket stays silent.
            true if timeout.is_zero() => Duration::MAX,
            true => left(timeout.saturating_add(GRACE)),
        }
    }

    /// The cause, if every queue starts with a run of values that do not decode, and one of them has
    /// been seen so after `since`.
    fn stop_since(&self, since: Option<Instant>) -> Option<Error> {
        let mut newest = None;
        for shard in &self.shards {
            let Decoding::Stopped(seen) = shard.claimer.snapshot().decoding else { return None };
            newest = newest.max(Some(seen));
        }
        self.queues.first_stop().filter(|_| newest > since)
    }

    /// Whether to report a shard's refusal now. The other shards first get their chance to give values.
    fn refusal_stands(&self) -> bool {
        self.refusal.as_ref().is_some_and(|(since, _)| {
            self.calls().all(|call| call.asked == 0 && call.sent > *since)
        })
    }

    /// The outcome when no value was found: "none" only if every shard has said so, or else an error.
    fn conclude(&mut self) -> Result<Vec<Delivery<T>>> {
        let refusal = self.refusal.take().map(|(_, error)| error);
        let failure = || self.shards.iter().find_map(|shard| shard.failure.clone());
        let silence = || {
            let name = self.shards.iter().find(|shard| shard.call.is_some())?.claimer.store.name();
            let message = format_args!("Redis did not answer for the queue {name:?} in time");
            Some(Error::new(ErrorKind::Unavailable, message))
        };
        let error = refusal.or_else(failure).or_else(silence).or_else(|| self.stop_since(None));
        let Some(error) = error else { return Ok(Vec::new()) };
        let in_doubt = std::mem::take(&mut self.in_doubt) || self.calls().any(|it| it.asked > 0);
        Err(if in_doubt { error.uncertain() } else { error })
    }
}
