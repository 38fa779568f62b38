//! Decides which of a receiver's queues to ask next, and gathers their answers.
//!
//! A *call* is one run of the claim script. A *claim* is a call that asks for values. A *probe*
//! asks for none, and only learns whether the queue has any. All queues are probed at once, and
//! only those with values are claimed from. So a slow queue holds up no other, and yet no more
//! values are claimed than the caller wants.

use std::time::Duration;

use tokio::sync::oneshot::{self, error::TryRecvError};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::candidates::{Call, Candidate, Candidates};
use super::claimer::Answer;
use super::poller::Polling;
use super::receiver_queues::ReceiverQueues;
use crate::connection::GRACE;
use crate::group::Members;
use crate::worker::delivery::Delivery;
use crate::worker::lease_terms::LeaseTerms;
use crate::worker::order_key::OrderKey;
use crate::worker::state::queue_state::{Decoding, Snapshot};
use crate::{Error, ErrorKind, Result};

/// How long a receive may go on past values that do not decode, even if its timeout is shorter.
const SHORTEST_TRY: Duration = Duration::from_millis(100);
/// A claim is late after twice its queue's last round trip, within these limits.
const LATE_AT_LEAST: Duration = Duration::from_millis(100);
const LATE_AT_MOST: Duration = Duration::from_millis(400);

/// Serves one receive, or one worker. Dropping it releases whatever its unanswered claims bring.
pub(crate) struct QueuePicker<'a, T> {
    queues: &'a ReceiverQueues<T>,
    terms: LeaseTerms,
    order_key: Option<&'a OrderKey<T>>,
    /// Ends a wait when the group changes.
    group_changes: watch::Receiver<Members<T>>,
    candidates: Candidates<T>,
    /// For strict order: the look at the queues that come before those of the next claim.
    look: Option<Look>,
    _polling: Option<Polling>,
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
    /// Batch after batch, so claims on several queues may be under way together.
    Work,
}

struct Look {
    /// It covers the queues before this rank.
    rank: usize,
    late_at: Instant,
    ended: oneshot::Receiver<()>,
}

