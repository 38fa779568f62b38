//! An operator's changes to a queue's values and settings.

mod capacity;
mod dead_letters;
#[cfg(feature = "testing")]
mod make_due;
mod reschedule;
pub(crate) mod selection;
mod settings;
mod waiting_retries;
