//! Offering, cancelling and taking, on each kind of queue.

mod backlog;
mod bad_input;
mod blocking;
mod bounded;
mod delayed;
mod delivery;
mod held;
mod interop;
mod keyed;
mod large_values;
mod scans;
mod sharded;
mod undecodable;
