//! A queue's values: a page of one state, or what a search has found.

use maud::{Markup, html};
use redisson_queue::inspect::{State, Stats};
use tokio::sync::watch;

use super::frame::{action_link, empty, pager};
use super::words::{self, counted, number};
use crate::dashboard::app::{App, PAGE_ROWS};
use crate::dashboard::changes::Action;
use crate::dashboard::links::{Params, STATES};
use crate::dashboard::rows::{Name, Row};
use crate::dashboard::searches::{End, MAX_MATCHES, Progress, SHOWN_MATCHES};

pub enum Values {
    Page(redisson_queue::Result<Vec<Row>>),
    Found(watch::Receiver<Progress>),
    SearchForgotten,
    Away,
}

pub fn values(app: &App, params: &Params, stats: Option<&Stats>, values: &Values) -> Markup {
    match values {
        Values::Page(rows) => {
            let state = params.state().unwrap_or(State::Pending);
            let total = |state| stats.map_or(0, |stats| count_in(stats, state));
            html! {
                (tabs(app, params, state, total))
                @match rows {
                    Ok(rows) if rows.is_empty() && params.from.unwrap_or(0) > 0 => (empty("There are no values this far back.")),
                    Ok(rows) if rows.is_empty() => (empty(&format!("No value is {}.", words::state(state).to_lowercase()))),
                    Ok(rows) => (table(app, params.queue(), state, rows)),
                    Err(error) => (empty(&format!("The values cannot be read: {error}"))),
                }
                (pager(app, "/queue", params, rows.as_ref().map_or(0, Vec::len), total(state), PAGE_ROWS))
            }
        }
        Values::Found(progress) => found(app, params, &progress.borrow()),
        Values::SearchForgotten => empty("This search has been forgotten. Search again."),
        Values::Away => empty("The values cannot be read while Redis is away."),
    }
}

fn count_in(stats: &Stats, state: State) -> usize {
    match state {
        State::Pending => stats.pending,
        State::Ready => stats.ready,
        State::InFlight => stats.in_flight,
        _ => stats.dead,
    }
}

fn found(app: &App, params: &Params, progress: &Progress) -> Markup {
    let first_with_matches = STATES.into_iter().find(|state| progress.count_in(*state) > 0);
    let state = params.state().or(first_with_matches).unwrap_or(State::Pending);
    let kept = progress.matches.get(&state).map_or(&[][..], |matches| &matches.first);
    let from = params.from.unwrap_or(0).min(kept.len());
    let rows = &kept[from..kept.len().min(from + PAGE_ROWS)];
    html! {
        p.status role="status" {
            (status(progress))
            @if progress.undecoded > 0 {
                " " (number(progress.undecoded)) " did not decode, and were searched only as bytes."
            }
            " " a href={ (app.links.queue(params.queue())) "#values" } { "Clear the search" }
        }
        (tabs(app, params, state, |state| progress.count_in(state)))
        @if !rows.is_empty() {
            (table(app, params.queue(), state, rows))
        } @else if matches!(progress.end, Some((_, End::Complete))) {
            (empty(if progress.count() == 0 { "Nothing matches. A value that was taken or cancelled leaves no trace." } else { "No match is in this state." }))
        }
        (pager(app, "/queue", params, rows.len(), kept.len(), PAGE_ROWS))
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
            Some((ended, End::Complete)) => { (among) ", " (words::span(std::time::Duration::from_secs(ended.elapsed().as_secs()))) " ago." }
            Some((_, End::TooManyMatches)) => { "The search stopped at its limit of " (number(MAX_MATCHES)) " matches: " (among) "." }
            Some((_, End::Failed(error))) => { "The search failed with " (among) ": " (words::text(&error.to_string())) "." }
        }
    }
}

fn tabs(app: &App, params: &Params, current: State, count: impl Fn(State) -> usize) -> Markup {
    let all = Params { search: params.search.clone(), ..Params::of_queue(params.queue()) }
        .in_state(current);
    html! {
        div.toolbar {
            nav.tabs aria-label="States" {
                @for state in STATES {
                    a href={ (app.links.to("/queue", &params.clone().in_state(state))) "#values" }
                        aria-current=[(state == current).then_some("page")] {
                        (words::state(state)) " " span.count { (number(count(state))) }
                    }
                }
            }
            @if app.allows_changes && count(current) > 0 && !Action::on_values_in(current).is_empty() {
                div.actions.bulk {
                    span.muted { @if params.search.is_some() { "All matches here:" } @else { "All of these:" } }
                    @for action in Action::on_values_in(current) { (action_link(app, &all, *action, action.label())) }
                }
            }
        }
    }
}

fn table(app: &App, queue: &str, state: State, rows: &[Row]) -> Markup {
    let is_job = matches!(state, State::InFlight | State::Dead);
    let time_label = match state {
        State::Pending => Some("Deadline"),
        State::InFlight => Some("Next step"),
        State::Dead => Some("Given up"),
        _ => None,
    };
    let has_actions = app.allows_changes && !Action::on_values_in(state).is_empty();
    html! {
        table.values {
            thead { tr {
                th.value scope="col" { "Value" }
                @if is_job { th.error scope="col" { "Last error" } }
                @if let Some(label) = time_label { th.when scope="col" { (label) } }
                @if has_actions { th.row-actions scope="col" { span.hidden { "Actions" } } }
            } }
            tbody {
                @for row in rows {
                    @let params = address(queue, state, row);
                    tr {
                        td.value { a href=(app.links.to("/value", &params)) { (preview(row)) } }
                        @if is_job {
                            td.error { span.clamp { bdi { (row.error.as_deref().unwrap_or("–")) } } span.sub { (counted(row.attempts as usize, "attempt")) } }
                        }
                        @if time_label.is_some() { td.when { (when(state, row)) } }
                        @if has_actions {
                            td.row-actions { div.actions {
                                @if matches!(row.name, Name::Selector(_)) && !row.is_held {
                                    @for action in Action::on_values_in(state) { (action_link(app, &params, *action, action.label())) }
                                }
                            } }
                        }
                    }
                }
            }
        }
    }
}

fn address(queue: &str, state: State, row: &Row) -> Params {
    let params = Params::of_queue(queue).in_state(state);
    match &row.name {
        Name::Selector(selector) => params.of_value(selector),
        Name::Digest(digest) => Params { digest: Some(digest.clone()), ..params },
    }
}

pub fn preview(row: &Row) -> Markup {
    html! {
        span.clamp {
            @for (name, value) in &row.preview {
                span.pair {
                    @if !name.is_empty() { bdi.muted { (name) } "\u{a0}" }
                    bdi { @if value.is_empty() { "(empty)" } @else { (value) } }
                }
                " "
            }
        }
        span.sub { bdi { (row.class.as_deref().unwrap_or("does not decode")) } }
    }
}

fn when(state: State, row: &Row) -> Markup {
    html! {
        @if let Some(time) = row.time { (words::moment(time)) }
        @if state == State::InFlight {
            span.sub { @if row.is_held { "running; its lease ends" } @else if row.time.is_some() { "retry" } @else { "being claimed" } }
        }
    }
}
