//! Answers the two requests of a change. `GET /confirm` shows what the change will do, and `POST
//! /change` carries out exactly what was shown.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail, ensure};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use redisson_queue::inspect::{self, Selection, State};

use super::pages::look_up_value;
use super::response::{Answer, PageError, page, redirect};
use crate::dashboard::changes::{Action, Change, MODES};
use crate::dashboard::links::Params;
use crate::dashboard::random::random_text;
use crate::dashboard::state::app::App;
use crate::dashboard::state::notices::Notice;
use crate::dashboard::state::searches::{Query, SearchFor};
use crate::dashboard::subject::{Lookup, Subject};
use crate::dashboard::views;
use crate::deadlines::When;
use crate::output::wording::{mode_name, number};

/// A change that takes longer goes on in the background, and its notice says when it has ended.
const QUICK_CHANGE: Duration = Duration::from_secs(2);

/// What the form on the confirmation page sends. All but `input` are hidden fields that say what
/// the page showed, so that the change can be refused if that is out of date.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub struct Form {
    input: String,
    /// How many values a bulk action covers.
    count: Option<usize>,
    /// The rate limit that the queue had.
    limit: Option<String>,
    /// The new deadline of a reschedule, in epoch milliseconds.
    deadline: Option<u64>,
    /// The input from which that deadline was worked out.
    deadline_input: Option<String>,
}

pub async fn confirm(app: Arc<App>, params: Params) -> Answer {
    let action = action(&app, &params)?;
    if action.is_on_values() && !names_one_value(&params) && params.search.is_none() {
        let search = Some(app.searches.start_for_bulk_action(&bulk_query(&params, action)?.1)?);
        return Ok(redirect(&app, "/confirm", &Params { search, ..params }));
    }
    let subject = subject(&app, &params, action).await?;
    let (deadline, mistake) = match &params.input {
        Some(input) if action == Action::Reschedule => match deadline(&app, &params, input).await {
            Ok(deadline) => (Some(deadline), None),
            Err(mistake) => (None, Some(mistake)),
        },
        _ => (None, None),
    };
    let params = Params { notice: Some(random_text()), ..params };
    Ok(page(views::confirm(&app, &params, action, &subject, deadline, mistake)))
}

pub async fn change(app: &Arc<App>, params: Params, form: Form) -> Answer {
    let action = action(app, &params)?;
    let id = params.notice.clone().unwrap_or_else(random_text);
    let back = redirect(app, "/queue", &Params { notice: Some(id.clone()), ..params.view() });
    // After a double click, the first request may already have changed what the second one looks
    // for. The second then only shows the outcome of the first.
    let has_begun = || app.notices.get(&id).is_some();
    let subject = match subject(app, &params, action).await {
        _ if has_begun() => return Ok(back),
        subject => subject?,
    };
    let params = Params { input: Some(form.input.trim().to_owned()), ..params };
    let (change, selection) = match agreed(app, &params, action, &subject, &form).await {
        Ok(Some(agreed)) => agreed,
        Ok(None) => return Ok(redirect(app, "/confirm", &Params { notice: None, ..params })),
        Err(_) if has_begun() => return Ok(back),
        Err(mistake) => {
            let again = page(views::confirm(app, &params, action, &subject, None, Some(mistake)));
            return Ok((StatusCode::BAD_REQUEST, again).into_response());
        }
    };
    if app.changes.is_closed() {
        let why = "The dashboard is stopping, so nothing was changed.";
        return Err(PageError(StatusCode::SERVICE_UNAVAILABLE, why.into()));
    }
    if app.notices.begin(&id, Notice::Running(format!("{}: still working…", action.label()))) {
        app.searches.forget_bulk_action(params.search.as_deref().unwrap_or_default());
        // A task, so that a browser which leaves does not stop a change halfway.
        let task = app.changes.spawn(carry_out(Arc::clone(app), params, change, selection, id));
        let _ = tokio::time::timeout(QUICK_CHANGE, task).await;
    }
    Ok(back)
}

/// The action that the request names, if this dashboard allows any.
fn action(app: &App, params: &Params) -> Result<Action, PageError> {
    if !app.allows_changes {
        let why = "This dashboard only reads. Start it with --allow-changes to act on queues.";
        return Err(PageError(StatusCode::FORBIDDEN, why.into()));
    }
    app.check_name(params.queue())?;
    let action = params.action.as_deref().and_then(Action::named);
    action.ok_or_else(|| PageError::not_found("There is no such action."))
}

fn names_one_value(params: &Params) -> bool {
    params.ticket.is_some() || params.id.is_some() || params.digest.is_some()
}

fn bulk_query(params: &Params, action: Action) -> Result<(State, Query), PageError> {
    let state = params.state().filter(|state| Action::on_values_in(*state).contains(&action));
    let state =
        state.ok_or_else(|| PageError::not_found("There is no such action in this state."))?;
    let search_for = SearchFor::Text(params.text().into(), Some(state));
    Ok((state, Query { queue: params.queue().into(), search_for }))
}

async fn subject(app: &App, params: &Params, action: Action) -> Result<Subject, PageError> {
    let queue = params.queue();
    if action == Action::Repair {
        return Ok(Subject::Queue(None));
    }
    if !action.is_on_values() {
        // The form shows the settings, so it needs those of this moment.
        app.view(queue).await;
        let stats = app.inspector.stats(queue).await?;
        app.snapshot.note_stats(queue, Ok(stats.clone()), app.inspector.master_of(queue));
        if !app.current_snapshot().view(queue).is_some_and(|queue| queue.may_exist()) {
            return Err(PageError::not_found(views::NO_SUCH_QUEUE));
        }
        return Ok(Subject::Queue(Some(Box::new(stats))));
    }
    if names_one_value(params) {
        return Ok(Subject::One(look_up_value(app, &params.clone().reusing()).await?));
    }
    let (state, query) = bulk_query(params, action)?;
    let progress =
        app.searches.for_bulk_action(&query, params.search.as_deref().unwrap_or_default()).await?;
    let why = "The values that were counted for this action have been acted on or forgotten. Search again.";
    Ok(Subject::Matches(state, progress.ok_or_else(|| PageError::not_found(why))?))
}

