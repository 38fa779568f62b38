//! Passes deadlines on to the two tasks that sleep until them.

use crate::connection::Listener;
use crate::tasks::alarm::Alarm;
use crate::tasks::sort::sorter::Sorter;

pub(super) struct WakeUps {
    /// Of the transfer task.
    pub alarm: Alarm,
    pub sorter: Sorter,
}

impl WakeUps {
    pub(crate) fn expect_deadline(&self, deadline: i64) {
        self.alarm.ring(deadline);
        self.sorter.expect_deadline(deadline);
    }
}

impl Listener for WakeUps {
    fn subscribed(&self) {
        self.alarm.ring(0);
    }

    fn message(&self, payload: &[u8]) {
        match str::from_utf8(payload).ok().and_then(|text| text.parse().ok()) {
            Some(deadline) => self.expect_deadline(deadline),
            None => tracing::debug!("ignoring a wake-up message that is no deadline"),
        }
    }
}
