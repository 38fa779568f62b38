//! An operator's changes to a queue's values and settings.
//!
//! `cancel`, `deliver`, `reschedule` and `dead_letters` act on values that the caller names, and
//! `selection` does the same in bulk, to values that a search has found. `store::change_retries` has the
//! part of a cancel, a delivery or a reschedule that reaches values which wait for a worker's retry.

mod cancel;
mod dead_letters;
mod deliver;
#[cfg(feature = "testing")]
mod make_due;
mod release;
mod reschedule;
mod selection;
mod settings;

pub use self::selection::{Action, Selection};
