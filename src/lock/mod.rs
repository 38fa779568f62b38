//! Redisson's `RLock`, by which Java and Rust services exclude each other. Needs the feature
//! `lock`.
//!
//! A [`Lock`] is held for a limited time, the *lease*, which its [`LockGuard`] keeps renewing. So
//! the lock of a process that dies is free again when that lease ends.
//!
//! This is the plain lock only: not Redisson's fair, read-write or fenced ones.

mod guard; // `LockGuard`, which renews the lease
mod handle; // `Lock`, which waits for the lock
mod holder; // the calls to Redis of one try at the lock, and the unlock on drop

pub use self::guard::LockGuard;
pub use self::handle::Lock;
