//! Credentials that change while the client runs.

use std::fmt;
use std::time::{Duration, SystemTime};

/// A password or token, from the function given to
/// [`ClientBuilder::credentials_provider`](crate::ClientBuilder::credentials_provider).
///
/// ```
/// use std::time::{Duration, SystemTime};
/// use redisson_queue::Credentials;
///
/// let in_an_hour = SystemTime::now() + Duration::from_secs(3600);
/// let credentials = Credentials::new("token").username("orders").expires_at(in_an_hour);
/// assert!(!format!("{credentials:?}").contains("token"));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Credentials {
    pub(crate) username: Option<String>,
    pub(crate) password: String,
    expires_at: Option<SystemTime>,
}

impl Credentials {
    /// Makes credentials from a password or token. They do not expire, and are for the user that
    /// the client's settings name.
    pub fn new(password: impl Into<String>) -> Self {
        Self { username: None, password: password.into(), expires_at: None }
    }

    /// Logs in as this user, in place of the user that the client's settings name.
    pub fn username(mut self, username: impl Into<String>) -> Self {
        self.username = Some(username.into());
        self
    }

    /// Sets the time at which the server stops accepting these credentials.
    ///
    /// Once two thirds of their time have passed, the client asks for new credentials and replaces
    /// each socket. It does so between two commands, so that no reply is lost.
    pub fn expires_at(mut self, time: SystemTime) -> Self {
        self.expires_at = Some(time);
        self
    }

    pub(super) fn time_left(&self) -> Option<Duration> {
        self.expires_at.map(|time| time.duration_since(SystemTime::now()).unwrap_or_default())
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials")
            .field("username", &self.username)
            .field("expires_at", &self.expires_at)
            .finish_non_exhaustive()
    }
}
