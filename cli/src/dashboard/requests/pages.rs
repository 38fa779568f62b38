//! Answers the requests that only read: fetches what a page needs, and has `views` draw it.

use std::sync::Arc;

use axum::http::StatusCode;
use axum::response::IntoResponse;
use redisson_queue::inspect::State;

use super::response::{Answer, PageError, page};
use crate::dashboard::links::Params;
use crate::dashboard::rows::{Found, digest};
use crate::dashboard::state::app::App;
use crate::dashboard::state::searches::{End, Query, SearchFor};
use crate::dashboard::subject::Lookup;
use crate::dashboard::views::{self, ChartRange, Values};

pub async fn overview(app: Arc<App>, params: Params) -> Answer {
    app.snapshot.page_views.send_replace(());
    Ok(page(views::overview(&app, &params)))
}

pub async fn trace(app: Arc<App>, params: Params) -> Answer {
    if let Some(cause) = app.outage() {
        return Err(PageError(StatusCode::SERVICE_UNAVAILABLE, cause));
    }
    let queues = app.snapshot.lock().listed_queues().transpose()?;
    let Some(queues) = queues.filter(|_| !params.text().is_empty()) else {
        return Ok(page(views::trace(&app, &params, None)));
    };
    let query =
        Query { queue: String::new(), search_for: SearchFor::Traces(params.text().into(), queues) };
    let progress = app.searches.for_page(query, params.reuse == Some(true)).await?;
    let progress = progress.borrow();
    Ok(page(views::trace(&app, &params, Some(&progress))))
}

pub async fn queue(app: Arc<App>, params: Params) -> Answer {
    let (name, cursor) = (params.queue(), params.cursor()?);
    app.check_name(name)?;
    let is_connected = app.may_be_connected();
    let ahead = ChartRange::of(&params);
    let upcoming = async {
        if is_connected { Some(app.upcoming(name, ahead.span, ahead.bars).await) } else { None }
    };
    let values = async {
        Ok(match params.text() {
            _ if !is_connected => Values::Away,
            "" => {
                Values::Page(app.page(name, params.state().unwrap_or(State::Pending), cursor).await)
            }
            text => {
                let query =
                    Query { queue: name.into(), search_for: SearchFor::Text(text.into(), None) };
                Values::Found(app.searches.for_page(query, params.reuse == Some(true)).await?)
            }
        })
    };
    let schedules = async { if is_connected { Some(app.schedules(name).await) } else { None } };
    // Read all at once, so that a Redis which has just stopped answering costs only one
    // timeout.
    let (queue, upcoming, schedules, values): (_, _, _, Result<_, PageError>) =
        tokio::join!(app.view(name), upcoming, schedules, values);
    let queue = queue
        .ok_or_else(|| PageError::not_found("The dashboard cannot follow any more queues."))?;
    app.snapshot.page_views.send_replace(());
    Ok(page(views::queue(&app, &params, &queue, upcoming, schedules, &values?)))
}

pub async fn value(app: Arc<App>, params: Params) -> Answer {
    let lookup = look_up_value(&app, &params).await?;
    let status = match lookup {
        Lookup::Gone => StatusCode::NOT_FOUND,
        _ => StatusCode::OK,
    };
    Ok((status, page(views::value(&app, &params, &lookup))).into_response())
}

/// Looks for the value that a URL names: by its ticket or id, and failing that by the digest of its
/// bytes.
pub async fn look_up_value(app: &App, params: &Params) -> Result<Lookup, PageError> {
    app.check_name(params.queue())?;
    let (queue, selector) = (params.queue(), params.selector()?);
    if let Some(cause) = app.outage() {
        return Err(PageError(StatusCode::SERVICE_UNAVAILABLE, cause));
    }
    if let Some(selector) = &selector {
        let has_its_bytes =
            |found: &Found| params.digest.as_ref().is_none_or(|it| *it == digest(&found.1.payload));
        if let Some(found) = app.look_up(queue, selector).await?.filter(has_its_bytes) {
            return Ok(Lookup::There(found));
        }
    }
    let Some(digest) = params.digest.clone() else { return Ok(Lookup::Gone) };
    let state = params.state().unwrap_or(State::Pending);
    let query = Query { queue: queue.into(), search_for: SearchFor::Digest(digest, state) };
    let progress = app.searches.for_page(query, params.reuse == Some(true)).await?;
    let progress = progress.borrow();
    Ok(match (progress.by_digest.clone(), &progress.end) {
        (Some(found), _) if selector.is_none() && found.0 == state => Lookup::There(found),
        (Some(found), _) => Lookup::Elsewhere(found),
        (None, Some((_, End::Failed(error)))) => return Err(error.clone().into()),
        (None, Some(_)) => Lookup::Gone,
        (None, None) => Lookup::Searching,
    })
}
