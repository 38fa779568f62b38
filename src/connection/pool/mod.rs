//! The sockets that a client keeps open, and the commands that wait to be written to them.
//!
//! `sockets` hands sockets out, and keeps those for blocking calls in `idle` between two uses.
//! `deferred` holds a command back for a moment. It then becomes `queued`: in line on its socket.

pub(crate) mod deferred;
mod idle;
pub(crate) mod queued;
pub(crate) mod sockets;
