//! The held lists of one popper: where its popped values stay in Redis until callers have them.
//!
//! Each pop gets a list to itself. A list whose values have all been handed over serves a later pop.
//! Any other is closed once nothing refers to it, which returns what is left in it. So a popped value
//! that is merely dropped, anywhere, goes back to the ready list.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use futures::future::join_all;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};

use crate::connection::{Fault, GRACE, Link, Pauses, Queued};
use crate::job_id::JobId;
use crate::store::{Closing, End, HeldList, Payloads, Store};
use crate::{Error, ErrorKind, Result};

/// A list that no pop has used for this long is closed, so that an idle queue keeps no key.
const IDLE_FOR: Duration = Duration::from_millis(500);

/// A popped value.
pub(crate) struct Taken {
    pub payload: Vec<u8>,
    /// The pop whose list has the copy, and its position there. `None` if this is the only copy.
    place: Option<(Arc<HeldPop>, usize)>,
}

pub(super) struct HeldLists {
    store: Arc<Store>,
    end: End,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Every list that has not been closed.
    open: Vec<Arc<List>>,
    /// Those that are empty and free for a pop, with the time since when. The newest comes last.
    idle: Vec<(Arc<List>, Instant)>,
    has_task: bool,
}

struct List {
    name: HeldList,
    /// When the last call was sent that is known to have started or renewed the list's lease.
    leased: Mutex<Option<Instant>>,
    /// The list has been closed, perhaps by another client, so its values are on the ready list again.
    is_lost: AtomicBool,
}

/// The use of a list by one pop.
pub(super) struct HeldPop {
    lists: Arc<HeldLists>,
    list: Arc<List>,
    /// How many values the pop brought.
    size: AtomicUsize,
    /// How many of them are not known to have been *cleared*: deleted from the list as handed over.
    uncleared: AtomicUsize,
    /// A pop has been sent whose reply has not come.
    is_in_doubt: AtomicBool,
}

impl HeldLists {
    pub(super) fn new(store: Arc<Store>, end: End) -> Self {
        Self { store, end, state: Mutex::default() }
    }

    /// Picks an idle list for a new pop, or names a new one. This sends nothing to Redis.
    pub(super) fn begin_pop(self: &Arc<Self>) -> Arc<HeldPop> {
        let mut state = self.state.lock();
        let list = state.idle.pop().map(|(list, _)| list).unwrap_or_else(|| {
            let name = self.store.held.new_list(self.end);
            let list = Arc::new(List { name, leased: Mutex::default(), is_lost: false.into() });
            state.open.push(Arc::clone(&list));
            list
        });
        let had_task = std::mem::replace(&mut state.has_task, true);
        drop(state);
        if !had_task {
            self.store
                .lifecycle()
                .spawn(RenewalTask { lists: Arc::clone(self), is_over: false }.run());
        }
        let (size, uncleared, is_in_doubt) = Default::default();
        Arc::new(HeldPop { lists: Arc::clone(self), list, size, uncleared, is_in_doubt })
    }

    /// Drops the values that another client may have returned to the ready list, because this one was
    /// frozen or cut off for most of a lease.
    pub(super) async fn drop_expired(&self, values: &mut Vec<Taken>) {
        let doubtful = |values: &[Taken]| -> Vec<_> {
            let lists = by_pop(values).map(|(pop, _)| &pop.list);
            lists.filter(|list| !self.is_leased(list)).cloned().collect()
        };
        let lists = doubtful(values);
        if lists.is_empty() {
            return;
        }
        let _ = Box::pin(timeout(GRACE, join_all(lists.iter().map(|list| self.renew(list))))).await;
        let lists = doubtful(values);
        let is_expired = |pop: &HeldPop| lists.iter().any(|list| Arc::ptr_eq(list, &pop.list));
        values.retain(|value| !value.place.as_ref().is_some_and(|(pop, _)| is_expired(pop)));
    }

    /// Whether enough of the lease is left for a clearing to reach Redis.
    fn is_leased(&self, list: &List) -> bool {
        let lease = self.store.held.lease();
        !list.is_lost.load(Ordering::Relaxed)
            && list.leased.lock().is_some_and(|since| since.elapsed() < lease * 2 / 3)
    }

    async fn renew(&self, list: &List) {
        let asked = Instant::now();
        match self.store.held.renew(&list.name).await {
            Ok(true) => list.note_lease(asked),
            Ok(false) => list.is_lost.store(true, Ordering::Relaxed),
            Err(_) => {}
        }
    }

