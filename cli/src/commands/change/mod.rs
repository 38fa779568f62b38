//! The commands that change values which a queue already has. `selector` has the options that several
//! of them share.

pub mod cancel;
pub mod dead;
pub mod deliver;
pub mod release;
pub mod reschedule;
mod selector;
