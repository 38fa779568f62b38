//! Removes chosen values from a ready list of any length, in short steps.
//!
//! The walk goes from the tail to the head, by positions that count from the head. A push then moves
//! nothing, and a take moves values only into the part that is still to be read.

use super::Ready;
use crate::Result;
use crate::host;
use crate::store::batch_size::{BATCH_BYTES, BATCH_VALUES};
use crate::store::read::list_scan::{ListPart, ReadList};
use crate::store::read::step_size::StepSize;

script! {
    RemoveChosen<'a> runs remove_chosen.lua
    shared [history, preflight, read_batch, remove_positions, room]
    keys [ready, controls, history]
    last_keys counters
    args { host: &'a str, from: usize, length: usize }
    last_args payloads
}

pub(crate) struct ReadyRemoval<'r> {
    ready: &'r Ready,
    step_size: StepSize,
    /// The positions that were read last. `None` before the first step.
    stretch: Option<std::ops::Range<usize>>,
}

impl Ready {
    pub(crate) fn removal(&self) -> ReadyRemoval<'_> {
        ReadyRemoval { ready: self, step_size: StepSize::for_script(BATCH_VALUES), stretch: None }
    }
}

impl ReadyRemoval<'_> {
    /// The values of the next stretch, or `None` once the head has been read.
    pub(crate) async fn read_step(&mut self) -> Result<Option<Vec<Vec<u8>>>> {
        let queue = &self.ready.0;
        let (start, end, mut payloads) = loop {
            let length = self.ready.len().await?;
            let end = self.stretch.as_ref().map_or(length, |stretch| stretch.start.min(length));
            if end == 0 {
                return Ok(None);
            }
            let start = end.saturating_sub(self.step_size.count());
            let script =
                ReadList { list: &queue.keys.ready, from: start, fewest: 1, most: end - start };
            let ListPart { elements: payloads, has_more } =
                queue.call(script.request(&queue.keys).repeatable()).await?;
            self.step_size.record(payloads.iter().map(Vec::len));
            // If large values have ended the read early, the next stretch is shorter.
            if payloads.len() == end - start || !has_more {
                break (start, end, payloads);
            }
        };
        // The script reads a batch at most, so what is over that is left for the next step.
        let mut bytes = 0;
        let first = payloads.iter().rposition(|payload| {
            bytes += payload.len();
            bytes >= BATCH_BYTES
        });
        self.stretch = Some(start + first.unwrap_or(0)..end);
        Ok(Some(payloads.split_off(first.unwrap_or(0))))
    }

    /// Removes one copy for each of `payloads` from the stretch that was read last. Returns those
    /// that have left it since. Never repeated: that could remove further copies.
    pub(crate) async fn remove(&self, mut payloads: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
        let Some(stretch) = self.stretch.as_ref().filter(|_| !payloads.is_empty()) else {
            return Ok(payloads);
        };
        let queue = &self.ready.0;
        let counters = queue.found_counters().await?;
        let script = RemoveChosen {
            host: host::name(),
            counters,
            from: stretch.start,
            length: stretch.len(),
        };
        let request = script.request(&queue.keys).arg(&payloads);
        let mut were_removed = queue.call::<Vec<bool>>(request).await?.into_iter();
        payloads.retain(|_| were_removed.next() != Some(true));
        Ok(payloads)
    }
}