    /// Closes `list`, which may hold `count` values, and keeps trying while Redis is away. A client
    /// that is closing tries only once, since the values also go back when the lease ends.
    fn close_in_background(self: &Arc<Self>, list: Arc<List>, why: Closing, count: usize) {
        let this = Arc::clone(self);
        self.store.lifecycle().spawn(async move {
            let lifecycle = this.store.lifecycle();
            let mut pauses = Pauses::new();
            while let Err(fault) = this.store.held.try_to_close(&list.name, why).await {
                if matches!(fault, Fault::Refused(_)) || lifecycle.is_closing() {
                    if count > 0 {
                        let (queue, error) = (this.store.name(), Error::from(fault));
                        tracing::warn!(queue, count, %error, "popped values stay in Redis until their lease ends");
                        lifecycle.note_unfinished(|unfinished| unfinished.unsettled += count);
                    }
                    break;
                }
                pauses.wait().await;
            }
            this.forget(&list);
        });
    }

    /// Closes a list with no pop in doubt. One that never had a lease does not exist in Redis.
    fn retire(self: &Arc<Self>, list: Arc<List>, count: usize) {
        if list.leased.lock().is_some() {
            self.close_in_background(list, Closing::Done, count);
        } else {
            self.forget(&list);
        }
    }

    fn forget(&self, list: &Arc<List>) {
        self.state.lock().open.retain(|open| !Arc::ptr_eq(open, list));
    }
}

impl List {
    fn note_lease(&self, asked: Instant) {
        let mut leased = self.leased.lock();
        *leased = (*leased).max(Some(asked));
    }
}

impl HeldPop {
    pub(super) fn list(&self) -> &HeldList {
        &self.list.name
    }

    /// Whether a blocking pop on `link` may fill the list. A newer socket may lead to a new master,
    /// which has not heard of the lease.
    pub(super) fn is_leased_for(&self, link: &Link) -> bool {
        let is_newer = self.list.leased.lock().is_some_and(|since| since.elapsed() <= link.age());
        is_newer && self.lists.is_leased(&self.list)
    }

    /// Runs `pop`. If that is dropped or its reply is lost, the list is *in doubt*: it may hold
    /// values that we do not know of, or get some later.
    pub(super) async fn send<R>(
        &self,
        pop: impl Future<Output = Result<R, Fault>>,
    ) -> Result<R, Fault> {
        self.is_in_doubt.store(true, Ordering::Relaxed);
        let outcome = pop.await;
        let is_in_doubt = match &outcome {
            Ok(_) | Err(Fault::NotRun(_)) => false,
            Err(Fault::Lost(_)) => true,
            Err(Fault::Refused(error)) => error.may_have_applied(),
        };
        self.is_in_doubt.store(is_in_doubt, Ordering::Relaxed);
        outcome
    }

    pub(super) fn is_in_doubt(&self) -> bool {
        self.is_in_doubt.load(Ordering::Relaxed)
    }

    /// A script that was sent at `asked` has leased the list.
    pub(super) fn note_lease(&self, asked: Instant) {
        self.list.note_lease(asked);
    }

    /// The list has turned out to be closed.
    pub(super) fn note_lost(&self) {
        self.list.is_lost.store(true, Ordering::Relaxed);
    }

    /// The list has `count` values, whatever it had before.
    pub(super) fn note_size(&self, count: usize) {
        self.size.store(count, Ordering::Relaxed);
        self.uncleared.store(count, Ordering::Relaxed);
    }

    /// `payloads` are what the list holds.
    pub(super) fn fill(self: &Arc<Self>, payloads: Payloads) -> Vec<Taken> {
        self.note_size(payloads.len());
        let held = |(payload, at)| Taken { payload, place: Some((Arc::clone(self), at)) };
        payloads.into_iter().zip(0..).map(held).collect()
    }

    /// Returns to the ready list whatever a pop without a reply has taken, in one attempt.
    pub(super) async fn close(&self) -> Result<(), Fault> {
        self.lists.store.held.try_to_close(self.list(), Closing::InDoubt).await?;
        self.note_lost();
        self.is_in_doubt.store(false, Ordering::Relaxed);
        self.note_size(0);
        Ok(())
    }

    /// Queues the command that deletes the values at `positions` from the list.
    fn clear(self: &Arc<Self>, positions: &[usize]) -> Queued {
        let store = &self.lists.store;
        let _runtime = store.lifecycle().enter();
        let count = positions.len();
        let is_all = count == self.size.load(Ordering::Relaxed);
        let (queued, clearing) = store.held.clear(self.list(), (!is_all).then_some(positions));
        let this = Arc::clone(self);
        queued.then(async move {
            let store = &this.lists.store;
            match clearing.await {
                Ok(true) => drop(this.uncleared.fetch_sub(count, Ordering::Relaxed)),
                // The command was sent twice, and a late copy could clear a later pop's values. So
                // the count stays, which has the list closed and not used again.
                Ok(false) => {}
                Err(error) => {
                    let queue = store.name();
                    if error.kind() == ErrorKind::WrongType {
                        tracing::warn!(queue, count, "values were returned to the queue as they were handed over; they come again");
                    } else {
                        tracing::warn!(queue, count, %error, "cannot clear values that were handed over; they may come again");
                    }
                }
            }
        })
    }
}

