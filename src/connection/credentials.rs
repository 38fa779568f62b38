//! Credentials that change while the client runs.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::time::timeout;

use crate::{Error, ErrorKind, Result};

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
    pub(super) username: Option<String>,
    pub(super) password: String,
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
    /// The client replaces each socket once two thirds of the time that was left at its login have
    /// passed. It does so between two commands, so that no reply is lost.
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

/// The user's function. Its error is already text.
#[derive(Clone)]
pub(crate) struct Provider(
    Arc<dyn Fn() -> BoxFuture<'static, Result<Credentials, String>> + Send + Sync>,
);

impl Provider {
    pub(crate) fn new<F, E>(provide: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Credentials, E>> + Send + 'static,
        E: fmt::Display,
    {
        let as_text = |outcome: Result<_, E>| outcome.map_err(|error| format!("{error:#}"));
        Self(Arc::new(move || provide().map(as_text).boxed()))
    }

    pub(super) async fn ask(&self, limit: Duration) -> Result<Credentials> {
        let asking = AssertUnwindSafe(async { (self.0)().await }).catch_unwind();
        let why = match timeout(limit, asking).await {
            Ok(Ok(Ok(credentials))) => return Ok(credentials),
            Ok(Ok(Err(error))) => error,
            Ok(Err(_)) => "it panicked".to_owned(),
            Err(_) => format!("no answer within {limit:?}"),
        };
        Err(Error::new(ErrorKind::Denied, format_args!("cannot get credentials: {why}")))
    }
}

impl PartialEq for Provider {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Provider").finish_non_exhaustive()
    }
}
