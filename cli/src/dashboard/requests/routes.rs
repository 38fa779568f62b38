//! Maps each path to the function that answers it.

use std::sync::Arc;

use axum::extract::rejection::{FormRejection, QueryRejection};
use axum::extract::{Query, Request, State};
use axum::http::header;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Form, Router};

use super::access::{self, Access};
use super::response::{Answer, PageError, page};
use super::{confirming, pages};
use crate::dashboard::links::Params;
use crate::dashboard::state::app::App;
use crate::dashboard::views;

type Shared = State<Arc<App>>;
type ParsedQuery = Result<Query<Params>, QueryRejection>;

pub fn router(app: Arc<App>, access: Access) -> Router {
    let asset = |kind, text: &'static str| get(([(header::CONTENT_TYPE, kind)], text));
    let routes = [
        get_page("/", pages::overview),
        get_page("/find", pages::trace),
        get_page("/queue", pages::queue),
        get_page("/value", pages::value),
        get_page("/confirm", confirming::confirm),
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
    let missing =
        async |app: Shared| PageError::not_found("There is no such page.").page(&app, None);
    let guarded = (routes.into_iter().fold(Router::new(), add).fallback(missing))
        .layer(middleware::from_fn_with_state(Arc::clone(&app), add_slash_to_base))
        .layer(middleware::from_fn_with_state(Arc::new(access), access::guard));
    add(guarded, ("/livez", get("OK"))).with_state(Arc::clone(&app))
}

/// Redirects the bare base path to the overview. With a base path such as `/queue`, the same path
/// may also be that of a page, but then it has a query.
async fn add_slash_to_base(app: Shared, request: Request, next: Next) -> Response {
    let query = request.uri().query().filter(|query| !query.starts_with("token="));
    if request.uri().path() == app.links.base && query.is_none() {
        return Redirect::temporary(&app.links.overview()).into_response();
    }
    next.run(request).await
}

fn get_page<F: Future<Output = Answer> + Send + 'static>(
    path: &'static str,
    answer: fn(Arc<App>, Params) -> F,
) -> (&'static str, MethodRouter<Arc<App>>) {
    let handle = move |State(app): Shared, query: ParsedQuery| async move {
        let Query(params) = match query {
            Ok(params) => params,
            Err(cause) => return PageError::bad_request(cause).page(&app, None),
        };
        let source = app.links.to(path, &params);
        answer(Arc::clone(&app), params).await.unwrap_or_else(|why| why.page(&app, Some(source)))
    };
    (path, get(handle))
}

async fn change(
    State(app): Shared,
    query: ParsedQuery,
    form: Result<Form<confirming::Form>, FormRejection>,
) -> Response {
    let answer = async {
        let Query(params) = query.map_err(PageError::bad_request)?;
        confirming::change(&app, params, form.map_err(PageError::bad_request)?.0).await
    };
    answer.await.unwrap_or_else(|why| why.page(&app, None))
}
