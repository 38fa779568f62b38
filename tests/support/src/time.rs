//! Short ways to write durations and deadlines.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub const HOUR: Duration = Duration::from_secs(3600);
pub const NOW: Duration = Duration::ZERO;

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn epoch_ms(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap().as_millis() as u64
}

pub fn now_ms() -> u64 {
    epoch_ms(SystemTime::now())
}

pub fn at(epoch_millis: u64) -> SystemTime {
    UNIX_EPOCH + ms(epoch_millis)
}
