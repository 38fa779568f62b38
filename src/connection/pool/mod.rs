//! The sockets that a client keeps open, and the commands that wait to be written to them.

pub(crate) mod deferred;
mod idle;
pub(crate) mod queued;
pub(crate) mod sockets;
