//! The user name and password of each new socket, which can change while the client runs.
//!
//! `current_login` takes them from the settings, or from the user's `provider` of `credentials`.

pub(super) mod credentials;
pub(super) mod current_login;
pub(super) mod provider;
