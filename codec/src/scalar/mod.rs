//! The JDK's value classes that Rust sees as text: decimals, times, UUIDs, and strings themselves.

pub mod decimal;
pub mod time;
pub(crate) mod utf16;

use crate::error::{Result, error};

/// The error leaves out the parser's own, which quotes the text.
pub fn parse_uuid(text: &str) -> Result<uuid::Uuid> {
    uuid::Uuid::try_parse(text).map_err(|_| error!("the string is not a UUID"))
}
