//! The sockets that a client keeps open, and the commands that wait to be written to them.
//!
//! `sockets` hands sockets out, and keeps those for blocking calls in `idle` between two uses.
//! `deferred` holds a command back for a moment. It then becomes `queued`: in line on its socket.

pub(super) mod deferred;
mod idle;
pub(super) mod queued;
pub(super) mod sockets;
