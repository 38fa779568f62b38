//! Looks at queues, diagnoses them and mends them. Everything here works in short steps, on a live
//! queue, and starts no transfer task.

mod adopt;
mod check;
mod discover;
mod doctor;
mod finding;
mod inspector;
mod jobs;
mod list;
mod repair;
mod server;
mod stats;

pub use self::adopt::{Adoption, AdoptionPlan, ScoreUnit};
pub use self::check::{Check, Layouts, Mismatch};
pub use self::finding::{Finding, Problem, Severity};
pub use self::inspector::Inspector;
pub use self::jobs::JobId;
pub use self::list::{Item, Listing, State};
pub use self::repair::Repairs;
pub use self::stats::Stats;
