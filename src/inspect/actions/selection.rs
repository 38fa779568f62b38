//! Bulk changes: acts on exactly those values that a search or a listing has shown.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::pin::pin;
use std::sync::Arc;
use std::time::SystemTime;

use futures::TryStreamExt;

use super::deliver::deliver_to_list_in_use;
use super::reschedule::reschedule_in_order;
use crate::inspect::inspector::Inspector;
use crate::inspect::values::{Item, State};
use crate::job_id::JobId;
use crate::store::entry::{self, Row};
use crate::store::{
    BATCH_BYTES, BATCH_VALUES, Change, DeadAction, Locator, Removal, Store, change_retries,
};
use crate::{Result, clock};

/// Values that have been chosen from a [`Search`](crate::inspect::Search) or a [`Listing`](crate::inspect::Listing),
/// for [`Inspector::act`]. It keeps a few bytes for each, and no payload.
///
/// A selected pending value is still recognised after a reschedule or a repair. A value that has
/// replaced it under the same key is left alone. Ready values have no id, so a change may reach any
/// ready value with the same bytes.
#[derive(Clone, Default)]
pub struct Selection {
    pending: HashSet<Fingerprint>,
    /// The earliest deadline that any of `pending` had.
    earliest: Option<i64>,
    /// How many copies of each payload.
    ready: HashMap<Fingerprint, usize>,
    retries: Vec<JobId>,
    dead: Vec<JobId>,
    added: HashMap<State, usize>,
    changed: HashMap<State, usize>,
}

/// What [`Inspector::act`] does. Values in a state that an action does not name are left alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Deletes pending values, ready values, waiting retries and values that wait for their key.
    Cancel,
    /// Makes pending values ready now, and waiting retries due now.
    Deliver,
    /// Gives pending values and waiting retries this deadline. To keep their order, a value is due
    /// up to 1 ms after the one before it.
    Reschedule(SystemTime),
    /// Moves dead letters to the tail of the ready list, with no attempts used.
    Retry,
    /// Deletes dead letters.
    Purge,
}

type Fingerprint = [u8; 20];

fn fingerprint(id: &[u8], payload: &[u8]) -> Fingerprint {
    let mut hash = sha1_smol::Sha1::from(id);
    hash.update(payload);
    hash.digest().bytes()
}

/// Identifies a pending entry by its id and payload, in a way that a reschedule or a repair does
/// not change. `None` for junk.
fn fingerprint_of_entry(member: &[u8]) -> Option<Fingerprint> {
    entry::unpack(member).map(|(_, payload)| fingerprint(&entry::lasting_id(member), payload))
}

impl Selection {
    /// Adds a value that was seen in `state`. Returns false, and adds nothing, if no action can
    /// reach the value: a consumer holds it, or it is junk. See [`Inspector::act`] for an example.
    pub fn add(&mut self, state: State, item: &Item) -> bool {
        match (state, &item.ticket, &item.id) {
            (State::Pending, Some(ticket), _) => {
                let hash = fingerprint_of_entry(&entry::pack(ticket.id(), &item.payload));
                // A search meets a value twice if it is rescheduled meanwhile.
                if hash.is_some_and(|hash| !self.pending.insert(hash)) {
                    return true;
                }
                self.earliest = Some(ticket.score().min(self.earliest.unwrap_or(i64::MAX)));
            }
            (State::Ready, ..) => {
                *self.ready.entry(fingerprint(&[], &item.payload)).or_default() += 1;
            }
            (State::InFlight, _, Some(id)) if !item.is_held => self.retries.push(id.clone()),
            (State::Dead, _, Some(id)) => self.dead.push(id.clone()),
            _ => return false,
        }
        *self.added.entry(state).or_default() += 1;
        true
    }

    /// How many values were added in `state`.
    pub fn added(&self, state: State) -> usize {
        self.added.get(&state).copied().unwrap_or(0)
    }

    /// How many of the values that were added in `state` [`Inspector::act`] is known to have
    /// changed.
    pub fn changed(&self, state: State) -> usize {
        self.changed.get(&state).copied().unwrap_or(0)
    }

    fn count_changed(&mut self, state: State, count: usize) {
        *self.changed.entry(state).or_default() += count;
    }

