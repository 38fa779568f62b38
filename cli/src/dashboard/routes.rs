//! Answers requests: reads what a page needs, and has `views` draw it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Form, Router, middleware};
use maud::Markup;
use redisson_queue::inspect::Selector;

use super::access::{self, Access};
use super::app::App;
use super::changes::{Action, Change};
use super::links::{Params, STATES};
use super::notices::Notice;
use super::searches;
use super::views::{self, Ahead, Subject, Values};

/// A change that takes longer goes on in the background, and its notice says when it has ended.
const QUICK_CHANGE: Duration = Duration::from_secs(2);

type Shared = State<Arc<App>>;

/// A page that says why there is no other.
struct Refusal(StatusCode, String);

impl From<redisson_queue::Error> for Refusal {
    fn from(error: redisson_queue::Error) -> Self {
        let status = match error.kind() {
            redisson_queue::ErrorKind::InvalidInput => StatusCode::BAD_REQUEST,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self(status, error.to_string())
    }
}

pub fn router(app: Arc<App>, access: Access) -> Router {
    let asset = |kind, text: &'static str| get(([(header::CONTENT_TYPE, kind)], text));
    let routes = [
        ("/", get(overview)),
        ("/queue", get(async |app: Shared, Query(params)| answer(&app, queue(&app, params).await))),
        ("/value", get(async |app: Shared, Query(params)| answer(&app, value(&app, params).await))),
        (
            "/confirm",
            get(async |app: Shared, Query(params)| answer(&app, confirm(&app, params).await)),
        ),
        (
            "/change",
            post(async |app: Shared, Query(params), Form(form)| {
                answer(&app, change(&app, params, form).await)
            }),
        ),
        ("/status", get(async |app: Shared| page(views::status(&app)))),
        ("/style.css", asset("text/css; charset=utf-8", include_str!("assets/style.css"))),
        ("/live.js", asset("text/javascript; charset=utf-8", include_str!("assets/live.js"))),
        ("/icon.svg", asset("image/svg+xml", include_str!("assets/icon.svg"))),
    ];
    let mut router = Router::new();
    let base = &app.links.base;
    if !base.is_empty() && routes.iter().all(|(path, _)| path != base) {
        router = router.route(base, get(Redirect::temporary(&app.links.overview())));
    }
    for (path, route) in routes {
        // Some proxies take the base path off, and some leave it on.
        if !base.is_empty() {
            router = router.route(&app.links.path(path), route.clone());
        }
        router = router.route(path, route);
    }
    let missing = async |app: Shared| answer(&app, Err(not_found("There is no such page.")));
    let guard = middleware::from_fn_with_state(Arc::new(access), access::guard);
    router.fallback(missing).layer(guard).with_state(app)
}

fn answer(app: &App, outcome: Result<Response, Refusal>) -> Response {
    outcome.unwrap_or_else(|Refusal(status, why)| {
        (status, page(views::refusal(app, &why))).into_response()
    })
}

fn page(markup: Markup) -> Response {
    Html(markup.into_string()).into_response()
}

fn not_found(why: &str) -> Refusal {
    Refusal(StatusCode::NOT_FOUND, why.to_owned())
}

async fn overview(app: Shared, Query(params): Query<Params>) -> Response {
    app.board.viewed.notify_one();
    page(views::overview(&app, &params))
}

async fn queue(app: &App, params: Params) -> Result<Response, Refusal> {
    let name = params.queue();
    app.check_name(name)?;
    if params.search.is_none() && !params.text().is_empty() {
        let query = searches::Query { queue: name.into(), text: params.text().into(), only: None };
        let search = Some(app.searches.start(query).await?);
        return Ok(
            Redirect::to(&app.links.to("/queue", &Params { search, ..params })).into_response()
        );
    }
    let queue = app
        .view(name)
        .await
        .ok_or_else(|| not_found("The dashboard cannot follow any more queues."))?;
    app.board.viewed.notify_one();

    let is_connected = app.may_be_connected();
    let ahead = Ahead::of(&params);
    let upcoming =
        if is_connected { Some(app.upcoming(name, ahead.span, ahead.bars).await) } else { None };
    let values = match &params.search {
        Some(id) => app
            .searches
            .get(name, id)
            .map_or(Values::SearchForgotten, |(_, found)| Values::Found(found)),
        None if is_connected => {
            let state = params.state().unwrap_or(STATES[0]);
            Values::Page(app.page(name, state, params.from.unwrap_or(0)).await)
        }
        None => Values::Away,
    };
    Ok(page(views::queue(app, &params, &queue, upcoming, &values)))
}

async fn value(app: &App, params: Params) -> Result<Response, Refusal> {
    app.check_name(params.queue())?;
    let found = match params.selector()? {
        Some(selector) => app.look_up(params.queue(), &selector).await?,
        None => {
            let kept = params.digest.as_deref().and_then(|digest| app.rows.recall(digest));
            let why = "The dashboard no longer has a copy of this value, which may still be in the queue. \
                List it again, or search for it more narrowly.";
            Some(kept.ok_or_else(|| not_found(why))?)
        }
    };
    let found = found.ok_or_else(|| {
        not_found("This value is not there any more. It may have been delivered, cancelled or rescheduled.")
    })?;
    Ok(page(views::value(app, params.queue(), found.0, &found.1)))
}

/// The action that the request names, if this dashboard allows any.
fn action(app: &App, params: &Params) -> Result<Action, Refusal> {
    if !app.allows_changes {
        let why = "This dashboard only reads. Start it with --allow-changes to act on queues.";
        return Err(Refusal(StatusCode::FORBIDDEN, why.into()));
    }
    app.check_name(params.queue())?;
    params
        .action
        .as_deref()
        .and_then(Action::named)
        .ok_or_else(|| not_found("There is no such action."))
}

/// What an action is to act on.
async fn subject(app: &App, params: &Params, action: Action) -> Result<Subject, Refusal> {
    if !action.is_on_values() {
        let stats = app.view(params.queue()).await.and_then(|queue| queue.stats().cloned());
        return Ok(Subject::Queue(stats));
    }
    if let Some(selector) = params.selector()? {
        let found = app.look_up(params.queue(), &selector).await?;
        let row = found.map(|found| app.rows.make(found.0, found.1.clone()));
        return Ok(Subject::One(selector, row));
    }
    let search = params.search.as_deref().and_then(|id| app.searches.get(params.queue(), id));
    let state = params.state().filter(|state| Action::on_values_in(*state).contains(&action));
    let ((query, progress), state) = search.zip(state).ok_or_else(|| {
        not_found("The values that were counted for this action have been forgotten. Search again.")
    })?;
    Ok(Subject::Matches { text: query.text, state, progress })
}

async fn confirm(app: &App, params: Params) -> Result<Response, Refusal> {
    let action = action(app, &params)?;
    if action.is_on_values() && params.selector()?.is_none() && params.search.is_none() {
        let query = searches::Query {
            queue: params.queue().into(),
            text: String::new(),
            only: params.state(),
        };
        let search = Some(app.searches.start(query).await?);
        return Ok(
            Redirect::to(&app.links.to("/confirm", &Params { search, ..params })).into_response()
        );
    }
    let subject = subject(app, &params, action).await?;
    Ok(page(views::confirm(app, &params, action, &subject, None)))
}

#[derive(serde::Deserialize)]
struct ChangeForm {
    #[serde(default)]
    input: String,
    /// For a bulk action, the number of values that the page has shown.
    count: Option<usize>,
}

async fn change(app: &Arc<App>, params: Params, form: ChangeForm) -> Result<Response, Refusal> {
    let action = action(app, &params)?;
    let subject = subject(app, &params, action).await?;
    let checked =
        Change::new(action, &form.input).and_then(|it| Ok((it, agreed(&subject, &form)?)));
    let (change, values) = match checked {
        Ok(checked) => checked,
        Err(error) => {
            let mistake = Some((&*form.input, format!("{error:#}")));
            let again = page(views::confirm(app, &params, action, &subject, mistake));
            return Ok((StatusCode::BAD_REQUEST, again).into_response());
        }
    };

    let notice = uuid::Uuid::new_v4().simple().to_string();
    app.notices.set(&notice, Notice::Running(format!("{}: still working…", action.label())));
    // A task, so that a browser which leaves does not stop a change halfway.
    let task = tokio::spawn(carry_out(
        Arc::clone(app),
        params.queue().into(),
        change,
        values,
        notice.clone(),
    ));
    let _ = tokio::time::timeout(QUICK_CHANGE, task).await;
    let back = Params {
        state: params.state.clone(),
        notice: Some(notice),
        ..Params::of_queue(params.queue())
    };
    Ok(Redirect::to(&app.links.to("/queue", &back)).into_response())
}

/// The values that the operator has agreed to. Enter can send a form before its count is shown.
fn agreed(subject: &Subject, form: &ChangeForm) -> anyhow::Result<Vec<Selector>> {
    match subject {
        Subject::Queue(_) => Ok(Vec::new()),
        Subject::One(selector, _) => Ok(vec![selector.clone()]),
        Subject::Matches { state, progress, .. } => {
            let progress = progress.borrow();
            let counted = progress.selectors(*state).filter(|all| form.count == Some(all.len()));
            Ok(counted
                .context("nothing was changed: see how many values there are first")?
                .to_vec())
        }
    }
}

async fn carry_out(
    app: Arc<App>,
    queue: String,
    change: Change,
    values: Vec<Selector>,
    notice: String,
) {
    let count = values.len();
    let outcome = change.apply(&app.inspector, &queue, values).await;
    tracing::info!(
        queue,
        ?change,
        values = count,
        failed = outcome.is_err(),
        "a viewer made a change"
    );
    app.note_change(&queue).await;
    let failed = |error| {
        let partly = if count > 1 { " Some of the values may have been changed." } else { "" };
        Notice::Failed(format!("That failed: {error}.{partly}"))
    };
    app.notices.set(&notice, outcome.unwrap_or_else(failed));
}
