//! What commands print: lines of values for programs, and text for people.
//!
//! | File | Job |
//! |---|---|
//! | `terminal` | writes to stdout and stderr, shows progress, and asks for confirmation |
//! | `items` | the lines of `list` and `find` |
//! | `line_writer`, `pipe` | the output of `take`, which has to know which lines were read |
//! | `counts`, `matches`, `modes`, `repairs`, `shell_commands` | wording that the dashboard uses too |

pub mod counts;
pub mod items;
pub mod line_writer;
pub mod matches;
pub mod modes;
#[cfg(unix)]
mod pipe;
pub mod repairs;
pub mod shell_commands;
pub mod terminal;