impl Drop for HeldPop {
    fn drop(&mut self) {
        let (lists, list) = (&self.lists, Arc::clone(&self.list));
        let count = *self.uncleared.get_mut();
        if *self.is_in_doubt.get_mut() {
            return lists.close_in_background(list, Closing::InDoubt, count.max(1));
        }
        if list.is_lost.load(Ordering::Relaxed) {
            return lists.forget(&list);
        }
        let mut state = lists.state.lock();
        // Checked under the lock, so that the renewal task cannot end without seeing the list.
        if count == 0 && !lists.store.lifecycle().is_closing() {
            return state.idle.push((list, Instant::now()));
        }
        drop(state);
        lists.retire(list, count);
    }
}

/// Renews the leases and closes idle lists, for as long as there are lists.
struct RenewalTask {
    lists: Arc<HeldLists>,
    is_over: bool,
}

impl RenewalTask {
    async fn run(mut self) {
        let lists = Arc::clone(&self.lists);
        let lifecycle = lists.store.lifecycle();
        let renewal_interval = lists.store.held.lease() / 6;
        let mut renewed = Instant::now();
        while !self.is_over {
            lifecycle.closing.run_until_cancelled(sleep(IDLE_FOR)).await;
            let mut state = lists.state.lock();
            let is_closing = lifecycle.is_closing();
            let is_old = |(_, since): &mut (_, Instant)| is_closing || since.elapsed() >= IDLE_FOR;
            let unused: Vec<_> = state.idle.extract_if(.., is_old).collect();
            self.is_over = is_closing || state.open.is_empty();
            state.has_task = !self.is_over;
            let mut open = state.open.clone();
            drop(state);

            open.retain(|list| !unused.iter().any(|(other, _)| Arc::ptr_eq(list, other)));
            unused.into_iter().for_each(|(list, _)| lists.retire(list, 0));
            if renewed.elapsed() >= renewal_interval {
                renewed = Instant::now();
                let is_due = |list: &Arc<List>| {
                    list.leased.lock().is_none_or(|since| since.elapsed() >= renewal_interval)
                };
                // Not awaited: the reply may stand behind a large value on a slow link.
                for list in open.into_iter().filter(is_due) {
                    let lists = Arc::clone(&lists);
                    lifecycle.spawn_until_closing(async move { lists.renew(&list).await });
                }
            }
        }
    }
}

impl Drop for RenewalTask {
    /// A program that ends without `close` returns its values now, and not when their lease has run out.
    fn drop(&mut self) {
        if self.is_over {
            return;
        }
        self.lists.store.held.deferred().write_all();
        let open = std::mem::take(&mut *self.lists.state.lock()).open;
        for list in open.iter().rev() {
            list.is_lost.store(true, Ordering::Relaxed);
            self.lists.store.held.close_at_exit(&list.name);
        }
    }
}

impl Taken {
    pub(super) fn unheld(payload: Vec<u8>) -> Self {
        Self { payload, place: None }
    }

    pub(super) fn is_held(&self) -> bool {
        self.place.is_some()
    }

    /// Has Redis forget `values`, which their caller is about to get. The command is written a
    /// moment later: if it were written now, a kill before the call returns would lose the values.
    pub(crate) fn hand_over(values: &[Self]) {
        for (pop, positions) in by_pop(values) {
            let (store, pop) = (&pop.lists.store, Arc::clone(pop));
            store.held.deferred().add(move || pop.clear(&positions));
            if store.lifecycle().is_closing() {
                store.held.deferred().write_all();
            }
        }
    }

    /// Has Redis forget `values`, which their caller has passed on. That is written before this returns.
    pub(crate) fn confirm(values: &[Self]) {
        for (pop, positions) in by_pop(values) {
            drop(pop.clear(&positions));
        }
    }

    /// Puts held values back on the ready list, in their order. After a failure they go back when
    /// their list is closed.
    pub(super) async fn give_back(values: Vec<Self>) -> Result<()> {
        for (pop, positions) in by_pop(&values).rev() {
            pop.lists.store.held.give_back(pop.list(), &positions).await?;
        }
        Ok(())
    }

    /// Makes a dead letter of the value. `None` if it has gone back to the ready list meanwhile.
    pub(super) async fn bury(&self, store: &Store, error: &str) -> Result<Option<JobId>> {
        let place = self.place.as_ref().map(|(pop, position)| (pop.list(), *position));
        store.held.bury(&self.payload, place, error).await
    }
}

/// The held ones among `values`, as runs of rising positions in one list.
fn by_pop(values: &[Taken]) -> impl DoubleEndedIterator<Item = (&Arc<HeldPop>, Vec<usize>)> {
    let runs = values.chunk_by(|one, next| match (&one.place, &next.place) {
        (Some((pop, at)), Some((next_pop, next_at))) => Arc::ptr_eq(pop, next_pop) && at < next_at,
        _ => false,
    });
    runs.filter_map(|run| {
        let places = || run.iter().filter_map(|value| value.place.as_ref());
        Some((&places().next()?.0, places().map(|(_, position)| *position).collect()))
    })
}
