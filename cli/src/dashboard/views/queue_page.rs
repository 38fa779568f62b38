//! The page of one queue.

use std::sync::Arc;

use maud::{Markup, html};
use redisson_queue::inspect::{Scheduled, Stats};

use super::charts;
use super::findings::findings;
use super::layout::{action_link, badge, layout, tile};
use super::schedules::schedules;
use super::value_list::{Values, values};
use super::words::{self, number};
use crate::dashboard::changes::Action;
use crate::dashboard::links::Params;
use crate::dashboard::state::app::App;
use crate::dashboard::state::health;
use crate::dashboard::state::notices::Notice;
use crate::dashboard::state::snapshot::{Diagnosis, Queue};
use crate::output::history::describe_limit;
use crate::output::wording::mode_name;

pub const NO_SUCH_QUEUE: &str = "Redis has nothing of this queue. Check its name. To steer a queue \
    that is only idle, name it on the dashboard's command line.";

pub fn queue(
    app: &App,
    params: &Params,
    queue: &Queue,
    upcoming: Option<redisson_queue::Result<Vec<usize>>>,
    scheduled: Option<redisson_queue::Result<Arc<[Scheduled]>>>,
    shown: &Values,
) -> Markup {
    let name = params.queue();
    let servers = app.current_snapshot().servers.clone();
    let content = html! {
        div #notice data-live role="status" {
            @match params.notice.as_deref().and_then(|id| app.notices.get(id)) {
                Some(Notice::Running(text)) => p.notice { (text) },
                Some(Notice::Done(text)) => p.notice.good { (text) },
                Some(Notice::Partly(text)) => p.notice.warning { (words::message(&text)) },
                Some(Notice::Failed(text)) => p.notice.fault { (words::message(&text)) },
                None => {},
            }
        }
        div.heading {
            div.title #title data-live {
                h1 { (words::text(name)) }
                a href="#findings" { (badge(health::health(queue, servers.as_ref()))) }
                @if let Some(stats) = queue.stats() {
                    span.tag { "order list: " (mode_name(stats.order_list)) }
                    @if stats.paused { span.tag { "Rust consumers paused" } }
                    @if let Some(rate) = stats.rate_limit { span.tag { "limit: " (rate) } }
                    span.tag { (words::counted(stats.workers, "Rust worker")) }
                    @if let Some(limit) = stats.history { span.tag { "history: " (describe_limit(limit)) } }
                }
            }
            @if app.allows_changes { div.actions #controls data-live { @if queue.may_exist() { (controls(app, params, queue.stats())) } } }
        }
        div.stack #counts data-live {
            @if let Some(error) = &queue.failure { p.notice.fault { "The queue cannot be read: " (words::message(error)) } }
            @if !queue.may_exist() { p.notice { (NO_SUCH_QUEUE) } }
            (counts(queue))
        }
        div.stack #findings data-live { (diagnosis(app, queue, servers.as_ref())) }
        div.stack #schedules data-live { @if let Some(scheduled) = &scheduled { (schedules(app, scheduled)) } }
        div.charts {
            section.card #deadlines data-live { (charts::deadlines(app, params, upcoming)) }
            section.card #depth data-live { (charts::depth(&queue.history)) }
            section.card #lag data-live { (charts::lag(&queue.history)) }
            section.card #jobs data-live { (charts::jobs(&queue.history)) }
        }
        section.card #values {
            div.heading {
                h2 { "Values" }
                form.search role="search" action={ (app.links.path("/queue")) "#values" } {
                    input type="hidden" name="name" value=(name);
                    @if let Some(state) = &params.state { input type="hidden" name="state" value=(state); }
                    input type="search" name="q" value=(params.text()) aria-label="Search all values"
                        placeholder="4210, cust-12*, customerId=4210";
                    button { "Search" }
                }
            }
            div #rows data-live { (values(app, params, queue.stats(), shown)) }
        }
    };
    let mut source = Params { notice: params.notice.clone(), ..params.view().reusing() };
    if let Values::Page(Ok(rows)) = shown {
        source.page = Some(rows.page.current.to_string());
    }
    layout(app, name, Some(&Params::of_queue(name)), Some(app.links.to("/queue", &source)), content)
}

fn controls(app: &App, params: &Params, stats: Option<&Stats>) -> Markup {
    let switch =
        if stats.is_some_and(|stats| stats.paused) { Action::Resume } else { Action::Pause };
    html! {
        @for action in [switch, Action::Limit, Action::Mode, Action::Repair] {
            (action_link(app, &params.view(), action))
        }
    }
}

fn counts(queue: &Queue) -> Markup {
    let count =
        |label, figure: fn(&Stats) -> String, detail: &str| match (queue.stats(), &queue.counted) {
            (Some(stats), _) => tile(label, Some(figure(stats)), detail),
            (None, Some((at, old))) => {
                tile(label, None, &format!("was {}, {}", figure(old), words::age(*at)))
            }
            (None, None) => tile(label, None, ""),
        };
    let overdue = queue.stats().map(|stats| {
        format!("{} overdue, {} due soon", number(stats.overdue), number(stats.due_soon))
    });
    let waiting = match queue.stats().filter(|stats| stats.ready > 0) {
        Some(stats) => format!("oldest: {}", words::oldest_ready(stats)),
        None => "wait for a consumer".into(),
    };
    let running = match queue.stats().map_or(0, |stats| stats.waiting_for_key) {
        0 => "held by workers".to_owned(),
        count => format!("{} more waiting for their key", number(count)),
    };
    html! {
        dl.tiles {
            (count("Pending", |it| number(it.pending), &overdue.unwrap_or_default()))
            (count("Ready", |it| number(it.ready), &waiting))
            (count("Running", |it| number(it.running), &running))
            (count("Retrying", |it| number(it.retrying), "wait for another attempt"))
            (count("Dead letters", |it| number(it.dead), "given up on"))
            (count("Lag", |it| words::span(it.lag), "past a deadline"))
        }
    }
}

fn diagnosis(app: &App, queue: &Queue, servers: Option<&Diagnosis>) -> Markup {
    let found: Vec<_> = health::findings(queue, servers).collect();
    let diagnosis = queue.diagnosis.as_ref().filter(|diagnosis| diagnosis.is_current());
    html! {
        @if let Some(Diagnosis { findings: Err(error), .. }) = diagnosis {
            p.notice.warning { "The doctor could not examine this queue: " (words::message(error)) }
        }
        @if !found.is_empty() {
            section.card {
                div.chart-head {
                    h2 { "The doctor's findings" }
                    @if let Some(diagnosis) = diagnosis { span.muted { "as of " (words::age(diagnosis.started)) } }
                }
                (findings(app, found, false))
            }
        }
    }
}
