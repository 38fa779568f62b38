//! What commands print: lines of values for programs, and text for people.
//!
//! | File | Job |
//! |---|---|
//! | `terminal` | writes to stdout and stderr, shows progress, and asks for confirmation |
//! | `items` | the lines of `list` and `find` |
//! | `line_writer`, `pipe` | the output of `take`, which has to know which lines were read |
//! | `matches`, `wording` | the summary of a search, and other words that the dashboard uses too |

pub mod history;
pub mod items;
pub mod line_writer;
pub mod matches;
#[cfg(unix)]
mod pipe;
pub mod table;
pub mod terminal;
pub mod wording;
