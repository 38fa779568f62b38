//! What the command and the dashboard say about a history, and about what it cannot show.

use std::time::SystemTime;

use redisson_queue::inspect::{HistoryLimit, HistorySearch};

use super::wording::{counted, counted_as, describe_missing_field, shell_word};
use crate::time;

pub const JAVA_IS_UNSEEN: &str =
    "Java's transfers, takes and removes are not recorded, and no offers are";

pub fn describe_limit(limit: HistoryLimit) -> String {
    match limit {
        HistoryLimit::Count(count) => counted(count as usize, "event"),
        HistoryLimit::Age(age) => time::show_span(age),
        other => format!("{other:?}"),
    }
}

pub fn how_to_turn_on(queue: &str) -> String {
    let queue = shell_word(queue).unwrap_or("QUEUE".into());
    format!("`redisson-queue history {queue} --keep 7d` starts one")
}

pub fn describe_reach(since: Option<SystemTime>) -> String {
    match since {
        Some(since) => format!("the history goes back to {}", time::show(since)),
        None => "the history has no events".into(),
    }
}

/// Why a search that has ended may have missed events within its reach, apart from Java's.
pub fn blind_spots(search: &HistorySearch) -> Vec<String> {
    let gap = search.gap().map(|gap| match gap.time {
        Some(at) => format!("{}, last at {}", gap.cause, time::show(at)),
        None => gap.cause.to_string(),
    });
    let undecoded = (search.undecoded() > 0).then(|| {
        let events = counted_as(search.undecoded(), "event has", "events have");
        format!("{events} a value that is over 64 KiB or needs --schema or --codec, and may have been missed")
    });
    let field =
        describe_missing_field(search.missing_fields(), search.searched() > search.undecoded());
    [gap, undecoded, field].into_iter().flatten().collect()
}
