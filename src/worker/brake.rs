//! Keeps a receiver with the wrong codec from burying a whole queue.

use std::time::Duration;

use tokio::time::Instant;

/// This many values in a row that do not decode engage the brake.
pub(super) const TOLERATED: u32 = 10;
const INTERVAL: Duration = Duration::from_secs(1);

/// Counts the values in a row that did not decode.
#[derive(Default)]
pub(super) struct Brake {
    in_a_row: u32,
    last_burial: Option<Instant>,
}

/// How many values may be tried now.
#[derive(Clone, Copy)]
pub(super) enum Allowance {
    Any,
    One,
    NoneFor(Duration),
}

impl Brake {
    pub(super) fn allowance(&self) -> Allowance {
        match self.last_burial {
            Some(last) if self.is_engaged() => match INTERVAL.saturating_sub(last.elapsed()) {
                Duration::ZERO => Allowance::One,
                rest => Allowance::NoneFor(rest),
            },
            _ => Allowance::Any,
        }
    }

    pub(super) fn is_engaged(&self) -> bool {
        self.in_a_row >= TOLERATED
    }

    pub(super) fn note_burial(&mut self) {
        self.in_a_row = self.in_a_row.saturating_add(1);
        self.last_burial = Some(Instant::now());
    }

    pub(super) fn reset(&mut self) {
        self.in_a_row = 0;
    }
}
