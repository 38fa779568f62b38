//! Answers the requests that only read: fetches what a page needs, and has `views` draw it.

use std::sync::Arc;

use axum::http::StatusCode;
use axum::response::IntoResponse;
use redisson_queue::inspect::State;

use super::routes::{Answer, Refusal, page};
use crate::dashboard::links::{Params, STATES};
use crate::dashboard::rows::digest;
use crate::dashboard::state::app::{App, Found};
use crate::dashboard::state::searches::{End, Query, Sought};
use crate::dashboard::views;
use crate::dashboard::views::{Ahead, Values};

pub async fn overview(app: Arc<App>, params: Params) -> Answer {
    app.board.views.send_replace(());
    Ok(page(views::overview(&app, &params)))
}

pub async fn queue(app: Arc<App>, params: Params) -> Answer {
    let (name, cursor) = (params.queue(), params.cursor()?);
    app.check_name(name)?;
    let is_connected = app.may_be_connected();
    let ahead = Ahead::of(&params);
    let upcoming = async {
        if is_connected { Some(app.upcoming(name, ahead.span, ahead.bars).await) } else { None }
    };
    let values = async {
        Ok(match params.text() {
            _ if !is_connected => Values::Away,
            "" => Values::Page(app.page(name, params.state().unwrap_or(STATES[0]), cursor).await),
            text => {
                let query = Query { queue: name.into(), sought: Sought::Text(text.into(), None) };
                Values::Found(app.searches.answer(query, params.reuse == Some(true)).await?)
            }
        })
    };
    // Together, so that a Redis which has just stopped answering costs one timeout.
    let (queue, upcoming, values): (_, _, Result<_, Refusal>) =
        tokio::join!(app.view(name), upcoming, values);
    let queue =
        queue.ok_or_else(|| Refusal::not_found("The dashboard cannot follow any more queues."))?;
    app.board.views.send_replace(());
    Ok(page(views::queue(&app, &params, &queue, upcoming, &values?)))
}

/// What has become of the value that an address names.
pub enum Whereabouts {
    /// It is as the address says.
    There(Found),
    /// It is not, but a value with the same bytes is in the queue.
    Elsewhere(Found),
    Searching,
    Gone,
}

pub async fn value(app: Arc<App>, params: Params) -> Answer {
    let whereabouts = whereabouts(&app, &params).await?;
    let status = match whereabouts {
        Whereabouts::Gone => StatusCode::NOT_FOUND,
        _ => StatusCode::OK,
    };
    Ok((status, page(views::value(&app, &params, &whereabouts))).into_response())
}

pub async fn whereabouts(app: &App, params: &Params) -> Result<Whereabouts, Refusal> {
    app.check_name(params.queue())?;
    let (queue, selector) = (params.queue(), params.selector()?);
    if let Some(cause) = app.outage() {
        return Err(Refusal(StatusCode::SERVICE_UNAVAILABLE, cause));
    }
    if let Some(selector) = &selector {
        let has_its_bytes =
            |found: &Found| params.digest.as_ref().is_none_or(|it| *it == digest(&found.1.payload));
        if let Some(found) = app.look_up(queue, selector).await?.filter(has_its_bytes) {
            return Ok(Whereabouts::There(found));
        }
    }
    let Some(digest) = params.digest.clone() else { return Ok(Whereabouts::Gone) };
    let state = params.state().unwrap_or(State::Pending);
    let query = Query { queue: queue.into(), sought: Sought::Copy(digest, state) };
    let progress = app.searches.answer(query, params.reuse == Some(true)).await?;
    let progress = progress.borrow();
    Ok(match (progress.copy.clone(), &progress.end) {
        (Some(copy), _) if selector.is_none() && copy.0 == state => Whereabouts::There(copy),
        (Some(copy), _) => Whereabouts::Elsewhere(copy),
        (None, Some((_, End::Failed(error)))) => return Err(error.clone().into()),
        (None, Some(_)) => Whereabouts::Gone,
        (None, None) => Whereabouts::Searching,
    })
}
