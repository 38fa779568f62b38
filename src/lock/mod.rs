//! Redisson's `RLock`, which Java and Rust services can hold against each other. Needs the feature
//! `lock`.
//!
//! A [`Lock`] is held for a limited time, the *lease*, which its [`LockGuard`] keeps renewing. So
//! the lock of a process that dies is free again when that lease ends.
//!
//! This is the plain lock only: not Redisson's fair, read-write or fenced ones.

mod guard;
mod handle;
mod holder;

pub use self::guard::LockGuard;
pub use self::handle::Lock;
