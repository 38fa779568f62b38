//! The queues of one receiver and its clones, kept in step with its group, and whose turn it is.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};

use super::claimer::{Claimer, Mode};
use super::member::Member;
use super::poller::{Poller, Polling, poll_now};
use crate::Result;
use crate::group::{Members, QueueGroup};
use crate::lifecycle::Lifecycle;
use crate::queue::BlockingQueue;
use crate::worker::lease_terms::LeaseTerms;
use crate::worker::state::receiver_state::ReceiverState;

/// A list of up to this many queues gets a blocked socket for each.
const MOST_BLOCKED: usize = 4;
/// What one value costs a queue with the weight 1 of its turn.
const TURN_OF_A_VALUE: u128 = 1 << 32;

pub(crate) struct ReceiverQueues<T> {
    pub shared: Arc<ReceiverState>,
    pub group: QueueGroup<T>,
    pub(super) mode: Mode,
    /// `None` for a lone queue.
    poller: Option<Arc<Poller>>,
    current: Mutex<Current<T>>,
    /// For each rank, the turn of the queue that was served last.
    current_turns: Mutex<BTreeMap<usize, u128>>,
}

struct Current<T> {
    /// Says whether the group has changed since `roster` was made.
    changes: watch::Receiver<Members<T>>,
    roster: Arc<Roster<T>>,
}

/// The receiver's queues at one time.
pub(super) struct Roster<T> {
    pub members: Vec<Arc<Member<T>>>,
    /// As in [`Members`].
    pub search: Option<Result<()>>,
}

impl<T: 'static> ReceiverQueues<T> {
    pub(crate) fn new(group: QueueGroup<T>) -> Self {
        let shared = Arc::<ReceiverState>::default();
        let is_list = group.pattern.is_none();
        let mut changes = group.members.clone();
        changes.mark_changed();
        let count = changes.borrow().queues.len();
        let mode = Mode { blocks: is_list && count <= MOST_BLOCKED, outlasts_refusals: !is_list };
        let poller = (!is_list || count > 1).then(|| {
            Arc::new(Poller::new(Arc::clone(&group.connection), Arc::clone(&shared), !mode.blocks))
        });
        let roster = Arc::new(Roster { members: Vec::new(), search: None });
        let current = Mutex::new(Current { changes, roster });
        Self { shared, group, mode, poller, current, current_turns: Mutex::default() }
    }

    pub(crate) fn lifecycle(&self) -> &Lifecycle {
        &self.group.connection.lifecycle
    }

    pub(crate) fn is_lone(&self) -> bool {
        self.poller.is_none()
    }

    /// Whether calls on two of the queues can be on different sockets.
    pub(crate) fn spans_masters(&self) -> bool {
        !self.is_lone() && self.group.connection.topology.is_cluster()
    }

    pub(super) fn start_polling(&self, terms: LeaseTerms) -> Option<Polling> {
        self.poller.as_ref().map(|poller| poller.start(terms))
    }

    /// The same `Arc` as before, unless the group has changed.
    pub(super) fn roster(&self) -> Arc<Roster<T>> {
        let Current { changes, roster } = &mut *self.current.lock();
        let group = changes.borrow_and_update();
        if group.has_changed() {
            let known: HashMap<_, _> =
                roster.members.iter().map(|it| (it.queue.name(), it)).collect();
            let member = |queue: &BlockingQueue<T>| match known.get(queue.name()) {
                Some(member) => Arc::clone(member),
                None => Arc::new(Member {
                    queue: queue.clone(),
                    claimer: Arc::new(Claimer::new(&queue.tasks, &self.shared, self.mode)),
                    standing: self.group.priority.of(queue.name()),
                }),
            };
            let members: Vec<_> = group.queues.iter().map(member).collect();
            if let Some(poller) = &self.poller {
                poller.set_queues(members.iter().map(|it| Arc::clone(&it.claimer)).collect());
            }
            if self.mode.outlasts_refusals && matches!(group.search, Some(Ok(()))) {
                self.shared.has_worked.store(true, Ordering::Relaxed);
            }
            *roster = Arc::new(Roster { members, search: group.search.clone() });
        }
        Arc::clone(roster)
    }

    /// A queue whose turn is `turn` is served now.
    pub(super) fn begin_turn(&self, rank: usize, turn: u128) {
        let mut turns = self.current_turns.lock();
        let current = turns.entry(rank).or_default();
        *current = turn.max(*current);
    }

    /// So many `values` of `member` have been claimed.
    pub(super) fn end_turn(&self, member: &Member<T>, values: usize) {
        let cost = TURN_OF_A_VALUE * values as u128 / u128::from(member.standing.weight);
        let current = self.current_turns.lock().get(&member.standing.rank).copied();
        member.claimer.queue_state.use_turn(current.unwrap_or(0), cost);
    }

    /// Looks for ready values in the queues that come before `rank`. The result ends when that is
    /// done, and is `None` if there are no such queues.
    pub(super) fn poll_before(&self, rank: usize) -> Option<oneshot::Receiver<()>> {
        let roster = self.roster();
        let before = roster.members.iter().filter(|member| member.standing.rank < rank);
        // Also those with a call under way: it may be an earlier receive's, and older than a put.
        let open = before.map(|member| &member.claimer).filter(|it| !it.snapshot().is_stopped());
        let open: Vec<_> = open.cloned().collect();
        if open.is_empty() {
            return None;
        }
        let (shared, (done, ended)) = (Arc::clone(&self.shared), oneshot::channel());
        self.lifecycle().spawn_until_closing(async move {
            poll_now(open).await;
            let _ = done.send(());
            shared.changed.notify_waiters();
        });
        Some(ended)
    }
}

impl<T> Drop for ReceiverQueues<T> {
    fn drop(&mut self) {
        self.shared.stop.cancel();
    }
}
