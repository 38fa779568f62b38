//! What a request is answered with: a page, a redirect, or a page that says what went wrong.

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};
use maud::Markup;

use crate::dashboard::links::Params;
use crate::dashboard::state::app::App;
use crate::dashboard::views;

pub type Answer = Result<Response, PageError>;

/// Why a request cannot be answered as asked: a status, and a message for the viewer.
pub struct PageError(pub StatusCode, pub String);

impl PageError {
    pub fn not_found(why: &str) -> Self {
        Self(StatusCode::NOT_FOUND, why.to_owned())
    }

    pub fn bad_request(why: impl ToString) -> Self {
        Self(StatusCode::BAD_REQUEST, why.to_string())
    }

    /// The page that shows the message. If Redis is at fault, that page keeps asking `source` for
    /// what it was meant to show.
    pub fn page(self, app: &App, source: Option<String>) -> Response {
        let source = source.filter(|_| self.0 == StatusCode::SERVICE_UNAVAILABLE);
        (self.0, page(views::error_page(app, &self.1, source))).into_response()
    }
}

impl From<redisson_queue::Error> for PageError {
    fn from(error: redisson_queue::Error) -> Self {
        match error.kind() {
            redisson_queue::ErrorKind::InvalidInput => Self::bad_request(error),
            _ => Self(StatusCode::SERVICE_UNAVAILABLE, error.to_string()),
        }
    }
}

pub fn page(markup: Markup) -> Response {
    Html(markup.into_string()).into_response()
}

pub fn redirect(app: &App, path: &str, params: &Params) -> Response {
    Redirect::to(&app.links.to(path, params)).into_response()
}
