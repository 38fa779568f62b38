//! Takes a whole queue elsewhere: to a file and back, or to another queue.

mod existing_values;
mod export;
mod file;
mod import;
mod import_pass;
mod mover;
mod scan;
mod settings;

pub use self::export::Export;
pub use self::file::MAX_EXPORT_LINE_BYTES;
pub use self::import::{Import, Imported};
pub use self::mover::{Move, MoveStep};
