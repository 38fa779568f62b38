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

mod actions;
mod adopt;
mod backup;
mod check;
mod discover;
mod doctor;
mod inspector;
mod stats;
mod values;

pub use self::actions::selection::{Action, Selection};
pub use self::adopt::{Adoption, AdoptionPlan, ScoreUnit};
pub use self::backup::{Export, Import, Imported, MAX_EXPORT_LINE_BYTES, Move, MoveStep};
pub use self::check::{Check, Mismatch, Verdict};
pub use self::doctor::finding::{Finding, Problem, Severity};
pub use self::doctor::layouts::Layouts;
pub use self::doctor::repair::Repairs;
pub use self::inspector::Inspector;
pub use self::stats::Stats;
pub(crate) use self::stats::set_gauges;
pub use self::values::cursor::Cursor;
pub use self::values::dead_filter::DeadFilter;
pub use self::values::find::{FoundIn, Hit, Search};
pub use self::values::list::{Item, Listing, State};
pub use self::values::page::Page;
pub use self::values::selector::Selector;
pub use crate::job_id::JobId;
