//! One socket to one server: opening it, and reading and writing it.

pub(crate) mod dialer;
mod driver;
pub(crate) mod first_success;
pub(crate) mod link;
mod role;
pub(crate) mod traffic;
