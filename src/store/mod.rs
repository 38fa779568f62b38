//! All that knows how a queue is stored in Redis: key names, entries and scripts.
//! `docs/architecture.md` describes them.
//!
//! No other module builds a request. So each method here alone decides whether its call may be sent
//! again when a reply is lost, on which exactly-once delivery depends.

mod batches;
mod bound;
mod catalog;
mod census;
mod controls;
mod end;
pub(crate) mod entry;
mod freight;
mod held;
mod job_record;
mod jobs;
mod keys;
mod keyspace;
mod list_walk;
#[cfg(feature = "lock")]
mod lock;
mod mode;
mod order;
mod outbox;
mod pace;
mod parcel;
mod pending;
mod place;
mod pops;
mod queue;
mod reach;
mod ready;
mod ready_removal;
mod rebuild;
mod receipt;
mod records;
mod redis_clock;
mod room;
mod samples;
mod scan;
#[cfg(test)]
mod script_rules;
mod scripts;
pub(crate) mod server;
mod set_walk;
mod settlement;
mod sieve;
mod sorting;
mod source_set;
mod spelling;
mod transfer;
mod window;
mod write;
mod writes;

pub(crate) use self::batches::{BATCH_BYTES, BATCH_VALUES, batches};
pub(crate) use self::bound::Bound;
pub(crate) use self::catalog::{Catalog, Prefix};
pub(crate) use self::census::{Counts, Heads};
pub(crate) use self::end::End;
pub(crate) use self::freight::{Consignment, Destination, Mark, Sender, Unpacked};
pub(crate) use self::held::{Closing, HeldList};
pub(crate) use self::job_record::JobRecord;
pub(crate) use self::jobs::{Claim, ClaimTerms, ClaimedJob, DeadAction, LeaseScope, RETRY_MOVED};
pub(crate) use self::keys::QueueName;
#[cfg(feature = "lock")]
pub(crate) use self::lock::{Bid, Holder, LockStore};
pub use self::mode::OrderList;
pub(crate) use self::outbox::{Label, Packing};
pub(crate) use self::pace::Pace;
pub(crate) use self::parcel::{BATCH_PARCELS, Parcel, ParcelKind};
pub(crate) use self::pending::Locator;
pub(crate) use self::place::{Neighbours, Place};
pub(crate) use self::pops::{Hold, Payloads, PoppedOne};
pub(crate) use self::queue::Store;
pub(crate) use self::reach::Reach;
pub(crate) use self::ready::{MAX_FILTER_VALUES, POLL_INTERVAL};
pub(crate) use self::receipt::Receipt;
pub(crate) use self::records::{JobRow, JobSet};
pub(crate) use self::redis_clock::{Deadline, MAX_SKEW_MILLIS};
pub(crate) use self::room::Occupancy;
pub(crate) use self::samples::{LARGEST_SAMPLED, Newest};
pub(crate) use self::settlement::{Fence, Settled, Settlement, Verdict};
pub(crate) use self::sieve::Sieve;
pub(crate) use self::sorting::{Disorder, Effort, Promotion, PromotionOutcome, ResortStep};
pub(crate) use self::source_set::{Scale, SourceSet};
pub(crate) use self::spelling::Proof;
pub(crate) use self::transfer::{TransferTerms, Transferred};
pub(crate) use self::window::{Shelf, Shelved};
pub use self::write::IfPending;
pub(crate) use self::write::{NewEntry, Write};
pub(crate) use self::writes::Found;
