//! The page of one queue.

use maud::{Markup, html};
use redisson_queue::inspect::Stats;

use super::charts;
use super::findings::findings;
use super::frame::{action_link, badge, frame, tile};
use super::table::{Values, values};
use super::words::{self, number};
use crate::dashboard::app::App;
use crate::dashboard::board::Queue;
use crate::dashboard::changes::Action;
use crate::dashboard::links::Params;
use crate::dashboard::notices::Notice;
use crate::modes;

pub fn queue(
    app: &App,
    params: &Params,
    queue: &Queue,
    upcoming: Option<redisson_queue::Result<Vec<usize>>>,
    shown: &Values,
) -> Markup {
    let name = params.queue();
    let content = html! {
        div #notice data-live role="status" {
            @match params.notice.as_deref().and_then(|id| app.notices.get(id)) {
                Some(Notice::Running(text)) => p.notice { (text) },
                Some(Notice::Done(text)) => p.notice.good { (text) },
                Some(Notice::Partly(text)) => p.notice.warning { (text) },
                Some(Notice::Failed(text)) => p.notice.fault { (words::text(&text)) },
                None => {},
            }
        }
        div.heading {
            div.title #title data-live {
                h1 { (words::text(name)) }
                (badge(queue.health(app.may_be_connected())))
                @if let Some(stats) = queue.stats() {
                    span.tag { "order list: " (modes::name(stats.order_list)) }
                    @if stats.paused { span.tag { "Rust consumers paused" } }
                    @if let Some(rate) = stats.rate_limit { span.tag { "limit: " (rate) } }
                }
            }
            @if app.allows_changes { div.actions #controls data-live { (controls(app, name, queue.stats())) } }
        }
        div #counts data-live {
            @match &queue.stats {
                Some(Ok(stats)) => (counts(stats)),
                Some(Err(error)) => p.notice.fault { "The queue cannot be read: " (words::text(&error.to_string())) },
                None => {},
            }
        }
        div #findings data-live { (exam(app, queue)) }
        div.charts {
            section.card #deadlines data-live { (charts::deadlines(app, params, upcoming)) }
            section.card #depth data-live { (charts::depth(&queue.history)) }
            section.card #lag data-live { (charts::lag(&queue.history)) }
        }
        section.card #values {
            div.heading {
                h2 { "Values" }
                form.search role="search" action={ (app.links.path("/queue")) "#values" } {
                    input type="hidden" name="name" value=(name);
                    input type="search" name="q" value=(params.text()) aria-label="Search all values"
                        placeholder="Order id, text, error or ticket";
                    button { "Search" }
                }
            }
            div #rows data-live { (values(app, params, queue.stats(), shown)) }
        }
    };
    frame(app, name, Some(name), content)
}

fn controls(app: &App, name: &str, stats: Option<&Stats>) -> Markup {
    let switch =
        if stats.is_some_and(|stats| stats.paused) { Action::Resume } else { Action::Pause };
    let params = Params::of_queue(name);
    html! {
        @for action in [switch, Action::Limit, Action::Mode, Action::Repair] {
            (action_link(app, &params, action, action.label()))
        }
    }
}

fn counts(stats: &Stats) -> Markup {
    html! {
        dl.tiles {
            (tile("Pending", &number(stats.pending), &format!("{} overdue", number(stats.overdue))))
            (tile("Ready", &number(stats.ready), "wait for a consumer"))
            (tile("Running", &number(stats.running), "held by workers"))
            (tile("Retrying", &number(stats.retrying), "wait for another attempt"))
            (tile("Dead letters", &number(stats.dead), "given up on"))
            (tile("Lag", &words::span(stats.lag), "past a deadline"))
        }
    }
}

fn exam(app: &App, queue: &Queue) -> Markup {
    let found: Vec<_> = queue.findings().collect();
    html! {
        @if let Some(exam) = queue.current_exam() {
            @if let Err(error) = &exam.findings {
                p.notice.warning { "The doctor could not examine this queue: " (words::text(&error.to_string())) }
            } @else if !found.is_empty() {
                section.card {
                    div.chart-head {
                        h2 { "The doctor's findings" }
                        span.muted { "as of " (words::span(exam.started.elapsed())) " ago" }
                    }
                    (findings(app, found, false))
                }
            }
        }
    }
}
