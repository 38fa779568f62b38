//! Decides which requests are answered, and tells browsers to run nothing but our own files.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::login::Login;

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub struct Access {
    login: Login,
    /// As they were given, with any port, in lower case.
    allowed_hosts: Vec<String>,
}

impl Access {
    pub fn new(login: Login, allowed_hosts: &[String]) -> Self {
        Self {
            login,
            allowed_hosts: allowed_hosts.iter().map(|it| it.to_ascii_lowercase()).collect(),
        }
    }

    /// Lets a request in, with any cookie to set, or gives the response that refuses it.
    async fn admit(&self, request: &Parts) -> Result<Option<HeaderValue>, Response> {
        let forbidden = |text: &'static str| Err((StatusCode::FORBIDDEN, text).into_response());
        let headers = &request.headers;
        if !self.knows_host(headers) {
            return forbidden(
                "This host name is not allowed. Start the dashboard with --allow-host NAME.",
            );
        }
        let cookie = self.login.admit(headers, request.uri.query().unwrap_or_default()).await?;
        if !request.method.is_safe() && !self.is_from_our_page(headers) {
            return forbidden(
                "A change has to come from the dashboard's own page. Behind a proxy, pass --allow-host NAME[:PORT].",
            );
        }
        Ok(cookie)
    }

    /// Whether `Host` is an IP address, `localhost` or an allowed name. Any other may be an
    /// attacker's name that has been pointed at this machine (DNS rebinding).
    fn knows_host(&self, headers: &HeaderMap) -> bool {
        text(headers, "host").and_then(host_of).is_some_and(|host| {
            host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
                || host == "localhost"
                || self.allowed_hosts.iter().any(|it| host_of(it).as_ref() == Some(&host))
        })
    }

    /// Guards against cross-site request forgery. Browsers send `Sec-Fetch-Site` only to HTTPS and
    /// loopback, and otherwise `Origin`. A request with neither is from no browser, so no other
    /// site can have made it.
    fn is_from_our_page(&self, headers: &HeaderMap) -> bool {
        if let Some(site) = headers.get("sec-fetch-site") {
            return site == "same-origin";
        }
        // A proxy may have replaced `Host`.
        let is_ours = |host| {
            Some(host) == text(headers, "host") || self.allowed_hosts.iter().any(|it| it == host)
        };
        let origin = text(headers, "origin").and_then(|origin| origin.split_once("://"));
        !headers.contains_key("origin") || origin.is_some_and(|(_, host)| is_ours(host))
    }
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn host_of(authority: &str) -> Option<String> {
    Some(authority.parse::<Authority>().ok()?.host().to_ascii_lowercase())
}

pub async fn guard(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    let mut response = match access.admit(&head).await {
        Ok(cookie) => {
            let mut response = next.run(Request::from_parts(head, body)).await;
            response.headers_mut().extend(cookie.map(|cookie| (header::SET_COOKIE, cookie)));
            response
        }
        Err(refusal) => refusal,
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
