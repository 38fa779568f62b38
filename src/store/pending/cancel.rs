//! Takes entries out of the pending set before their deadline: to cancel them, or to deliver them at once.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::{Locator, Pending};
use crate::host;
use crate::store::order_list::numbering::finder::{Guess, PositionFinder, Search};
use crate::store::write::apply::Writes;
use crate::store::{Receipt, batches};
use crate::{Error, ErrorKind, Result, clock};

/// In an outage, the reads before a removal must not use up a retry timeout of their own.
const LONGEST_GUESSING: Duration = Duration::from_secs(2);

script! {
    CancelOrDeliver<'a> runs cancel_or_deliver.lua
    shared [history, preflight, receipt, entry, read_batch, pending, binary_search, locate, remove_positions, remove_from_order_list]
    local ["../ready/notes/ready_notes", "find/locate_any"]
    keys [pending, order, drop_mode, key_index, sort_mode, resort_changes, controls, history, ready_notes]
    given_keys [ready, receipt]
    args { host: &'a str, now: i64, batch: u64, lifetime: u64, verb: &'a str, is_bounded: bool }
    last_args locators
}

/// What becomes of an entry that is taken out.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Removal {
    Cancel,
    /// Its payload goes to the ready list.
    Deliver,
}

/// Sends batches of removals, one after another. Each applies once, however often it has to be sent.
pub(crate) struct Remover {
    pending: Pending,
    receipt: Receipt,
    finder: PositionFinder,
}

impl Pending {
    /// Use one for all steps of a bulk change, since it learns where the entries stand.
    pub(crate) fn remover(&self) -> Remover {
        let queue = &self.0;
        Remover {
            pending: Self(Arc::clone(queue)),
            receipt: Writes(Arc::clone(queue)).new_receipt(),
            finder: PositionFinder::new(Arc::clone(queue)),
        }
    }
}

impl Remover {
    /// Counts those that were still pending.
    pub(crate) async fn remove_all(
        &mut self,
        removal: Removal,
        locators: Vec<Locator>,
    ) -> Result<usize> {
        let mut count = 0;
        for batch in batches(&locators, |locator| locator.size()) {
            let mut rest = &batch[..];
            while !rest.is_empty() {
                let step = async {
                    self.pending.0.connection.lifecycle.ensure_open()?;
                    self.remove_first(removal, rest, Instant::now()).await
                };
                let outcomes = step.await.map_err(|error| error.after_changing(count))?;
                count += outcomes.iter().filter(|was_pending| **was_pending).count();
                rest = &rest[outcomes.len()..];
            }
        }
        Ok(count)
    }

    /// Takes out as many of the first `locators` as fit into a short script, and at least one. Says for each
    /// whether it was still pending. The retry timeout counts from `since`. It works on a closing client too.
    pub(crate) async fn remove_first(
        &mut self,
        removal: Removal,
        locators: &[&Locator],
        since: Instant,
    ) -> Result<Vec<bool>> {
        let guesses = timeout(LONGEST_GUESSING, Box::pin(self.guess_positions(locators)))
            .await
            .unwrap_or_default();
        let queue = &self.pending.0;
        let (receipt, batch, lifetime) = self.receipt.next_batch();
        let verb = if removal == Removal::Cancel { "cancel" } else { "deliver" };
        let is_bounded = self.finder.can_help();
        let script = CancelOrDeliver {
            host: host::name(),
            now: clock::now(),
            ready: queue.destination(),
            receipt,
            batch,
            lifetime,
            verb,
            is_bounded,
        };
        let mut request = script.request(&queue.keys).repeatable().since(since);
        for (at, locator) in locators.iter().enumerate() {
            let guess = guesses.get(at).copied().flatten().map(|guess| guess.position);
            let position = guess.or(locator.position).map(|it| it.to_string()).unwrap_or_default();
            request = request.arg(&locator.score).arg(&locator.id).arg(position);
        }

        let started = Instant::now();
        let reply: String = match queue.connection.call(request).await {
            Ok(reply) => reply,
            Err(error) => return Err(queue.explain(error).await),
        };
        let (outcomes, search) = parse_reply(&reply, locators.len()).ok_or_else(|| {
            Error::new(ErrorKind::Server, "Redis gave a reply of an unexpected shape").uncertain()
        })?;
        let removed = guesses.iter().zip(&outcomes).filter(|(_, was_pending)| **was_pending);
        self.finder.note_removed(removed.filter_map(|(guess, _)| guess.as_ref()));
        self.finder.note_search(search, started.elapsed());
        Ok(outcomes)
    }

    /// Empty unless the finder is in use. A failure only costs speed, and the removal itself will report its cause.
    async fn guess_positions(&mut self, locators: &[&Locator]) -> Vec<Option<Guess>> {
        if !self.finder.is_in_use() {
            return Vec::new();
        }
        let rows = self.pending.look_up_all(locators).await.unwrap_or_default();
        let members = rows.iter().map(|row| row.as_ref().map_or(&[][..], |row| &row.member));
        self.finder.guess(members).await.unwrap_or_default()
    }
}

/// The outcomes in the reply to a batch of `count` locators, and how the search for them went.
fn parse_reply(reply: &str, count: usize) -> Option<(Vec<bool>, Search)> {
    let [_batch, cost, whole_reading, digits] = reply.split(' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    let (handled, left) = (digits.len(), count.checked_sub(digits.len())?);
    let search = Search {
        handled,
        left,
        cost: cost.parse().ok()?,
        whole_reading: whole_reading.parse().ok()?,
    };
    (handled > 0).then(|| (digits.bytes().map(|digit| digit == b'1').collect(), search))
}
