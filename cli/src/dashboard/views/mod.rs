//! The HTML. `maud` escapes all text, and nothing here is marked as safe to leave unescaped.
//!
//! An element with an `id` and `data-live` is drawn again every two seconds by `assets/live.js`.

mod charts;
mod confirm;
mod findings;
mod frame;
mod overview;
mod queue;
mod table;
mod value;
mod words;

pub use self::charts::Ahead;
pub use self::confirm::{Subject, confirm};
pub use self::frame::{refusal, status};
pub use self::overview::overview;
pub use self::queue::queue;
pub use self::table::Values;
pub use self::value::value;
