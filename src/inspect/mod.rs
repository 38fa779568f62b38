//! Counts, searches, changes, backs up and repairs queues, through an [`Inspector`]. Every call works
//! in short steps on a live queue, and starts no transfer task.
//!
//! These pages use a few words for what a queue keeps in Redis:
//!
//! - The *pending set* is the sorted set of values that wait for their deadline. Each member is an
//!   *entry*: an id, a length and the *payload*, which is the encoded value. Redisson changed the
//!   byte *layout* of an entry in 3.21.1, and a member that no version can parse is *junk*.
//! - The *transfer task* moves due values to the *ready list*, from which consumers get them.
//! - The *order list* is Redisson's second copy of the pending entries, in offer order, which
//!   Java's `remove` and `size` read. See [`OrderList`](crate::OrderList).
//! - A value is *in flight* while a [worker](crate::worker) holds it or it waits for a retry or for
//!   its key. A *dead letter* is a value that workers have given up on.

// Each file adds the methods of its topic to `Inspector`.
mod actions; // changes to values and settings
mod adopt; // takes over a plain sorted set
mod backup; // export, import and move
mod check; // tries a codec on live values
mod discover; // finds the queues of a database
mod doctor; // diagnosis and repair
mod for_cli; // hidden calls that only the command needs
mod inspector;
mod schedules;
mod stats;
mod values; // listings and searches

pub use self::actions::{Action, Selection};
pub use self::adopt::{Adoption, AdoptionPlan, ScoreUnit};
pub use self::backup::{Export, Import, Imported, Move, MoveStep};
pub use self::check::{Check, Mismatch, Verdict};
pub use self::doctor::{Finding, Layouts, Problem, Repairs, Severity};
pub use self::inspector::Inspector;
pub use self::schedules::Scheduled;
pub use self::stats::Stats;
pub(crate) use self::stats::set_gauges;
pub use self::values::{
    DeadFilter, FoundIn, HistorySearch, Hit, Item, Listing, Search, Selector, State,
};
// Only the command needs these.
#[doc(hidden)]
pub use self::{
    backup::MAX_EXPORT_LINE_BYTES,
    values::{Cursor, Page, field_text},
};
pub use crate::job_id::JobId;
pub use crate::store::{Event, EventKind, Gap, GapCause, HistoryLimit};
