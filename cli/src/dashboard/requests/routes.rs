//! Leads each request to what answers it.

use std::sync::Arc;

use axum::extract::rejection::{FormRejection, QueryRejection};
use axum::extract::{Query, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Form, Router};
use maud::Markup;

use super::access::{self, Access};
use super::{confirming, pages};
use crate::dashboard::links::Params;
use crate::dashboard::state::app::App;
use crate::dashboard::views;

type Shared = State<Arc<App>>;
type Asked = Result<Query<Params>, QueryRejection>;
pub type Answer = Result<Response, Refusal>;

/// A page that says why there is no other.
pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn not_found(why: &str) -> Self {
        Self(StatusCode::NOT_FOUND, why.to_owned())
    }

    fn bad_request(why: impl ToString) -> Self {
        Self(StatusCode::BAD_REQUEST, why.to_string())
    }

    /// If Redis is at fault, the page goes on asking `source` for what it was meant to show.
    fn page(self, app: &App, source: Option<String>) -> Response {
        let source = source.filter(|_| self.0 == StatusCode::SERVICE_UNAVAILABLE);
        (self.0, page(views::refusal(app, &self.1, source))).into_response()
    }
}

impl From<redisson_queue::Error> for Refusal {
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

pub fn router(app: Arc<App>, access: Access) -> Router {
    let asset = |kind, text: &'static str| get(([(header::CONTENT_TYPE, kind)], text));
    let routes = [
        reading("/", pages::overview),
        reading("/queue", pages::queue),
        reading("/value", pages::value),
        reading("/confirm", confirming::confirm),
        ("/change", post(change)),
        ("/status", get(async |app: Shared| page(views::status(&app)))),
        ("/style.css", asset("text/css; charset=utf-8", include_str!("../assets/style.css"))),
        ("/live.js", asset("text/javascript; charset=utf-8", include_str!("../assets/live.js"))),
        ("/icon.svg", asset("image/svg+xml", include_str!("../assets/icon.svg"))),
    ];
    let add = |mut router: Router<_>, (path, route): (&str, MethodRouter<_>)| {
        // Some proxies take the base path off, and some leave it on.
        if !app.links.base.is_empty() {
            router = router.route(&app.links.path(path), route.clone());
        }
        router.route(path, route)
    };
    let missing = async |app: Shared| Refusal::not_found("There is no such page.").page(&app, None);
    let guarded = (routes.into_iter().fold(Router::new(), add).fallback(missing))
        .layer(middleware::from_fn_with_state(Arc::clone(&app), add_slash_to_base))
        .layer(middleware::from_fn_with_state(Arc::new(access), access::guard));
    add(guarded, ("/livez", get("OK"))).with_state(Arc::clone(&app))
}

/// The base path may also be the path of a page, which then has a query.
async fn add_slash_to_base(app: Shared, request: Request, next: Next) -> Response {
    let query = request.uri().query().filter(|query| !query.starts_with("token="));
    if request.uri().path() == app.links.base && query.is_none() {
        return Redirect::temporary(&app.links.overview()).into_response();
    }
    next.run(request).await
}

fn reading<F: Future<Output = Answer> + Send + 'static>(
    path: &'static str,
    answer: fn(Arc<App>, Params) -> F,
) -> (&'static str, MethodRouter<Arc<App>>) {
    let handle = move |State(app): Shared, asked: Asked| async move {
        let Query(params) = match asked {
            Ok(params) => params,
            Err(cause) => return Refusal::bad_request(cause).page(&app, None),
        };
        let source = app.links.to(path, &params);
        answer(Arc::clone(&app), params).await.unwrap_or_else(|why| why.page(&app, Some(source)))
    };
    (path, get(handle))
}

async fn change(
    State(app): Shared,
    asked: Asked,
    form: Result<Form<confirming::Form>, FormRejection>,
) -> Response {
    let answer = async {
        let Query(params) = asked.map_err(Refusal::bad_request)?;
        confirming::change(&app, params, form.map_err(Refusal::bad_request)?.0).await
    };
    answer.await.unwrap_or_else(|why| why.page(&app, None))
}
