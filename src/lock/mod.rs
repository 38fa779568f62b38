//! Redisson's `RLock`, by which Java and Rust services exclude each other. Needs the feature
//! `lock`.
//!
//! A [`Lock`] is held for a limited time, the *lease*, which its [`LockGuard`] keeps renewing. So
//! the lock of a process that dies is free again when that lease ends.
//!
//! This is the plain lock only: not Redisson's fair, read-write or fenced ones.

// `LockGuard`, which renews the lease.
mod guard;
// `Lock`, which waits for the lock.
mod handle;
// The calls to Redis of one try at the lock, and the unlock on drop.
mod holder;

pub use self::guard::LockGuard;
pub use self::handle::Lock;
