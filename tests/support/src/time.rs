//! Durations and deadlines, and waiting for a condition or a future with a limit.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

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

/// Longer than anything takes on a busy machine. It only ends a test that hangs: a stated timeout
/// is checked with [`within`].
pub const PATIENCE: Duration = Duration::from_secs(45);
/// What a busy machine may add to a stated bound.
pub const SLACK: Duration = Duration::from_secs(2);

#[track_caller]
pub fn until(mut condition: impl AsyncFnMut() -> bool) -> impl Future<Output = ()> {
    let (caller, started) = (std::panic::Location::caller(), Instant::now());
    async move {
        while !condition().await {
            assert!(started.elapsed() < PATIENCE, "the condition at {caller} never held");
            tokio::time::sleep(ms(10)).await;
        }
    }
}

/// Like [`until`], for code that is not async.
#[track_caller]
pub fn block_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "the condition never held");
        std::thread::sleep(ms(10));
    }
}

#[track_caller]
pub fn soon<T>(future: impl Future<Output = T>) -> impl Future<Output = T> {
    let caller = std::panic::Location::caller();
    async move {
        tokio::time::timeout(PATIENCE, future).await.unwrap_or_else(|_| panic!("stuck at {caller}"))
    }
}

/// Fails if `future` overruns `bound` by more than the [`SLACK`].
#[track_caller]
pub fn within<T>(bound: Duration, future: impl Future<Output = T>) -> impl Future<Output = T> {
    let caller = std::panic::Location::caller();
    async move {
        let outcome = tokio::time::timeout(bound + SLACK, future).await;
        outcome.unwrap_or_else(|_| panic!("the bound of {bound:?} at {caller} was overrun"))
    }
}
