//! The commands that put values in, find them and take them out.

mod backup;
mod basics;
mod clocks;
pub mod finding;
mod formats;
mod history;
mod many;
mod migration;
mod sorting;
mod taking;
mod terminal;
mod tutorial;
