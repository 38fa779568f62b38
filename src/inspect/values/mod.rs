//! Shows a queue's values and changes nothing: listings, pages and searches.

mod conditions;
pub(crate) mod cursor;
pub(crate) mod dead_filter;
mod fields;
pub(crate) mod find;
pub(crate) mod list;
pub(crate) mod page;
pub(crate) mod selector;
mod text_match;