    /// Scans the pending set for the selected entries, and changes them in batches. The scripts are
    /// given whole entries, so that they cannot change a value that has replaced one. Returns how
    /// many pending values this selection has changed.
    async fn change_pending(&mut self, store: &Store, change: &mut Change) -> Result<usize> {
        let Some(earliest) = self.earliest.take() else { return Ok(self.changed(State::Pending)) };
        let locators = |rows: Vec<Row>| rows.into_iter().map(Locator::from).collect();
        let (mut remover, mut last_rescheduled) = (store.pending.remover(), Vec::new());
        // The first scan starts at the earliest deadline that was selected. The second covers the
        // time before that, and runs only if some values are still missing, as after a reschedule.
        for (from, last) in [(Some(earliest), i64::MAX), (None, earliest)] {
            let mut steps = pin!(store.pending.scan(from));
            let (mut batch, mut bytes, mut has_ended) = (Vec::new(), 0, self.pending.is_empty());
            while !has_ended {
                let step = steps.try_next().await?;
                let is_past = |rows: &Vec<Row>| rows.last().is_some_and(|it| it.deadline() > last);
                has_ended = step.as_ref().is_none_or(is_past);
                for row in step.into_iter().flatten() {
                    if fingerprint_of_entry(&row.member).is_some_and(|it| self.pending.remove(&it))
                    {
                        bytes += row.member.len();
                        batch.push(row);
                    }
                }
                has_ended |= self.pending.is_empty();
                // Each removal passes over the order list, so few large ones are cheaper than many.
                if has_ended || batch.len() >= BATCH_VALUES || bytes >= BATCH_BYTES {
                    let rows = std::mem::take(&mut batch);
                    let count = match change {
                        Change::Cancel => {
                            remover.remove_all(Removal::Cancel, locators(rows)).await?
                        }
                        Change::Deliver => {
                            remover.remove_all(Removal::Deliver, locators(rows)).await?
                        }
                        Change::Reschedule(deadline) => {
                            reschedule_in_order(store, rows, deadline, &mut last_rescheduled)
                                .await?
                        }
                    };
                    self.count_changed(State::Pending, count);
                    bytes = 0;
                }
            }
        }
        Ok(self.changed(State::Pending))
    }

    /// Scans the ready list, and removes as many copies of each payload as were selected.
    async fn cancel_ready(&mut self, store: &Store) -> Result<()> {
        let mut walk = store.ready.removal();
        while !self.ready.is_empty() {
            let Some(step) = walk.read_step().await? else { break };
            let mut chosen = Vec::new();
            for payload in step {
                let hash = fingerprint(&[], &payload);
                if let Some(copies) = self.ready.remove(&hash) {
                    self.ready.extend((copies > 1).then_some((hash, copies - 1)));
                    chosen.push(payload);
                }
            }
            let wanted = chosen.len();
            let missed = walk.remove(chosen).await?;
            self.count_changed(State::Ready, wanted - missed.len());
            for payload in missed {
                *self.ready.entry(fingerprint(&[], &payload)).or_default() += 1;
            }
        }
        Ok(())
    }

    async fn settle_dead(&mut self, store: &Store, action: DeadAction) -> Result<()> {
        for ids in std::mem::take(&mut self.dead).chunks(BATCH_VALUES) {
            let count = store.jobs.settle_dead(action, ids).await?;
            self.count_changed(State::Dead, count);
        }
        Ok(())
    }
}

impl Inspector {
    /// Does `action` to the values of `selection` that are still in the state in which they were
    /// chosen. [`Selection::changed`] then counts them. Any other may have left the queue, or may
    /// still be in it, in another state.
    ///
    /// This reads the pending set and the ready list again, as far as it has to.
    ///
    /// # Errors
    /// - [`InvalidInput`](crate::ErrorKind::InvalidInput) if a deadline is over 2^53 ms after 1970.
    /// - The [usual errors](Inspector#usual-errors).
    ///   [`may_have_applied`](crate::Error::may_have_applied) is true if more values may have
    ///   changed than `selection` has counted.
    ///
    /// # Cancel safety
    /// This works in steps, each of which is atomic. If the future is dropped, `selection` has counted
    /// all but the last of them.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use redisson_queue::inspect::{Action, Selection, State};
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put_many([12, 120]).await?;
    ///
    /// let mut search = client.inspector().find("orders", "12")?;
    /// let mut selection = Selection::default();
    /// while let Some(hits) = search.next_step().await? {
    ///     for hit in hits {
    ///         selection.add(hit.state, &hit.item);
    ///     }
    /// }
    /// client.inspector().act("orders", &mut selection, Action::Cancel).await?;
    /// assert_eq!((selection.changed(State::Ready), orders.to_vec().await?), (1, vec![120]));
    /// # Ok(()) });
    /// ```
    pub async fn act(&self, queue: &str, selection: &mut Selection, action: Action) -> Result<()> {
        let store = Arc::new(self.catalog.open_as_guess(queue)?);
        let mut change = match action {
            Action::Retry => return selection.settle_dead(&store, DeadAction::Retry).await,
            Action::Purge => return selection.settle_dead(&store, DeadAction::Purge).await,
            Action::Cancel => Change::Cancel,
            Action::Deliver => Change::Deliver,
            Action::Reschedule(time) => Change::Reschedule(clock::deadline_at(time)?),
        };
        if action == Action::Deliver {
            deliver_to_list_in_use(&store, selection.change_pending(&store, &mut change)).await?;
        } else {
            selection.change_pending(&store, &mut change).await?;
        }
        if action == Action::Cancel {
            selection.cancel_ready(&store).await?;
        }
        let retries = std::mem::take(&mut selection.retries);
        let changed = selection.changed.entry(State::InFlight).or_default();
        change_retries(&store, &retries, change, changed).await
    }
}

impl fmt::Debug for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Selection")
            .field("added", &self.added)
            .field("changed", &self.changed)
            .finish_non_exhaustive()
    }
}
