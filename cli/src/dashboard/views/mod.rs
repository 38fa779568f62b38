//! The HTML. `maud` escapes all text, and nothing here is marked as safe to leave unescaped.
//!
//! An element with an `id` and `data-live` is drawn again every two seconds by `assets/live.js`, from
//! the address that its page names as its source.

mod charts;
mod confirm;
mod findings;
mod frame;
mod overview;
mod pager;
mod queue;
mod table;
mod value;
mod values;
mod words;

pub use self::charts::Ahead;
pub use self::confirm::confirm;
pub use self::frame::{refusal, status};
pub use self::overview::overview;
pub use self::queue::{NO_SUCH_QUEUE, queue};
pub use self::value::value;
pub use self::values::Values;
