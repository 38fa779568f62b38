//! Looks for a value in all queues: where it is now, and what their histories say of it.

use std::collections::{BTreeMap, VecDeque};
use std::time::SystemTime;

use redisson_queue::inspect::{Event, Inspector, State};
use redisson_queue::{Error, Result};

use crate::dashboard::rows::{Row, RowMaker};
use crate::output::history::blind_spots;
use crate::output::matches;
use crate::output::wording::counted;

/// How many queues with a match are shown, and for each how many values and how many of the latest events.
pub const SHOWN_QUEUES: usize = 20;
const SHOWN_VALUES: usize = 20;
const SHOWN_EVENTS: usize = 200;

/// What the queues that have been searched so far have of one text.
#[derive(Default)]
pub struct Traces {
    pub queues: usize,
    pub searched_queues: usize,
    /// Those with a match, up to [`SHOWN_QUEUES`].
    pub found: Vec<Trace>,
    pub found_queues: usize,
    pub without_history: usize,
    /// Why something may have been missed in the other queues, by their names.
    pub doubts: BTreeMap<String, Vec<String>>,
    /// The latest time from which on one of the other queues has events.
    pub shortest_reach: Option<SystemTime>,
    pub failed_queues: usize,
    pub first_failure: Option<(String, Error)>,
}

#[derive(Default)]
pub struct Trace {
    pub queue: String,
    pub values: Vec<(State, Row)>,
    pub value_count: usize,
    /// Each without its payload, but with that value in a few words.
    pub events: VecDeque<(Event, String)>,
    pub event_count: usize,
    pub has_history: bool,
    pub since: Option<SystemTime>,
    pub doubts: Vec<String>,
}

impl Traces {
    pub fn add(&mut self, queue: &str, outcome: Result<Trace>) {
        self.searched_queues += 1;
        let trace = match outcome {
            Ok(trace) => trace,
            Err(error) => {
                self.failed_queues += 1;
                self.first_failure.get_or_insert((queue.to_owned(), error));
                return;
            }
        };
        self.without_history += usize::from(!trace.has_history);
        if trace.value_count + trace.event_count > 0 {
            self.found_queues += 1;
            self.found.extend((self.found_queues <= SHOWN_QUEUES).then_some(trace));
        } else {
            self.shortest_reach = self.shortest_reach.max(trace.since);
            self.doubts.extend((!trace.doubts.is_empty()).then_some((trace.queue, trace.doubts)));
        }
    }
}

/// The history is read last, so that it has a value which leaves the queue meanwhile.
pub async fn trace(
    inspector: &Inspector,
    rows: &RowMaker,
    queue: &str,
    text: &str,
) -> Result<Trace> {
    let mut trace = Trace { queue: queue.to_owned(), ..Trace::default() };
    let mut search = inspector.find(queue, text)?.codec(rows.codec.clone());
    while let Some(hits) = search.next_step().await? {
        trace.value_count += hits.len();
        for hit in hits.iter().take(SHOWN_VALUES - trace.values.len()) {
            let row = Row { matched: matches::places(hit), ..rows.make(hit.state, &hit.item) };
            trace.values.push((hit.state, row));
        }
    }
    if search.undecoded() > 0 {
        let values = counted(search.undecoded(), "value");
        trace.doubts.push(format!("{values} did not decode, so only the bytes were searched"));
    }
    let moving = inspector.stats(queue).await?.moving;
    if moving > 0 {
        trace
            .doubts
            .push(format!("a move holds {}, which no search can show", counted(moving, "value")));
    }

    let mut history = inspector.history(queue, text).await?.codec(rows.codec.clone());
    let mut clearings = 0;
    while let Some(events) = history.next_step().await? {
        for mut event in events {
            let (payload, is_clearing) =
                (std::mem::take(&mut event.payload), event.kind.is_clearing());
            *if is_clearing { &mut clearings } else { &mut trace.event_count } += 1;
            trace
                .events
                .push_back((event, if is_clearing { String::new() } else { rows.brief(&payload) }));
            if trace.events.len() > SHOWN_EVENTS {
                trace.events.pop_front();
            }
        }
    }
    if trace.event_count > 0 {
        trace.event_count += clearings;
    } else if clearings > 0 {
        trace
            .doubts
            .push("a whole list has been cleared, and the history does not name its values".into());
    }
    (trace.has_history, trace.since) = (history.limit().is_some(), history.since());
    trace.doubts.extend(blind_spots(&history));
    Ok(trace)
}
