//! The queues that one picker looks at: only those that are not asleep, so that idle ones cost it nothing.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::sync::oneshot;
use tokio::time::Instant;

use super::claimer::Answer;
use super::member::Member;
use super::receiver_queues::{ReceiverQueues, Roster};
use crate::worker::state::queue_state::Snapshot;
use crate::{Error, Result};

pub(super) struct Candidates<T> {
    pub awake: Vec<Candidate<T>>,
    pub roster: Arc<Roster<T>>,
    /// The receiver's count of wake-ups at the last refresh.
    wake_ups: u64,
    /// Each queue is a candidate until it has been called once, even if it is asleep.
    must_call_all: bool,
}

/// A queue that may have something to claim.
pub(super) struct Candidate<T> {
    pub member: Arc<Member<T>>,
    /// The call that is under way.
    pub call: Option<Call>,
    /// A receive with a timeout has not asked this queue yet, and must before it reports "none".
    pub must_call: bool,
    pub claimed_from: bool,
    /// Why the last call failed.
    pub failure: Option<Error>,
}

pub(super) struct Call {
    /// How many values it asks for: zero for a probe.
    pub asked: usize,
    pub sent: Instant,
    pub late_at: Instant,
    pub answer: oneshot::Receiver<Result<Answer>>,
}

impl<T> Candidate<T> {
    pub(super) fn snapshot(&self) -> Snapshot {
        self.member.claimer.snapshot()
    }
}

impl<T: 'static> Candidates<T> {
    pub(super) fn new(must_call_all: bool) -> Self {
        let roster = Arc::new(Roster { members: Vec::new(), search: None });
        Self { awake: Vec::new(), roster, wake_ups: 0, must_call_all }
    }

    /// Drops the queues that have fallen asleep or left the group, and adds those that have woken or joined.
    /// Gives the error, once, if Redis has refused the search for them.
    pub(super) fn refresh(&mut self, queues: &ReceiverQueues<T>) -> Option<Error> {
        if queues.is_lone() && !self.awake.is_empty() {
            return None;
        }
        // Read before the queues' states, so that one which wakes meanwhile is added next time.
        let wake_ups = queues.shared.wake_ups.load(Ordering::SeqCst);
        let roster = queues.roster();
        let is_new = !Arc::ptr_eq(&roster, &self.roster);
        if is_new {
            let members: HashSet<_> = roster.members.iter().map(Arc::as_ptr).collect();
            self.awake.retain(|it| members.contains(&Arc::as_ptr(&it.member)));
        }
        self.awake.retain(|it| it.call.is_some() || it.must_call || !it.snapshot().is_asleep());
        if is_new || wake_ups != self.wake_ups {
            self.add_from(&roster, is_new && self.must_call_all);
        }
        (self.roster, self.wake_ups) = (roster, wake_ups);
        let failure = self.roster.search.as_ref()?.as_ref().err();
        failure.filter(|error| is_new && !error.is_outage()).cloned()
    }

    fn add_from(&mut self, roster: &Roster<T>, must_call: bool) {
        let kept: HashSet<_> = self.awake.iter().map(|it| Arc::as_ptr(&it.member)).collect();
        let awake =
            roster.members.iter().filter(|it| must_call || !it.claimer.snapshot().is_asleep());
        for member in awake.filter(|member| !kept.contains(&Arc::as_ptr(member))).cloned() {
            self.awake.push(Candidate {
                member,
                call: None,
                must_call,
                claimed_from: false,
                failure: None,
            });
        }
    }
}
