//! Finds what is wrong with queues and their servers, and repairs what is safe to repair.
//!
//! | File | Job |
//! |---|---|
//! | `diagnose` | runs all the examinations below |
//! | `queue` | examines whether a queue's keys are sound and agree with each other |
//! | `stalls` | compares two samples of a queue, to find values that nobody moves |
//! | `capacity` | examines the room of a bounded queue |
//! | `server` | examines each master's settings and clock |
//! | `finding` | the kinds of problem, each with its effect and cure |
//! | `layouts` | counts pending entries by which Redisson versions can parse them |
//! | `near_names` | suggests the queue that a mistyped name was meant for |
//! | `repair` | makes the repairs |

mod capacity;
mod diagnose;
mod finding;
mod layouts;
mod near_names;
mod queue;
mod repair;
mod server;
mod stalls;

pub use self::finding::{Finding, Problem, Severity};
pub use self::layouts::Layouts;
pub(super) use self::near_names::nearest_names;
pub use self::repair::Repairs;
