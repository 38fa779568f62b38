//! Gives each new socket its login.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::credentials::Credentials;
use super::settings::{Login, Settings};
use crate::Result;
use crate::lifecycle::{Trouble, Troubles};

/// Keeps a provider that gives nearly expired tokens from being asked without a pause.
const SHORTEST_TENURE: Duration = Duration::from_millis(500);

/// A login for one new socket.
pub(super) struct Grant {
    pub login: Login,
    pub renew_at: Option<Instant>,
}

/// Hands out logins, from the settings or from their provider.
#[derive(Default)]
pub(super) struct Keyring {
    /// The provider's last answer, which serves while the provider fails, until it expires.
    last: Mutex<Option<Credentials>>,
    trouble: Mutex<Option<Trouble>>,
}

impl Keyring {
    pub(super) async fn grant(&self, settings: &Settings, troubles: &Troubles) -> Result<Grant> {
        let Some(provider) = &settings.credentials else {
            return Ok(Grant { login: settings.login.clone(), renew_at: None });
        };
        let credentials = match provider.ask(settings.connect_timeout).await {
            Ok(credentials) => {
                *self.trouble.lock() = None;
                self.last.lock().insert(credentials).clone()
            }
            Err(error) => {
                let last = self.last.lock().clone();
                let Some(last) = last.filter(|last| last.time_left() != Some(Duration::ZERO))
                else {
                    return Err(error);
                };
                if self.trouble.lock().replace(troubles.report(&error).fading()).is_none() {
                    tracing::warn!(%error, "logging in with the last credentials");
                }
                last
            }
        };
        let tenure = credentials.time_left().map(|left| (left / 3 * 2).max(SHORTEST_TENURE));
        let username = credentials.username.or_else(|| settings.login.username.clone());
        Ok(Grant {
            login: Login { username, password: Some(credentials.password) },
            renew_at: tenure.and_then(|tenure| Instant::now().checked_add(tenure)),
        })
    }
}
