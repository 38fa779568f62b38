//! The HTML. `maud` escapes all text, and nothing here is marked as safe to leave unescaped.
//!
//! An element with an `id` and `data-live` is drawn again every two seconds by `assets/live.js`, from
//! the URL that its page names as its source.
//!
//! Each `*_page` file draws one page, inside `layout`. The other files draw parts of pages: `value_list`
//! the values on a queue's page, `table` their rows, and `words` numbers, times and names.

mod charts;
mod confirm_page;
mod findings;
mod layout;
mod overview_page;
mod pager;
mod queue_page;
mod schedules;
mod table;
mod trace_page;
mod value_list;
mod value_page;
mod words;

pub use self::charts::ChartRange;
pub use self::confirm_page::confirm;
pub use self::layout::{error_page, status};
pub use self::overview_page::overview;
pub use self::queue_page::{NO_SUCH_QUEUE, queue};
pub use self::trace_page::trace;
pub use self::value_list::Values;
pub use self::value_page::value;
