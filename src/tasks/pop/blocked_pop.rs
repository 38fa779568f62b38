//! Serves the waiters while a `BLMOVE` is under way, and says when to give that command up.
//!
//! `BLPOP` can also wait on a second key, to which we push to end it. `BLMOVE` cannot, so only its
//! timeout or closing its socket ends it.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::pop_state::PopState;
use super::waiters::Need;
use crate::connection::Link;
use crate::store::{HeldList, Store};

/// How long the `BLMOVE` goes on with nobody waiting, as between two turns of a loop with
/// `select!`. Without this, such a loop would open a new socket for each turn.
const LINGER: Duration = Duration::from_millis(50);
/// A caller whose time is up still waits for the `BLMOVE`'s reply if that times out this soon.
const NEARLY_OVER: Duration = Duration::from_millis(20);

/// Why a `BLMOVE` is given up.
pub(super) enum GiveUp {
    Unwanted,
    /// A value is there or has been moved, and the socket brings no reply.
    Silent,
}

/// Runs beside the `BLMOVE` on `link` into `list`, which times out at `ends_at`. It returns only if
/// that command is to be given up.
pub(super) async fn serve_waiters(
    store: &Store,
    state: &PopState,
    link: &Link,
    list: &HeldList,
    ends_at: Instant,
) -> GiveUp {
    let mut unwanted_after = None;
    let mut reply_due_since = None;
    let mut pause = Duration::from_millis(1);
    state.wake_up_wanted().await;
    loop {
        let (need, last_id) = state.with_waiters(|it| (it.need_while_blocked(), it.last_id()));
        let is_nearly_over = ends_at <= Instant::now() + NEARLY_OVER;
        match need {
            Need::Nothing => state.wake_up_wanted().await,
            Need::PutBack => return GiveUp::Unwanted,
            Need::Nobody if store.lifecycle().is_closing() || unwanted_after == Some(last_id) => {
                return GiveUp::Unwanted;
            }
            Need::Nobody => {
                unwanted_after = Some(last_id);
                // Only a new caller or `close` cuts this short, not the notice of one who leaves.
                let has_news = || {
                    state.with_waiters(|it| it.last_id()) != last_id
                        || store.lifecycle().is_closing()
                };
                let news = async {
                    while !has_news() {
                        state.changed.notified().await;
                    }
                };
                let _ = timeout(LINGER, news).await;
            }
            Need::CheckEmpty => {
                // An idle Redis notices a timeout only every 100 ms, or when a command such as this comes.
                let is_empty = store.pops.is_empty_with(list).await.unwrap_or(false);
                let is_overdue = ends_at + LINGER <= Instant::now();
                if is_empty && (!is_nearly_over || is_overdue) {
                    reply_due_since = None;
                    state.with_waiters(|waiters| {
                        waiters.deliver(Vec::new(), Some(last_id));
                        waiters.serve_expired();
                    });
                    continue;
                }
                let since = reply_due_since.get_or_insert_with(Instant::now);
                if since.elapsed() >= store.settings().response_timeout && !link.is_busy() {
                    return GiveUp::Silent;
                }
                sleep(pause).await;
                pause = (2 * pause).min(LINGER);
            }
        }
    }
}
