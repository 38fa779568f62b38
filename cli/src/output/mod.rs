//! What commands print: lines of values for programs, and text for people.

pub mod counts;
pub mod items;
pub mod line_writer;
pub mod matches;
pub mod modes;
#[cfg(unix)]
pub mod pipe;
pub mod repairs;
pub mod shell_commands;
pub mod terminal;
