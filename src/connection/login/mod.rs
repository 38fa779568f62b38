//! The user name and password of each new socket, which can change while the client runs.

pub(crate) mod credentials;
pub(crate) mod current_login;
pub(crate) mod provider;
