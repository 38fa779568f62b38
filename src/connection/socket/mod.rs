//! One socket to one server: opening it, and reading and writing it.
//!
//! `dialer` opens a socket, logs in and checks the server's `role`; where there are several
//! addresses, `first_success` tries them. The result is a `link`, whose `driver` moves the bytes
//! and whose `traffic` tells when the server has been silent for too long.

pub(super) mod dialer;
mod driver;
pub(super) mod first_success;
pub(super) mod link;
mod role;
pub(super) mod traffic;
