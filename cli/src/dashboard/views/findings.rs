//! The doctor's findings, with their cures.

use maud::{Markup, html};
use redisson_queue::inspect::{Finding, Severity};

use super::layout::badge;
use super::words;
use crate::dashboard::state::app::App;
use crate::dashboard::state::health::Level;

const MOST_SHOWN: usize = 20;

/// The worst first.
pub fn findings(app: &App, mut all: Vec<&Finding>, names_queues: bool) -> Markup {
    all.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    html! {
        ul.findings {
            @for finding in all.iter().take(MOST_SHOWN) {
                li {
                    (badge(match finding.severity {
                        Severity::Fault => (Level::Fault, "Fault"),
                        Severity::Warning => (Level::Warning, "Warning"),
                        _ => (Level::Unknown, "Unknown"),
                    }))
                    div {
                        p.summary {
                            @if let Some(queue) = finding.queue.as_ref().filter(|_| names_queues) {
                                a href=(app.links.queue(queue)) { (words::text(queue)) } ": "
                            }
                            (words::message(&finding.summary))
                        }
                        p.muted { "Effect: " (words::message(&finding.effect)) }
                        p.muted { "Cure: " (words::message(&finding.cure)) }
                    }
                }
            }
        }
        @if all.len() > MOST_SHOWN {
            p.footnote { (words::number(all.len() - MOST_SHOWN)) " more are on their queues' pages." }
        }
    }
}
