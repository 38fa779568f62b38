//! Offers and pushes, which apply exactly once however often they are sent. `kinds` has the kinds of
//! write, `apply` sends a batch of them to its script, and a `receipt` tells a repeat from a new batch.

pub(crate) mod apply;
pub(crate) mod kinds;
pub(crate) mod receipt;