async fn deadline(app: &App, params: &Params, input: &str) -> Result<SystemTime> {
    When::parse(input)?.deadline(&app.inspector, params.queue()).await
}

/// The change that the operator has agreed to, with the values that it covers. `None` for a
/// reschedule whose deadline they have not been shown yet.
async fn agreed(
    app: &App,
    params: &Params,
    action: Action,
    subject: &Subject,
    form: &Form,
) -> Result<Option<(Change, Selection)>> {
    let input = form.input.trim();
    let on_queue = |change| Ok(Some((change, Selection::default())));
    let on_values = match action {
        Action::Pause => return on_queue(Change::Pause),
        Action::Resume => return on_queue(Change::Resume),
        Action::Repair => return on_queue(Change::Repair),
        Action::Stop => {
            let Subject::One(Lookup::There(found)) = subject else { bail!("nothing was changed") };
            return on_queue(Change::Stop(found.1.id.clone().context("nothing was changed")?));
        }
        Action::Mode => {
            let mode = MODES.into_iter().find(|mode| mode_name(*mode) == input);
            return on_queue(Change::Mode(mode.context("choose a mode")?));
        }
        Action::Limit if !input.is_empty() => return on_queue(Change::Limit(Some(input.parse()?))),
        Action::Limit => {
            if let Subject::Queue(Some(stats)) = subject
                && let Some(rate) = stats.rate_limit
            {
                let was_shown = form.limit == Some(rate.to_string());
                ensure!(was_shown, "the limit is {rate} by now; to lift that, save again");
            }
            return on_queue(Change::Limit(None));
        }
        Action::Reschedule => {
            let is_shown = form.deadline_input.as_deref() == Some(input);
            let shown = form.deadline.filter(|_| is_shown).map(Duration::from_millis);
            let Some(shown) = shown.and_then(|millis| UNIX_EPOCH.checked_add(millis)) else {
                return deadline(app, params, input).await.map(|_| None);
            };
            let deadline = When::At(shown).deadline(&app.inspector, params.queue()).await?;
            inspect::Action::Reschedule(deadline)
        }
        Action::Deliver => inspect::Action::Deliver,
        Action::Cancel => inspect::Action::Cancel,
        Action::Retry => inspect::Action::Retry,
        Action::Purge => inspect::Action::Purge,
    };
    let (state, selection) = selection(subject, form)?;
    ensure!(Action::on_values_in(state).contains(&action), "nothing was changed: it has moved on");
    Ok(Some((Change::Values(on_values, state), selection)))
}

/// The values that the page showed. This fails if it showed none, since the Enter key can send a
/// form before its values have been counted.
fn selection(subject: &Subject, form: &Form) -> Result<(State, Selection)> {
    let mut one = Selection::default();
    match subject {
        Subject::One(Lookup::There(found)) if one.add(found.0, &found.1) => Ok((found.0, one)),
        Subject::Matches(state, progress) => {
            let progress = progress.borrow();
            let all = progress.states.get(state).map(|found| &found.matches.selection);
            let shown =
                all.filter(|all| progress.is_complete() && form.count == Some(all.added(*state)));
            Ok((
                *state,
                shown.context("nothing was changed: see how many values there are first")?.clone(),
            ))
        }
        _ => bail!("nothing was changed"),
    }
}

async fn carry_out(
    app: Arc<App>,
    params: Params,
    change: Change,
    mut selection: Selection,
    id: String,
) {
    let queue = params.queue();
    let state = if let Change::Values(_, state) = change { Some(state) } else { None };
    let values = state.map(|state| selection.added(state));
    let search = (state.is_some() && !names_one_value(&params)).then(|| params.text());
    let (ticket, job) = (params.ticket.as_deref(), params.id.as_deref());
    let digest = params.digest.as_deref().filter(|_| ticket.or(job).is_none());
    // Log before the change too, in case the process is killed during it.
    tracing::info!(
        queue,
        ?change,
        values,
        search,
        ticket,
        id = job,
        digest,
        "a viewer starts a change"
    );

    let applying = change.apply(&app.inspector, queue, &mut selection);
    let outcome = app.cut_short.run_until_cancelled(applying).await;
    let changed = state.map(|state| selection.changed(state));
    let (end, notice) = match outcome {
        Some(Ok(notice)) => ("is done", notice),
        Some(Err(error)) => ("has failed", failure(&error, changed.unwrap_or(0))),
        None => ("was cut short", Notice::Failed("The dashboard has stopped halfway.".into())),
    };
    tracing::info!(
        queue,
        ?change,
        values,
        changed,
        search,
        ticket,
        id = job,
        digest,
        "the change {end}"
    );
    app.cut_short.run_until_cancelled(app.note_change(queue)).await;
    app.notices.set(&id, notice);
}

fn failure(error: &redisson_queue::Error, changed: usize) -> Notice {
    let state = match (changed, error.may_have_applied()) {
        (0, false) => "Nothing was changed.".into(),
        (0, true) => "It may have been made all the same, or in part.".into(),
        (_, false) => format!("Values that were changed before that: {}.", number(changed)),
        (_, true) => format!("Values that were changed before that: {} or more.", number(changed)),
    };
    Notice::Failed(format!("That failed: {error}. {state}"))
}
