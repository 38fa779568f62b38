//! A queue's values: a page of one state, or what a search has found.

use std::sync::Arc;

use maud::{Markup, html};
use redisson_queue::inspect::{State, Stats};
use tokio::sync::watch;

use super::layout::{action_link, empty};
use super::pager;
use super::table::table;
use super::words::{self, counted, number};
use crate::dashboard::changes::Action;
use crate::dashboard::links::{Params, STATES};
use crate::dashboard::state::app::{App, PAGE_ROWS, Rows};
use crate::dashboard::state::searches::{End, MAX_MATCHES, Progress, SHOWN_MATCHES};

pub enum Values {
    Page(redisson_queue::Result<Arc<Rows>>),
    Found(watch::Receiver<Progress>),
    Away,
}

pub fn values(app: &App, params: &Params, stats: Option<&Stats>, values: &Values) -> Markup {
    let shown = match values {
        Values::Page(rows) => listed(app, params, stats, rows),
        Values::Found(progress) => found(app, params, &progress.borrow()),
        Values::Away => empty("The values cannot be read while Redis is away."),
    };
    html! { (moving(stats)) (shown) }
}

/// A warning if a move has values in its outbox, for a page that would otherwise claim to have seen
/// all values.
pub fn moving(stats: Option<&Stats>) -> Markup {
    html! {
        @if let Some(stats) = stats.filter(|stats| stats.moving > 0) {
            p.notice.warning { "A move holds " (counted(stats.moving, "value")) ", which no page or search can show." }
        }
    }
}

fn listed(
    app: &App,
    params: &Params,
    stats: Option<&Stats>,
    rows: &redisson_queue::Result<Arc<Rows>>,
) -> Markup {
    let current = params.state().unwrap_or(State::Pending);
    let total = |state| match (state, rows) {
        (_, Ok(rows)) if state == current => Some(rows.page.total),
        (_, Err(_)) if state == current => None,
        (State::Pending, _) => stats.map(|stats| stats.pending),
        (State::Ready, _) => stats.map(|stats| stats.ready),
        (State::InFlight, _) => stats.map(|stats| stats.in_flight),
        _ => stats.map(|stats| stats.dead),
    };
    html! {
        (tabs(app, params, current, total))
        @match rows {
            Ok(rows) => {
                @if !rows.rows.is_empty() {
                    (table(app, params, current, &rows.rows, true))
                } @else if rows.page.total > 0 {
                    (empty("There are no values this far back."))
                } @else {
                    (empty(&format!("No value is {}.", words::state(current).to_lowercase())))
                }
                (pager::by_cursor(app, params, rows))
            }
            Err(error) => (empty(&format!("The values cannot be read: {error}"))),
        }
    }
}

fn found(app: &App, params: &Params, progress: &Progress) -> Markup {
    let first_with_matches = STATES.into_iter().find(|state| progress.count_in(*state) > 0);
    let state = params.state().or(first_with_matches).unwrap_or(State::Pending);
    let kept = progress.states.get(&state).map_or(&[][..], |matches| &matches.first);
    let from = params.from.unwrap_or(0).min(kept.len());
    let shown = from..kept.len().min(from + PAGE_ROWS);
    let link = |params: &Params| app.links.to("/queue", params) + "#values";
    html! {
        p.status role="status" {
            (status(progress))
            @if progress.undecoded > 0 { " " (number(progress.undecoded)) " did not decode, so only the bytes were searched." }
            " " a href=(link(&Params { q: None, from: None, ..params.view() })) { "Clear the search" }
        }
        (tabs(app, params, state, |state| progress.is_complete().then(|| progress.count_in(state))))
        @if !shown.is_empty() {
            (table(app, params, state, &kept[shown.clone()], true))
        } @else if progress.is_complete() && progress.count() > 0 {
            (empty("No match is in this state."))
        } @else if let Some(field) = progress.missing_field.as_ref().filter(|_| progress.is_complete()) {
            p.empty { "Nothing matches. No value that was read has the field " (words::text(field)) "." }
        } @else if progress.is_complete() {
            (empty("Nothing matches. A search goes by whole words, unless it has a `*`."))
        }
        (pager::by_position(app, "/queue", params, shown, kept.len(), PAGE_ROWS))
        @if progress.count_in(state) > kept.len() {
            p.footnote { "Only the first " (number(SHOWN_MATCHES)) " matches are listed. An action on all covers every match." }
        }
    }
}

/// How far a search has come.
pub fn status(progress: &Progress) -> Markup {
    let among =
        format!("{} found among {}", number(progress.count()), counted(progress.searched, "value"));
    html! {
        @match &progress.end {
            None => { "Searching… " (among) " so far." }
            Some((ended, End::Complete)) => { (among) ", " (words::age(*ended)) "." }
            Some((_, End::TooManyMatches)) => { "The search stopped at its limit of " (number(MAX_MATCHES)) " matches: " (among) "." }
            Some((_, End::Failed(error))) => { "The search has failed, and will start again: " (words::message(error)) "." }
        }
    }
}

/// `count` gives `None` for what is not known.
fn tabs(
    app: &App,
    params: &Params,
    current: State,
    count: impl Fn(State) -> Option<usize>,
) -> Markup {
    html! {
        div.toolbar {
            nav.tabs aria-label="States" {
                @for state in STATES {
                    @let tab = Params { from: None, page: None, ..params.view().reusing().in_state(state) };
                    a href={ (app.links.to("/queue", &tab)) "#values" } aria-current=[(state == current).then_some("page")] {
                        (words::state(state)) " " span.count { (count(state).map_or("?".into(), number)) }
                    }
                }
            }
            @if app.allows_changes && count(current) > Some(0) {
                div.actions.bulk {
                    span.muted { @if params.text().is_empty() { "All of these:" } @else { "All matches here:" } }
                    @for action in Action::on_values_in(current) { (action_link(app, &params.view().in_state(current), *action)) }
                }
            }
        }
    }
}
