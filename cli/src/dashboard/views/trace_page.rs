//! The page that says what has happened to a value, in whichever queue.

use std::time::Instant;

use maud::{Markup, html};

use super::layout::{empty, layout};
use super::table::table;
use super::words::{self, counted, counted_as, number};
use crate::dashboard::links::{Params, STATES};
use crate::dashboard::state::app::App;
use crate::dashboard::state::searches::{End, Progress};
use crate::dashboard::state::traces::{SHOWN_QUEUES, Trace, Traces};
use crate::output::history::{JAVA_IS_UNSEEN, how_to_turn_on};

pub fn trace_form(app: &App, text: &str) -> Markup {
    html! {
        form.search role="search" aria-label="All queues" action=(app.links.path("/find")) {
            input type="search" name="q" value=(text) required aria-label="Find a value in all queues"
                placeholder="Find an id in all queues: 123";
            button { "Find" }
        }
    }
}

/// `progress` is `None` until there is a text, and queues to search.
pub fn trace(app: &App, params: &Params, progress: Option<&Progress>) -> Markup {
    let content = html! {
        div.heading { h1 { "What happened to a value" } (trace_form(app, params.text())) }
        div.stack #traces data-live {
            @match progress {
                Some(progress) => {
                    (summary(app, &progress.traces, progress.end.as_ref()))
                    @for trace in &progress.traces.found { (in_queue(app, params, trace)) }
                    (doubts(&progress.traces))
                }
                None if params.text().is_empty() => (empty("Type an id, a word or `field=value`.")),
                None => (empty("The queues are not known yet, so nothing has been searched.")),
            }
        }
    };
    let source = app.links.to("/find", &params.view().reusing());
    layout(app, "What happened to a value", None, Some(source), content)
}

fn summary(app: &App, traces: &Traces, end: Option<&(Instant, End)>) -> Markup {
    let searched = counted(traces.searched_queues - traces.failed_queues, "queue");
    html! {
        p.status role="status" {
            @match end {
                Some((_, End::Failed(_))) => "The search has failed, and will start again. ",
                Some((ended, _)) => { "Found in " (number(traces.found_queues)) " of " (searched) ", " (words::age(*ended)) ". " }
                None => { "Searching… " (number(traces.searched_queues)) " of " (counted(traces.queues, "queue")) " so far. " }
            }
            @if traces.found_queues > SHOWN_QUEUES { "Only the first " (SHOWN_QUEUES) " are shown. " }
            a href=(app.links.overview()) { "Back to all queues" }
        }
        @if let Some((queue, error)) = &traces.first_failure {
            p.notice.fault {
                (counted(traces.failed_queues, "queue")) " could not be searched. " (words::text(queue)) ": " (words::message(error))
            }
        }
    }
}

fn in_queue(app: &App, params: &Params, trace: &Trace) -> Markup {
    let params = Params { q: params.q.clone(), ..Params::of_queue(&trace.queue) };
    html! {
        section.card {
            h2 { a href={ (app.links.to("/queue", &params)) "#values" } { (words::text(&trace.queue)) } }
            @for state in STATES {
                @let rows: Vec<_> = trace.values.iter().filter(|(it, _)| *it == state).map(|(_, row)| row.clone()).collect();
                @if !rows.is_empty() { h3 { "Now " (words::state(state).to_lowercase()) } (table(app, &params, state, &rows, true)) }
            }
            @if trace.value_count == 0 { p.muted { "No such value is in this queue now." } }
            @if trace.value_count > trace.values.len() {
                p.footnote { "And " (number(trace.value_count - trace.values.len())) " more, on the queue's page." }
            }
            h3 { "Timeline" }
            @if !trace.has_history {
                (empty(&format!("This queue keeps no history; {}.", how_to_turn_on(&trace.queue))))
            } @else if trace.event_count == 0 {
                (empty("Nothing is recorded of this value."))
            } @else { (timeline(trace)) }
            @if let Some(since) = trace.since { p.footnote { "The history goes back to " (words::date(since)) "." } }
            @if !trace.doubts.is_empty() { p.footnote { "Note: " (words::message(&trace.doubts.join("; "))) "." } }
        }
    }
}

fn timeline(trace: &Trace) -> Markup {
    html! {
        @if trace.event_count > trace.events.len() {
            p.muted { "The last " (number(trace.events.len())) " of " (counted(trace.event_count, "event")) ":" }
        }
        table.values.timeline {
            thead { tr { @for label in ["Time", "Event", "Host", "Detail", "Value"] { th scope="col" { (label) } } } }
            tbody {
                @for (event, value) in &trace.events {
                    tr {
                        td data-label="Time" { (words::moment(event.time)) }
                        td.cell data-label="Event" {
                            strong { (event.kind) }
                            @if let Some(attempt) = event.attempt { span.sub { "attempt " (attempt) } }
                        }
                        td.cell data-label="Host" { (words::text(event.host.as_deref().unwrap_or("–"))) }
                        td.cell data-label="Detail" {
                            @match (&event.error, event.deadline) {
                                (Some(error), _) => span.clamp { (words::text(error)) },
                                (None, Some(deadline)) => { "due " (words::date(deadline)) }
                                (None, None) => "–",
                            }
                        }
                        td.cell data-label="Value" { span.clamp { bdi { (value) } } }
                    }
                }
            }
        }
    }
}

fn doubts(traces: &Traces) -> Markup {
    html! {
        section.card #blind-spots {
            h2 { "What this cannot show" }
            ul {
                li { (JAVA_IS_UNSEEN) "." }
                li { "A search goes by whole words, unless it has a " code { "*" } ", and covers the queues on the first page." }
                @if traces.without_history > 0 {
                    li {
                        (counted_as(traces.without_history, "queue keeps", "queues keep"))
                        " no history, so a value that has left is not found there; " (words::message(&how_to_turn_on("QUEUE"))) "."
                    }
                }
                @if let Some(since) = traces.shortest_reach {
                    li { "Of the queues without a match, one has a history that goes back only to " (words::date(since)) "." }
                }
                @for (queue, doubts) in traces.doubts.iter().take(SHOWN_QUEUES) {
                    li { (words::text(queue)) ": " (words::message(&doubts.join("; "))) "." }
                }
                @if traces.doubts.len() > SHOWN_QUEUES { li { "And such notes on " (counted(traces.doubts.len() - SHOWN_QUEUES, "more queue")) "." } }
            }
        }
    }
}
