//! The commands that take a whole queue elsewhere, or bring one in.

pub mod adopt;
pub mod export;
pub mod import;
pub mod move_queue;

pub mod export_import {
    pub use super::{export::Args as ExportArgs, import::Args as ImportArgs};
}
