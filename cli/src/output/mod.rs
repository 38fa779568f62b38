//! What commands print: lines of values for programs, and text for people.

pub mod cures;
pub mod items;
pub mod lines;
pub mod matches;
pub mod modes;
#[cfg(unix)]
pub mod pipe;
pub mod repairs;
pub mod terminal;
pub mod words;
