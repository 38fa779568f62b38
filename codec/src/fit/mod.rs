//! Tells whether a payload fits the values that a queue already has, so that Java can read it.
//!
//! The crate `redisson-queue` uses this to guard its writes. It is not meant for other callers.
//!
//! A [`Shape`] is the format of a payload without its content; `payload` and `json` find it. A [`Guard`]
//! compares the shape of each write with the [`Evidence`], a few of the queue's values. `readable` compares
//! the codecs, and `kind` the classes. `pairs` and `places` deal with the UUIDs and times that some
//! Jackson mappers write in a pair with their class.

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
