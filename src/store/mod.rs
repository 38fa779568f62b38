//! All that knows how a queue is stored in Redis: key names, entries and scripts.
//! `docs/architecture.md` describes them.
//!
//! No other module builds a request. So each method here alone decides whether its call may be sent
//! again when a reply is lost, on which exactly-once delivery depends.
//!
//! | Folder | Holds |
//! |---|---|
//! | `write/` | offers and pushes |
//! | `pending/`, `order_list/` | the values that wait for their deadline; Redisson's second copy of them |
//! | `ready/`, `pop/`, `capacity/` | the ready list; takes from it; the room in a bounded one |
//! | `jobs/` | what workers have claimed: leases, retries and dead letters |
//! | `read/`, `backup/`, `lock/` | counts and pages; exports, imports and moves; Redisson's lock |
//! | `history/` | what has happened to the values |
//! | `schedules/` | values that recur |
//! | `discovery/` | finds queues, also by a pattern |
//! | `braces/` | which of the names `q` and `{q}` is in use |
//! | `script/`, `lua/` | how a script is declared; the Lua functions that several folders use |

#[macro_use]
mod script;

mod backup;
mod batch_size;
mod braces;
mod capacity;
mod catalog;
mod context;
mod discovery;
mod history;
mod jobs;
mod keys;
#[cfg(feature = "lock")]
mod lock;
mod order_list;
mod pending;
mod pop;
mod queue;
mod read;
mod ready;
mod redis_clock;
mod schedules;
pub(crate) mod server;
mod write;

pub(crate) use self::backup::batch::{BackupBatch, BatchOutcome, Destination, Mark, Sender};
pub(crate) use self::backup::outbox::{Label, Packing};
pub(crate) use self::backup::packed_value::{BACKUP_BATCH_VALUES, PackedKind, PackedValue};
pub(crate) use self::batch_size::{BATCH_BYTES, BATCH_VALUES, batches};
pub(crate) use self::braces::Proof;
pub(crate) use self::capacity::Occupancy;
pub(crate) use self::capacity::counters::Bound;
pub(crate) use self::catalog::{Catalog, Prefix};
pub(crate) use self::discovery::Searcher;
pub(crate) use self::discovery::pattern::NamePattern;
pub(crate) use self::discovery::presence::{Presence, Sought};
pub(crate) use self::discovery::scan::{queues_with_keys, queues_with_listeners};
pub(crate) use self::history::EventReader;
pub use self::history::event::{Event, EventKind};
pub use self::history::limit::{Gap, GapCause, HistoryLimit};
pub(crate) use self::jobs::claim::{Claim, ClaimTerms, ClaimedJob};
pub(crate) use self::jobs::dead_letters::DeadAction;
pub(crate) use self::jobs::edit_job::{JOB_CANCELLED, RETRY_MOVED};
pub(crate) use self::jobs::lines::{KeyHash, KnownKeys, has_key, waits_for_key};
pub(crate) use self::jobs::records::record::JobRecord;
pub(crate) use self::jobs::records::{JobRow, JobSet};
pub(crate) use self::jobs::release::LeaseScope;
pub(crate) use self::jobs::settle::{Fence, Settled, Settlement, Verdict};
pub(crate) use self::jobs::waiting_retries::{Change, change_retries};
#[cfg(feature = "lock")]
pub(crate) use self::lock::{Holder, LockAttempt, LockStore};
pub use self::order_list::mode::OrderList;
pub(crate) use self::order_list::numbering::finder::PositionFinder;
pub(crate) use self::order_list::numbering::snapshot::{Sighting, Snapshot};
pub(crate) use self::order_list::numbering::{
    LONGEST_NUMBERED, Numbering, Probe, Reading, SHORTEST_NUMBERED,
};
pub(crate) use self::order_list::sort::Disorder;
pub(crate) use self::order_list::sort::promote::{Effort, Promotion, PromotionOutcome};
pub(crate) use self::order_list::sort::resort::ResortStep;
pub(crate) use self::order_list::sort::search_limit::SearchLimit;
pub(crate) use self::pending::adopt::{Scale, SourceSet};
pub(crate) use self::pending::cancel::Removal;
pub(crate) use self::pending::find::value_filter::ValueFilter;
pub(crate) use self::pending::transfer::{TransferTerms, Transferred};
pub(crate) use self::pending::{Locator, entry};
pub(crate) use self::pop::held::{Closing, HeldList};
pub(crate) use self::pop::{Hold, Payloads, PoppedOne};
pub(crate) use self::queue::Store;
pub(crate) use self::read::delivered::{Delivered, Whereabouts};
pub(crate) use self::read::page::{Collection, StoredValue};
pub(crate) use self::read::place::{Neighbours, Place};
pub(crate) use self::read::samples::{LARGEST_SAMPLED, Newest};
pub(crate) use self::read::stats::{Counts, Heads};
pub(crate) use self::read::step_size::StepSize;
pub(crate) use self::ready::end::End;
pub(crate) use self::ready::{MAX_FILTER_VALUES, POLL_INTERVAL};
pub(crate) use self::redis_clock::{Deadline, MAX_SKEW_MILLIS};
pub(crate) use self::schedules::{DueRun, DueRuns, StoredSchedule};
pub(crate) use self::write::apply::Found;
pub use self::write::kinds::IfPending;
pub(crate) use self::write::kinds::{NewEntry, Write};
pub(crate) use self::write::receipt::Receipt;
