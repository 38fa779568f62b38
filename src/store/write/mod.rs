//! Offers and pushes, which apply exactly once however often they are sent.

pub(crate) mod apply;
pub(crate) mod kinds;
pub(crate) mod receipt;
