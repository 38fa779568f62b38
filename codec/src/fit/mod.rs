//! Tells whether a payload fits the values that a queue already has, so that Java can read it.
//!
//! The crate `redisson-queue` uses this to guard its writes. It is not meant for other callers.

mod evidence;
mod guard;
mod json;
mod kind;
mod pairs;
mod payload;
mod places;
mod readable;
mod shape;

pub use self::evidence::{Evidence, Sample};
pub use self::guard::Guard;
pub(crate) use self::pairs::Pairs;
pub use self::shape::{Shape, Shapes};
