//! Who is let in: whoever has the password or, without one, the token in the printed link.

use std::time::Duration;

use anyhow::{Result, ensure};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use subtle::ConstantTimeEq;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until, timeout};

use crate::dashboard::random::random_text;

const SHORTEST_PASSWORD: usize = 12;
/// After a wrong guess, no other is looked at for this long.
const PAUSE: Duration = Duration::from_millis(250);
/// A guess that waits longer for its turn is turned away.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

pub enum Secret {
    Password(String),
    Token(String),
}

impl Secret {
    pub fn password(password: String) -> Result<Self> {
        ensure!(
            password.chars().count() >= SHORTEST_PASSWORD,
            "the dashboard's password needs at least {SHORTEST_PASSWORD} characters"
        );
        Ok(Self::Password(password))
    }

    pub fn random_token() -> Self {
        Self::Token(random_text())
    }
}

pub struct Login {
    secret: Secret,
    /// The `NAME=VALUE` that a browser gets once it has shown the secret. With a token, the cookie
    /// alone lets a request in. With a password it does not, since a browser sends cookies to every
    /// port of the host. It then only spares the request the wait behind others' wrong guesses.
    cookie: String,
    cookie_attributes: String,
    /// The earliest time at which the next guess is answered.
    next_check: Mutex<Instant>,
}

impl Login {
    pub fn new(secret: Secret, port: u16, base_path: &str, is_behind_tls: bool) -> Self {
        let path = if base_path.is_empty() { "/" } else { base_path };
        let secure = if is_behind_tls { "; Secure" } else { "" };
        Self {
            secret,
            cookie: format!("redisson_queue_{port}={}", random_text()),
            cookie_attributes: format!("Path={path}; HttpOnly; SameSite=Lax{secure}"),
            next_check: Mutex::new(Instant::now()),
        }
    }

    /// What the printed link has after its path.
    pub fn query(&self) -> String {
        match &self.secret {
            Secret::Token(token) => format!("?token={token}"),
            Secret::Password(_) => String::new(),
        }
    }

    /// Lets a request in, with the cookie to set if it has none yet, or gives the response that
    /// refuses it.
    pub async fn admit(
        &self,
        headers: &HeaderMap,
        query: &str,
    ) -> Result<Option<HeaderValue>, Response> {
        let has_cookie = self.has_cookie(headers);
        let (secret, guess) = match &self.secret {
            Secret::Token(_) if has_cookie => return Ok(None),
            Secret::Token(token) => {
                let in_link = query.split('&').find_map(|pair| pair.strip_prefix("token="));
                (token, in_link.map(str::to_owned).or_else(|| basic_password(headers)))
            }
            Secret::Password(password) => (password, basic_password(headers)),
        };
        let Some(guess) = guess else { return Err(self.refusal()) };
        let is_right = are_equal(&guess, secret);
        if has_cookie && is_right {
            return Ok(None);
        }
        // A right guess waits too, or a guesser could tell it by its speed.
        if timeout(LONGEST_WAIT, self.wait_for_turn(is_right)).await.is_err() {
            let text = "There have been too many wrong passwords. Try again in a moment.";
            let when = [(header::RETRY_AFTER, "2")];
            return Err((StatusCode::TOO_MANY_REQUESTS, when, text).into_response());
        }
        let cookie = format!("{}; {}", self.cookie, self.cookie_attributes);
        if is_right { Ok(cookie.try_into().ok()) } else { Err(self.refusal()) }
    }

    async fn wait_for_turn(&self, is_right: bool) {
        let mut next_check = self.next_check.lock().await;
        sleep_until(*next_check).await;
        if !is_right {
            *next_check = Instant::now() + PAUSE;
        }
    }

    fn has_cookie(&self, headers: &HeaderMap) -> bool {
        let lines = headers.get_all(header::COOKIE).into_iter().map(HeaderValue::as_bytes);
        let mut cookies = lines.flat_map(|line| line.split(|byte| *byte == b';'));
        cookies.any(|cookie| cookie.trim_ascii().ct_eq(self.cookie.as_bytes()).into())
    }

    fn refusal(&self) -> Response {
        let status = StatusCode::UNAUTHORIZED;
        if let Secret::Token(_) = self.secret {
            let text = "Open the link that the dashboard printed as it started.";
            return (status, text).into_response();
        }
        let challenge = "Basic realm=\"redisson-queue\", charset=\"UTF-8\"";
        (status, [(header::WWW_AUTHENTICATE, challenge)], "A password is needed.").into_response()
    }
}

fn basic_password(headers: &HeaderMap) -> Option<String> {
    let (scheme, login) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let login = String::from_utf8(BASE64_STANDARD.decode(login.trim()).ok()?).ok()?;
    scheme.eq_ignore_ascii_case("basic").then_some(login.split_once(':')?.1.to_owned())
}

fn are_equal(one: &str, other: &str) -> bool {
    one.as_bytes().ct_eq(other.as_bytes()).into()
}
