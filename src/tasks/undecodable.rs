//! Decides what becomes of values that do not decode, for takes and workers alike.
//!
//! A lone one is most likely a bad value, and becomes a dead letter. A *run* of them most likely
//! shows that our codec is wrong, so the consumer stops, and the run stays in the ready list for
//! one that can read it. If a value behind the run does decode, the run becomes dead letters after all.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::lifecycle::Trouble;
use crate::store::{BATCH_VALUES, Collection, End, Place, Store, StoredValue};
use crate::{Error, Result};

/// This many in a row are a run.
const RUN: usize = 3;
/// How often a consumer that has stopped at a run scans the ready list for a reason to go on.
pub(crate) const SCAN_INTERVAL: Duration = Duration::from_secs(1);
/// How many values each scan reads at each end of the list.
const AT_EACH_END: usize = 7;

/// What is to become of the values that the consumer has just failed to decode.
#[derive(PartialEq)]
pub(crate) enum UndecodableOutcome {
    Bury,
    Leave,
}

pub(crate) struct Undecodable {
    store: Arc<Store>,
    /// False while the state is the default, which spares the usual take its lock.
    has_state: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// How many have failed since one decoded.
    in_a_row: usize,
    /// How many more may be buried without a scan, since a value behind them is known to decode.
    passable: usize,
    /// The position at which the next scan of the middle of the list starts.
    cursor: usize,
    stop: Option<Stop>,
}

/// The consumer has stopped at a run.
struct Stop {
    error: Error,
    scanned: Instant,
    _trouble: Trouble,
}

/// What a scan of the ready list found.
enum Scan {
    /// A value decodes, with so many before it.
    Decodable(usize),
    /// No value that was read decodes. This is the length of the list.
    Nothing(usize),
}

impl Undecodable {
    pub(super) fn new(store: Arc<Store>) -> Self {
        Self { store, has_state: AtomicBool::new(false), state: Mutex::default() }
    }

    pub(crate) fn note_decoded(&self) {
        if self.has_state.load(Ordering::Relaxed) {
            let mut state = self.state.lock();
            *state = State::default();
            self.has_state.store(false, Ordering::Relaxed);
        }
    }

    /// If the consumer has stopped at a run: the error that says so, and when to scan again.
    pub(crate) fn stop(&self) -> Option<(Error, Instant)> {
        if !self.has_state.load(Ordering::Relaxed) {
            return None;
        }
        let state = self.state.lock();
        state.stop.as_ref().map(|stop| (stop.error.clone(), stop.scanned + SCAN_INTERVAL))
    }

    /// Decides on `count` values from `end` that do not decode, and that are the last which the
    /// caller has got. `error` is that of the first.
    pub(crate) async fn decide(
        &self,
        count: usize,
        error: &Error,
        end: End,
        decodes: &(dyn Fn(&[u8]) -> bool + Sync),
    ) -> Result<UndecodableOutcome> {
        let is_passable = self.change(|state| {
            let is_passable = state.passable >= count;
            state.passable = state.passable.saturating_sub(count);
            is_passable
        });
        if is_passable {
            return Ok(UndecodableOutcome::Bury);
        }
        let scan = self.scan(end, true, decodes).await?;
        let (outcome, is_new) = self.change(|state| {
            state.in_a_row = state.in_a_row.saturating_add(count);
            match scan {
                Scan::Decodable(before) => state.passable = before,
                Scan::Nothing(behind) if state.in_a_row.saturating_add(behind) < RUN => {}
                Scan::Nothing(_) => {
                    let is_new = state.in_a_row < RUN + count;
                    state.stop = Some(self.stop_at(error.clone().explained(
                        "several values in a row do not decode, so the codec or schema is probably \
                         wrong; they stay in the ready list",
                    )));
                    return (UndecodableOutcome::Leave, is_new);
                }
            }
            (UndecodableOutcome::Bury, false)
        });
        if let Some((error, _)) = self.stop().filter(|_| is_new) {
            tracing::error!(queue = self.store.name(), %error, "cannot consume");
        }
        Ok(outcome)
    }

    /// Ends the [`stop`](Self::stop) if the list is empty by now, or has a value that decodes.
    pub(crate) async fn scan_again(
        &self,
        end: End,
        decodes: &(dyn Fn(&[u8]) -> bool + Sync),
    ) -> Result<()> {
        let Some((error, next_scan)) = self.stop() else { return Ok(()) };
        let is_due = next_scan <= Instant::now();
        let scan = self.scan(end, is_due, decodes).await?;
        self.change(|state| match scan {
            Scan::Decodable(before) => (state.passable, state.stop) = (before, None),
            Scan::Nothing(0) => state.stop = None,
            Scan::Nothing(_) if is_due => state.stop = Some(self.stop_at(error)),
            Scan::Nothing(_) => {}
        });
        Ok(())
    }

    fn stop_at(&self, error: Error) -> Stop {
        let report = format_args!("cannot consume {:?}: {error}", self.store.name());
        let trouble = self.store.lifecycle().report(report).fading();
        Stop { error, scanned: Instant::now(), _trouble: trouble }
    }

    /// Reads both ends of the list and, with `goes_deep`, the next part of its middle.
    async fn scan(
        &self,
        end: End,
        goes_deep: bool,
        decodes: &(dyn Fn(&[u8]) -> bool + Sync),
    ) -> Result<Scan> {
        let length = self.store.ready.len().await?;
        let head = AT_EACH_END.min(length);
        let middle = head..length.saturating_sub(AT_EACH_END).max(head);
        let mut parts = [0..middle.start, 0..0, middle.end..length];
        if goes_deep && !middle.is_empty() {
            let cursor = self.change(|state| state.cursor);
            let from = if middle.contains(&cursor) { cursor } else { middle.start };
            parts[1] = from..middle.end.min(from + BATCH_VALUES);
        }
        if end == End::Back {
            parts.reverse();
        }
        for Range { start, end: stop } in parts {
            let values =
                self.store.pages.read(Collection::Ready, Place::Position(start), stop - start);
            let values = values.await?.values;
            if middle.contains(&start) {
                self.change(|state| state.cursor = start + values.len());
            }
            let is_good =
                |value: &StoredValue| matches!(value, StoredValue::Payload(it) if decodes(it));
            let before = match end {
                End::Front => values.iter().position(is_good).map(|at| start + at),
                End::Back => values.iter().rposition(is_good).map(|at| length - 1 - start - at),
            };
            if let Some(before) = before {
                return Ok(Scan::Decodable(before));
            }
        }
        Ok(Scan::Nothing(length))
    }

    fn change<R>(&self, edit: impl FnOnce(&mut State) -> R) -> R {
        let mut state = self.state.lock();
        self.has_state.store(true, Ordering::Relaxed);
        edit(&mut state)
    }
}
