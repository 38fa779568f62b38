//! Counts, searches, steers, backs up and repairs queues, through an [`Inspector`]. Every call works in
//! short steps on a live queue, and starts no transfer task.
//!
//! These pages use a few words for what a queue keeps in Redis:
//!
//! - The *pending set* is the sorted set of values that wait for their deadline. Each member is an
//!   *entry*: an id, a length and the *payload*, which is the encoded value. Redisson changed the
//!   byte *layout* of an entry in 3.21.1, and a member that no version can parse is *junk*.
//! - The *transfer task* moves due values to the *ready list*, from which consumers get them.
//! - The *order list* is Redisson's second copy of the pending entries, in offer order, which
//!   Java's `remove` and `size` read. See [`OrderList`](crate::OrderList).
//! - A value is *in flight* while a [worker](crate::worker) holds it or it waits for a retry. A
//!   *dead letter* is a value that workers have given up on.

mod adopt;
mod backup;
mod capacity;
mod check;
mod conditions;
mod controls;
mod cursor;
mod dead_filter;
mod discover;
mod doctor;
mod fields;
mod find;
mod finding;
mod inspector;
mod jobs;
mod layouts;
mod list;
#[cfg(feature = "testing")]
mod make_due;
mod near_names;
mod page;
mod repair;
mod retries;
mod room;
mod selection;
mod selector;
mod server;
mod stats;
mod steer;
mod text_match;

pub use self::adopt::{Adoption, AdoptionPlan, ScoreUnit};
pub use self::backup::{Export, Import, Imported, MAX_EXPORT_LINE_BYTES, Move, MoveStep};
pub use self::check::{Check, Mismatch, Verdict};
pub use self::cursor::Cursor;
pub use self::dead_filter::DeadFilter;
pub use self::find::{FoundIn, Hit, Search};
pub use self::finding::{Finding, Problem, Severity};
pub use self::inspector::Inspector;
pub use self::layouts::Layouts;
pub use self::list::{Item, Listing, State};
pub use self::page::Page;
pub use self::repair::Repairs;
pub use self::selection::{Action, Selection};
pub use self::selector::Selector;
pub use self::stats::Stats;
pub(crate) use self::stats::set_gauges;
pub use crate::job_id::JobId;
