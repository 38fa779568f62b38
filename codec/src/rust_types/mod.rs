//! The Rust types that match a schema.
//!
//! `model` decides each type. `print` spells the types out, and `rebuild` does to a value what reading
//! it into them would, so that the two cannot disagree.

mod model;
mod print;
mod rebuild;

pub use self::print::types;
pub use self::rebuild::{Rebuilt, rebuild};
