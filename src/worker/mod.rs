//! At-least-once consumers: leases, retries and dead letters on the same ready list that Java uses.
//!
//! [`Worker`] runs a handler on each value and settles it. [`Receiver`] hands out each [`Delivery`]
//! for you to settle. [`Inspector`](crate::inspect::Inspector) lists, retries and purges dead
//! letters, and returns what workers hold to the ready list. Both need Redis 6.2.

mod attendant;
mod blocker;
mod brake;
mod cancellation;
mod claimer;
mod delivery;
mod failure;
mod hub;
mod intake;
mod job;
mod lease;
mod lookout;
mod receiver;
mod runner;
mod search;
mod settler;
mod terms;

pub use self::cancellation::Cancellation;
pub use self::delivery::Delivery;
pub use self::failure::Failure;
pub use self::job::Job;
pub use self::receiver::Receiver;
pub use self::runner::Worker;
