//! Takes a whole queue elsewhere: to a file and back, or to another queue.
//!
//! | File | Job |
//! |---|---|
//! | `export`, `import`, `mover` | the three public calls |
//! | `file` | the lines of an export file, and their checksums |
//! | `scan` | reads every value of a queue |
//! | `import_pass` | how far an import has come, so that it can be resumed |
//! | `existing_values` | which of a file's values the queue already has |
//! | `settings` | copies a queue's settings |

mod existing_values;
mod export;
mod file;
mod import;
mod import_pass;
mod mover;
mod scan;
mod schedules;
mod settings;

pub use self::export::Export;
pub use self::file::MAX_EXPORT_LINE_BYTES;
pub use self::import::{Import, Imported};
pub use self::mover::{Move, MoveStep};
