//! The first page: all queues.

use std::time::SystemTime;

use maud::{Markup, html};
use redisson_queue::inspect::Stats;

use super::findings::findings;
use super::layout::{badge, empty, layout, tile};
use super::pager;
use super::trace_page::trace_form;
use super::words::{self, number};
use crate::dashboard::links::Params;
use crate::dashboard::state::app::App;
use crate::dashboard::state::health::{self, Level};
use crate::dashboard::state::snapshot::{MAX_QUEUES, Queue, Snapshot};

const PAGE_QUEUES: usize = 50;

struct Line<'a> {
    name: &'a str,
    queue: &'a Queue,
    health: (Level, &'static str),
}

pub fn overview(app: &App, params: &Params) -> Markup {
    let snapshot = app.current_snapshot();
    let servers = snapshot.servers.as_ref();
    let wanted = params.text().to_lowercase();
    let pattern = app.inspector.name_filter(params.text()).ok();
    let is_wanted = |name: &str| {
        name.to_lowercase().contains(&wanted)
            || pattern.as_ref().is_some_and(|matches| matches(name))
    };
    let mut lines: Vec<_> = (snapshot.queues.iter())
        .filter(|(name, queue)| queue.is_listed && is_wanted(name))
        .map(|(name, queue)| Line { name, queue, health: health::health(queue, servers) })
        .collect();
    // Only trouble comes first, so that the other rows do not jump about.
    lines.sort_by_key(|line| line.health.0.min(Level::Unknown));
    let from = params.from.unwrap_or(0).min(lines.len());
    let shown = &lines[from..lines.len().min(from + PAGE_QUEUES)];
    let on_queues = lines.iter().flat_map(|line| health::own_findings(line.queue));
    let all_findings: Vec<_> = on_queues.chain(health::current_findings(servers)).collect();
    let has_all_queues = matches!(snapshot.scan, Some(Ok(()))) && app.may_be_connected();

    let content = html! {
        div.heading {
            h1 { "Queues" }
            div.actions { (trace_form(app, "")) form.search role="search" aria-label="Names" action=(app.links.overview()) {
                input type="search" name="q" value=(params.text()) aria-label="Filter by name" placeholder="A part of a name, or orders:*";
                button { "Filter" }
            } }
        }
        dl.tiles #totals data-live { (totals(&lines, has_all_queues)) }
        section.card #queues data-live {
            @if let Some(Err(error)) = &snapshot.scan {
                p.notice.fault { "Queues could not be looked for: " (words::message(error)) }
            }
            @if shown.is_empty() { (nothing(app, &snapshot, params)) } @else { (table(app, shown)) }
            (pager::by_position(app, "/", params, from..from + shown.len(), lines.len(), PAGE_QUEUES))
            @if snapshot.queues.len() >= MAX_QUEUES {
                p.footnote { "The dashboard follows only the first " (number(MAX_QUEUES)) " queues. Narrow it with --prefix." }
            }
        }
        section #findings data-live {
            @if !all_findings.is_empty() {
                div.card { h2 { "The doctor's findings" } (findings(app, all_findings, true)) }
            }
        }
    };
    layout(app, "Queues", None, Some(app.links.to("/", &params.view())), content)
}

/// A total is known only if every queue has been found and counted.
fn totals(lines: &[Line], has_all_queues: bool) -> Markup {
    let counted: Vec<_> = lines.iter().filter_map(|line| line.queue.stats()).collect();
    let is_known = has_all_queues && counted.len() == lines.len();
    let sum = |read: fn(&Stats) -> usize| number(counted.iter().copied().map(read).sum());
    let total = |label, figure: String, detail: &str| match counted.len() {
        _ if is_known => tile(label, Some(figure), detail),
        0 => tile(label, None, ""),
        queues => {
            tile(label, None, &format!("{figure} in {} counted", words::counted(queues, "queue")))
        }
    };
    let faulty = lines.iter().filter(|line| line.health.0 == Level::Fault).count();
    let faulty =
        if faulty > 0 { format!("{} with a fault", number(faulty)) } else { String::new() };
    let lag = counted.iter().map(|stats| stats.lag).max().unwrap_or_default();
    html! {
        (tile("Queues", has_all_queues.then(|| number(lines.len())), &faulty))
        (total("Pending", sum(|it| it.pending), &format!("{} overdue", sum(|it| it.overdue))))
        (total("Ready", sum(|it| it.ready), "wait for a consumer"))
        (total("In flight", sum(|it| it.in_flight), &format!("{} retrying", sum(|it| it.retrying))))
        (total("Dead letters", sum(|it| it.dead), "given up on"))
        (total("Worst lag", words::span(lag), "past a deadline"))
    }
}

fn nothing(app: &App, snapshot: &Snapshot, params: &Params) -> Markup {
    html! {
        @if !matches!(snapshot.scan, Some(Ok(()))) {
            (empty("Looking for queues…"))
        } @else if params.text().is_empty() {
            (empty("No queue was found. Check the prefix and the database. A queue that has only ready values looks like any list, so type its name into the filter, or start the dashboard with `--match`."))
        } @else {
            p.empty {
                "No queue that was found has this in its name. "
                a href=(app.links.queue(params.text())) { "Open " (words::text(params.text())) " all the same" }
            }
        }
    }
}

fn table(app: &App, lines: &[Line]) -> Markup {
    type Count = fn(&Stats) -> usize;
    let columns: [(&str, Count); 6] = [
        ("Pending", |it| it.pending),
        ("Ready", |it| it.ready),
        ("Running", |it| it.running),
        ("Retrying", |it| it.retrying),
        ("Dead", |it| it.dead),
        ("Workers", |it| it.workers),
    ];
    html! {
        table.queues {
            thead { tr {
                th scope="col" { "Queue" }
                th scope="col" { "Health" }
                @for (label, _) in columns { th.number scope="col" { (label) } }
                th.number scope="col" { "Oldest ready" }
                th.number scope="col" { "Lag" }
                th.number scope="col" { "Next deadline" }
            } }
            tbody {
                @for Line { name, queue, health } in lines {
                    tr {
                        th scope="row" { a href=(app.links.queue(name)) { (words::text(name)) } }
                        td.health {
                            a href={ (app.links.queue(name)) "#findings" } { (badge(*health)) }
                            @if let Some(rate) = queue.stats().and_then(|stats| stats.rate_limit) { " " span.tag { (rate) } }
                        }
                        @match (queue.stats(), &queue.failure) {
                            (Some(stats), _) => {
                                @for (label, read) in columns {
                                    td.number.zero[read(stats) == 0] data-label=(label) { (number(read(stats))) }
                                }
                                td.number.zero[stats.ready == 0] data-label="Oldest ready" { (words::oldest_ready(stats)) }
                                td.number.zero[stats.lag.is_zero()] data-label="Lag" { (words::span(stats.lag)) }
                                td.number.next data-label="Next deadline" {
                                    @match stats.next_deadline {
                                        // The count is a moment old, so only the lag can say that it is late.
                                        Some(at) if at <= SystemTime::now() => "now",
                                        Some(at) => (words::moment(at)),
                                        None => "–",
                                    }
                                }
                            }
                            (_, Some(error)) => td.error colspan="9" { (words::message(error)) },
                            _ => td.error.muted colspan="9" { "Its counts are not known." },
                        }
                    }
                }
            }
        }
    }
}
