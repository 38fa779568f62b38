//! The commands that change values which a queue already has.

pub mod cancel;
pub mod dead;
pub mod deliver;
