//! Keeps many processes from all running a transfer for every deadline.
//!
//! A process that keeps finding the work done by a punctual peer goes on *standby*: for a while it
//! comes late, and so only moves what that peer has missed. Java is no such peer, since its timer
//! is often tens of milliseconds late. The times are random, so that processes do not act in step.

use std::time::Duration;

use tokio::time::Instant;

/// How often a peer must have come first before standby starts. Once may be chance.
const MISSES: u32 = 2;
/// An entry that is overdue by more milliseconds than this shows that no peer is on time any more.
const LATE_LAG: i64 = 30;

#[derive(Default)]
pub(super) struct Standby {
    misses: u32,
    until: Option<Instant>,
}

/// Why a transfer was made.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trigger {
    /// At a deadline which no earlier transfer of ours could have met.
    OnTime,
    /// After a sleep on standby.
    Covering,
    /// At the start, as a fallback, or to go on with a backlog.
    Other,
}

impl Standby {
    /// How many milliseconds after the next deadline to run.
    pub(super) fn lateness(&self) -> i64 {
        let is_on = self.until.is_some_and(|until| Instant::now() < until);
        if is_on { fastrand::i64(50..100) } else { 0 }
    }

    /// A transfer has moved entries, of which the first was overdue by `lag`.
    pub(super) fn note_work(&mut self, trigger: Trigger, lag: i64) {
        if trigger != Trigger::Covering || lag > LATE_LAG {
            *self = Self::default();
        }
    }

    /// A transfer has found that a punctual peer had done the work.
    pub(super) fn note_peer(&mut self, trigger: Trigger) {
        if trigger == Trigger::OnTime {
            self.misses = self.misses.saturating_add(1);
            if self.misses >= MISSES {
                self.until = Some(Instant::now() + Duration::from_millis(fastrand::u64(500..900)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn standing_by() -> Standby {
        let mut standby = Standby::default();
        for _ in 0..MISSES {
            assert_eq!(standby.lateness(), 0);
            standby.note_peer(Trigger::OnTime);
        }
        assert!(standby.lateness() > LATE_LAG);
        standby
    }

    #[test]
    fn finding_nothing_is_no_miss_unless_something_was_expected() {
        let mut standby = Standby::default();
        for _ in 0..10 {
            standby.note_peer(Trigger::Other);
        }
        assert_eq!(standby.lateness(), 0);
    }

    #[tokio::test(start_paused = true)]
    async fn standby_ends_when_an_entry_was_left_waiting() {
        let mut standby = standing_by();
        standby.note_work(Trigger::Covering, LATE_LAG);
        assert!(standby.lateness() > 0, "this entry had only just become due");
        standby.note_work(Trigger::Covering, LATE_LAG + 1);
        assert_eq!(standby.lateness(), 0);
    }

    #[tokio::test(start_paused = true)]
    async fn standby_ends_by_itself_and_one_more_miss_renews_it() {
        let mut standby = standing_by();
        tokio::time::advance(Duration::from_secs(1)).await;
        assert_eq!(standby.lateness(), 0);
        standby.note_peer(Trigger::OnTime);
        assert!(standby.lateness() > 0);
    }
}
