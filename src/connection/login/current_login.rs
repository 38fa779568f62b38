//! Gives each new socket its login.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::provider::Answer;
use crate::Result;
use crate::connection::settings::{Login, Settings};
use crate::lifecycle::{Trouble, Troubles};

/// No socket is replaced sooner, or a provider of nearly expired tokens would be asked without a pause.
const SHORTEST_LIFETIME: Duration = Duration::from_millis(500);

/// A login for one new socket.
pub(crate) struct SocketLogin {
    pub login: Login,
    pub renew_at: Option<Instant>,
    answer: Option<Arc<Answer>>,
    /// Whether the provider gave this login for an earlier socket, and so may have a better one by now.
    pub is_reused: bool,
}

impl SocketLogin {
    /// Has the provider asked again for the next socket.
    pub(crate) fn mark_refused(&self) {
        if let Some(answer) = &self.answer {
            answer.mark_refused();
        }
    }

    /// Takes back an earlier refusal, so that the next socket does not depend on the provider.
    pub(crate) fn mark_accepted(&self) {
        if let Some(answer) = &self.answer {
            answer.mark_accepted();
        }
    }
}

/// Hands out logins, from the settings or from their provider.
#[derive(Default)]
pub(crate) struct CurrentLogin {
    trouble: Mutex<Option<Trouble>>,
}

impl CurrentLogin {
    pub(crate) async fn for_new_socket(
        &self,
        settings: &Settings,
        troubles: &Troubles,
    ) -> Result<SocketLogin> {
        let Some(provider) = &settings.credentials else {
            let login = settings.login.clone();
            return Ok(SocketLogin { login, renew_at: None, answer: None, is_reused: false });
        };
        let (answer, is_reused) = match provider.current() {
            Some(answer) => (answer, true),
            None => {
                (provider.renew(settings.retry_timeout.max(settings.connect_timeout)).await?, false)
            }
        };
        let failure = provider.last_failure();
        let trouble = failure.as_ref().map(|error| troubles.report(error).fading());
        let was_fine = std::mem::replace(&mut *self.trouble.lock(), trouble).is_none();
        if let Some(error) = failure.filter(|_| was_fine) {
            tracing::warn!(%error, "logging in with the last credentials");
        }

        let lifetime = answer.lifetime().map(|lifetime| lifetime.max(SHORTEST_LIFETIME));
        let credentials = answer.credentials.clone();
        let username = credentials.username.or_else(|| settings.login.username.clone());
        Ok(SocketLogin {
            login: Login { username, password: Some(credentials.password) },
            renew_at: lifetime.and_then(|lifetime| Instant::now().checked_add(lifetime)),
            answer: Some(answer),
            is_reused,
        })
    }
}
