//! Reads a queue's values: listings, pages and searches.
//!
//! | File | Job |
//! |---|---|
//! | `list` | streams all values in one state |
//! | `find` | searches those streams |
//! | `history` | searches what has happened to the values, and sets how much of that is kept |
//! | `conditions`, `dead_filter` | decide whether one value matches a search |
//! | `fields`, `text_match` | split a decoded value into fields, and compare each with the text |
//! | `selector` | names one value by its ticket, key or id |
//! | `page`, `cursor` | read one value or one page of values, for the dashboard |

mod conditions;
mod cursor;
mod dead_filter;
mod fields;
mod find;
mod history;
mod list;
mod page;
mod selector;
mod text_match;

pub use self::conditions::FoundIn;
pub use self::cursor::Cursor;
pub use self::dead_filter::DeadFilter;
pub use self::fields::field_text;
pub use self::find::{Hit, Search};
pub use self::history::HistorySearch;
pub use self::list::{Item, Listing, State};
pub use self::page::Page;
pub use self::selector::Selector;
pub(super) use self::selector::split_selectors;