impl<'a, T: 'static> QueuePicker<'a, T> {
    pub(in crate::worker) fn new(
        queues: &'a ReceiverQueues<T>,
        terms: LeaseTerms,
        order_key: Option<&'a OrderKey<T>>,
        purpose: Purpose,
    ) -> Self {
        Self {
            queues,
            terms,
            order_key,
            group_changes: queues.group.members.clone(),
            candidates: Candidates::new(matches!(purpose, Purpose::ReceiveWithin(_))),
            look: None,
            _polling: queues.start_polling(terms),
            purpose,
            started: Instant::now(),
            newest_answered: None,
            refusal: None,
            in_doubt: false,
            stop_reported: Instant::now(),
        }
    }

    /// Waits for up to `most` values of one queue. Gives none only when the timeout has passed.
    /// With a `most` of zero, it only releases what earlier claims bring. Cancel-safe.
    pub(crate) async fn next(&mut self, most: usize) -> Result<Vec<Delivery<T>>> {
        let lifecycle = self.queues.lifecycle();
        let can_change = self.queues.group.pattern.is_some();
        self.look.take_if(|_| most == 0);
        loop {
            lifecycle.ensure_open()?;
            let changed = self.queues.shared.changed.notified();
            let deliveries = self.gather(most);
            if !deliveries.is_empty() {
                return Ok(deliveries);
            }

            // The look's end is read first, so that what it has found is among the queues below.
            if let Some(look) = self.look.as_mut().filter(|look| !look.ended.is_terminated()) {
                let _ = look.ended.try_recv();
            }
            if let Some(refusal) = self.candidates.refresh(self.queues) {
                self.refusal.get_or_insert((Instant::now(), refusal));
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
                Ok(()) = self.group_changes.changed(), if can_change => {}
                () = sleep(wait), if wait != Duration::MAX => {}
                () = lifecycle.closing.cancelled() => {}
            }
        }
    }

    /// Reads the answers that have come, up to the first that has values.
    fn gather(&mut self, most: usize) -> Vec<Delivery<T>> {
        for candidate in &mut self.candidates.awake {
            let Some(call) = &mut candidate.call else { continue };
            let answer = match call.answer.try_recv() {
                Ok(answer) => answer,
                Err(TryRecvError::Empty) => continue,
                Err(TryRecvError::Closed) => Err(Error::closed()),
            };
            let sent = call.sent;
            candidate.call = None;
            candidate.failure = answer.as_ref().err().cloned();
            match answer {
                Ok(Answer { mut claimed, lined_up }) => {
                    self.newest_answered = self.newest_answered.max(Some(sent));
                    // Only a late claim brings too many. Dropping them releases them.
                    claimed.truncate(most);
                    // Values that have to wait for their key use up the turn too, but no later ones.
                    let used = claimed.len().max(lined_up.min(most));
                    if used > 0 {
                        self.queues.end_turn(&candidate.member, used);
                    }
                    let deliveries =
                        candidate.member.deliver(claimed, self.terms.max_attempts, self.order_key);
                    if !deliveries.is_empty() {
                        return deliveries;
                    }
                }
                Err(error) => {
                    self.in_doubt |= error.may_have_applied();
                    if !error.is_outage() && !self.queues.mode.outlasts_refusals {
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
        if !self.queues.is_lone() {
            self.probe(claiming, now);
        }
        let late = self.calls().map(|it| it.late_at).chain(self.look.as_ref().map(|it| it.late_at));
        let mut wake = late.filter(|at| claiming && *at > now).min();
        if !self.has_timed_out() {
            for candidate in
                self.candidates.awake.iter().filter(|candidate| candidate.call.is_none())
            {
                let snapshot = candidate.snapshot();
                if snapshot.has_values || snapshot.decoding != Decoding::Fine {
                    continue;
                }
                wake = wake.into_iter().chain(snapshot.next_call).min();
                let idle =
                    !claiming && candidate.failure.is_none() && snapshot.next_call > Some(now);
                // Under a pause or a rate limit, `BLMOVE` would move values that may not be claimed.
                let blocks = self.queues.mode.blocks && idle && !snapshot.is_held_back;
                if blocks && let Err(error) = candidate.member.claimer.idle_wait.ensure_blocking() {
                    self.refusal.get_or_insert((now, error));
                }
            }
        }
        wake.map_or(Duration::MAX, |at| at.saturating_duration_since(now))
    }

    /// Shares `most` out among the queues that have values. Says whether a claim is now awaited, or is
    /// about to be made.
    fn claim(&mut self, most: usize, now: Instant) -> bool {
        // Wait for the last claims first, so that the slots freed meanwhile add up to whole batches.
        if self.awaited_claims(now).next().is_some() {
            return true;
        }
        // A lone queue needs no probe: a claim that finds nothing costs no more.
        let lone = self.queues.is_lone();
        let worth_a_claim =
            |(at, candidate): (usize, &Candidate<T>)| {
                let snapshot = candidate.snapshot();
                let unknown = candidate.must_call || self.is_due(&snapshot, now);
                let worth = self.has_values(candidate, &snapshot) || (lone && unknown);
                (worth && candidate.call.is_none() && snapshot.decoding == Decoding::Fine)
                    .then_some((at, candidate.member.standing, snapshot))
            };
        let mut chosen: Vec<_> =
            self.candidates.awake.iter().enumerate().filter_map(worth_a_claim).collect();
        let Some(rank) = chosen.iter().map(|(_, standing, _)| standing.rank).min() else {
            self.look = None;
            return false;
        };
        if !self.has_nothing_before(rank, now) {
            return true;
        }
        chosen.retain(|(_, standing, _)| standing.rank == rank);
        chosen.sort_by_key(|(_, _, snapshot)| snapshot.turn);
        self.queues.begin_turn(rank, chosen[0].2.turn);
        let weights: u128 = chosen.iter().map(|(_, standing, _)| u128::from(standing.weight)).sum();
        let mut unclaimed = most;
        for (at, standing, snapshot) in chosen {
            if unclaimed == 0 {
                break;
            }
            let fair_share =
                (most as u128 * u128::from(standing.weight)).div_ceil(weights) as usize;
            let share = match self.purpose {
                // A queue with a backlog soon gets whole batches, which cost Redis less.
                Purpose::Work => fair_share.max(snapshot.claimed_in_a_row).min(unclaimed),
                Purpose::Receive | Purpose::ReceiveWithin(_) => unclaimed,
            };
            self.call(at, share, &snapshot);
            unclaimed -= share;
        }
        true
    }

    /// For strict order: whether Redis has just said that no queue before `rank` has values. A queue
    /// that fails holds up no other. Nor does one that is slow to answer, if it may have another master.
    fn has_nothing_before(&mut self, rank: usize, now: Instant) -> bool {
        let spans_masters = rank > 0 && self.queues.spans_masters();
        let is_late = |late_at: Instant| spans_masters && late_at <= now;
        let is_undecided = |candidate: &Candidate<T>| match &candidate.call {
            _ if candidate.member.standing.rank >= rank || candidate.failure.is_some() => false,
            Some(call) => !is_late(call.late_at),
            None => {
                let snapshot = candidate.snapshot();
                snapshot.decoding == Decoding::Fine && self.is_due(&snapshot, now)
            }
        };
        if rank > 0 && self.candidates.awake.iter().any(is_undecided) {
            return false;
        }
        if rank > 0 && self.look.as_ref().is_none_or(|look| look.rank < rank) {
            let late_at = now + LATE_AT_LEAST;
            self.look = self.queues.poll_before(rank).map(|ended| Look { rank, late_at, ended });
            return self.look.is_none();
        }
        self.look.take_if(|look| rank == 0 || look.ended.is_terminated() || is_late(look.late_at));
        self.look.is_none()
    }

    /// Probes the queues of which we need news, and that have no call under way.
    fn probe(&mut self, claiming: bool, now: Instant) {
        let a_claim_is_late = self.awaited_claims(now).any(|claim| claim.late_at <= now);
        for at in 0..self.candidates.awake.len() {
            let candidate = &self.candidates.awake[at];
            let snapshot = candidate.snapshot();
            let wanted = if snapshot.has_values {
                // If this probe overtakes the late claim, one master is slow, and not the whole link.
                a_claim_is_late
            } else {
                // While values are coming, the poller is enough to give the other queues their turn.
                self.is_due(&snapshot, now)
                    || (candidate.must_call && (!claiming || a_claim_is_late))
            };
            if wanted && candidate.call.is_none() && snapshot.decoding == Decoding::Fine {
                self.call(at, 0, &snapshot);
            }
        }
    }

    fn call(&mut self, at: usize, asked: usize, snapshot: &Snapshot) {
        let candidate = &mut self.candidates.awake[at];
        let sent = Instant::now();
        let key_of = self.order_key.map(|key| candidate.member.key_of_payload(key));
        let answer = candidate.member.claimer.call(asked, self.terms, key_of);
        let late_at = sent + (2 * snapshot.round_trip).clamp(LATE_AT_LEAST, LATE_AT_MOST);
        candidate.call = Some(Call { asked, sent, late_at, answer });
        candidate.must_call = false;
        candidate.claimed_from |= asked > 0;
    }

    fn calls(&self) -> impl Iterator<Item = &Call> {
        self.candidates.awake.iter().filter_map(|candidate| candidate.call.as_ref())
    }

    /// The claims that have to be answered before the next is sent. A late one stops counting once
    /// a newer call has been answered. That cannot happen on one socket, so a link that is merely
    /// slow never makes us claim too many values.
    fn awaited_claims(&self, now: Instant) -> impl Iterator<Item = &Call> {
        let overtaken = move |it: &Call| it.late_at <= now && self.newest_answered >= Some(it.sent);
        self.calls().filter(move |call| call.asked > 0 && !overtaken(call))
    }

    fn is_due(&self, snapshot: &Snapshot, now: Instant) -> bool {
        snapshot.next_call.is_some_and(|at| at <= now) && !self.has_timed_out()
    }

    /// Whether the queue has values to claim. After the timeout it gets no second claim, or values
    /// that do not decode could keep a receive going for ever.
    fn has_values(&self, candidate: &Candidate<T>, snapshot: &Snapshot) -> bool {
        let out_of_time = || self.has_timed_out() && self.started.elapsed() >= SHORTEST_TRY;
        snapshot.has_values && !(candidate.claimed_from && out_of_time())
    }

    fn has_timed_out(&self) -> bool {
        matches!(self.purpose, Purpose::ReceiveWithin(limit) if self.started.elapsed() >= limit)
    }

    /// How much longer a receive with `timeout` may wait. An outstanding answer gets some more time.
    fn time_left(&self, timeout: Duration) -> Duration {
        let left = |limit: Duration| limit.saturating_sub(self.started.elapsed());
        let is_deciding =
            self.candidates.awake.iter().any(|it| it.snapshot().decoding == Decoding::Deciding);
        let is_looking = self.look.is_some() || self.candidates.roster.search.is_none();
        match self.calls().next().is_some() || is_deciding || is_looking {
            false => left(timeout),
            // The connection fails the call if the socket stays silent.
            true if timeout.is_zero() => Duration::MAX,
            true => left(timeout.saturating_add(GRACE)),
        }
    }

    /// The cause, if every queue starts with a run of values that do not decode, and one of them has
    /// been seen so after `since`.
    fn stop_since(&self, since: Option<Instant>) -> Option<Error> {
        if self.queues.mode.outlasts_refusals
            || self.candidates.awake.len() < self.candidates.roster.members.len()
        {
            return None;
        }
        let mut newest = None;
        for candidate in &self.candidates.awake {
            let Decoding::Stopped(seen) = candidate.snapshot().decoding else { return None };
            newest = newest.max(Some(seen));
        }
        self.candidates.roster.members.first()?.stop().filter(|_| newest > since)
    }

    /// Whether to report a queue's refusal now. The other queues first get their chance to give values.
    fn refusal_stands(&self) -> bool {
        self.refusal.as_ref().is_some_and(|(since, _)| {
            self.calls().all(|call| call.asked == 0 && call.sent > *since)
        })
    }

    /// The outcome when no value was found: "none" only if every queue has said so, or else an error.
    fn conclude(&mut self) -> Result<Vec<Delivery<T>>> {
        let refusal = self.refusal.take().map(|(_, error)| error);
        let failure =
            || self.candidates.awake.iter().find_map(|candidate| candidate.failure.clone());
        let unavailable = |message: String| Error::new(ErrorKind::Unavailable, message);
        let silence = || {
            let mut unanswered =
                self.candidates.awake.iter().filter(|candidate| candidate.call.is_some());
            let name = unanswered.next()?.member.queue.name();
            Some(unavailable(format!("Redis did not answer for the queue {name:?} in time")))
        };
        let search = || match &self.candidates.roster.search {
            Some(outcome) => outcome.clone().err(),
            None => Some(unavailable("the search for queues did not end in time".into())),
        };
        let error = refusal.or_else(failure).or_else(silence).or_else(search);
        let error = error.or_else(|| self.stop_since(None));
        let Some(error) = error else { return Ok(Vec::new()) };
        let in_doubt = std::mem::take(&mut self.in_doubt) || self.calls().any(|it| it.asked > 0);
        Err(if in_doubt { error.uncertain() } else { error })
    }
}
