//! The schedules of one queue, with their next runs.

use std::sync::Arc;

use maud::{Markup, html};
use redisson_queue::Result;
use redisson_queue::inspect::Scheduled;

use super::words::{self, number};
use crate::dashboard::state::app::App;

const MOST_ROWS: usize = 50;

/// Nothing, for a queue that has none.
pub fn schedules(app: &App, scheduled: &Result<Arc<[Scheduled]>>) -> Markup {
    html! {
        @match scheduled {
            Err(error) => p.notice.warning { "The schedules cannot be read: " (words::message(error)) },
            Ok(all) if all.is_empty() => {},
            Ok(all) => section.card {
                h2 { "Schedules" }
                table.queues.schedules {
                    thead { tr {
                        @for label in ["Name", "Rule", "Value"] { th scope="col" { (label) } }
                        @for label in RUNS { th.number scope="col" { (label) } }
                    } }
                    tbody { @for one in all.iter().take(MOST_ROWS) { (row(app, one)) } }
                }
                @if all.len() > MOST_ROWS {
                    p.footnote { (number(all.len() - MOST_ROWS)) " more run later. " code { "redisson-queue schedules" } " lists all." }
                }
            },
        }
    }
}

const RUNS: [&str; 3] = ["Next run", "Second", "Third"];

fn row(app: &App, scheduled: &Scheduled) -> Markup {
    let mut runs = scheduled.next_runs();
    html! {
        tr {
            th scope="row" { (words::text(&scheduled.name)) }
            td data-label="Rule" {
                @match &scheduled.schedule {
                    Some(schedule) => code { (schedule) },
                    None => "It cannot be read on this host.",
                }
            }
            td data-label="Value" { span.clamp { bdi { (app.rows.brief(&scheduled.payload)) } } }
            @for label in RUNS {
                td.number data-label=(label) { @if let Some(time) = runs.next() { (words::moment(time)) } }
            }
        }
    }
}
