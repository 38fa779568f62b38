//! An operator's changes to a queue's values and settings.

mod capacity;
mod controls;
mod dead_letters;
#[cfg(feature = "testing")]
mod make_due;
mod retries;
pub(crate) mod selection;
mod waiting;
