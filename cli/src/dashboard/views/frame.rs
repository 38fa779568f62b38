//! What every page has, and the parts that several have.

use maud::{DOCTYPE, Markup, html};

use super::words;
use crate::dashboard::app::App;
use crate::dashboard::board::Level;
use crate::dashboard::changes::Action;
use crate::dashboard::links::Params;
use crate::terminal;

/// `queue` is for the trail back, on the pages below a queue's.
pub fn frame(app: &App, title: &str, queue: Option<&str>, content: Markup) -> Markup {
    let links = &app.links;
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { (terminal::inert(title, &[])) " · redisson-queue" }
                link rel="icon" href=(links.path("/icon.svg"));
                link rel="stylesheet" href=(links.path("/style.css"));
                script defer src=(links.path("/live.js")) {}
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header.top {
                    nav aria-label="Breadcrumb" {
                        a.brand href=(links.overview()) { img src=(links.path("/icon.svg")) alt=""; "redisson-queue" }
                        @if let Some(queue) = queue {
                            span.muted aria-hidden="true" { "/" }
                            a href=(links.queue(queue)) { (words::text(queue)) }
                        }
                    }
                    span.tag { @if app.allows_changes { "Changes allowed" } @else { "Read-only" } }
                }
                div #outage data-live data-source=(links.path("/status")) role="alert" {
                    @if let Some(cause) = app.outage() {
                        p.banner { strong { "Redis is away." } " What you see may be out of date. " span.cause { (cause) } }
                    }
                }
                p.banner #offline role="alert" hidden {
                    strong { "The dashboard does not answer." } " What you see may be out of date."
                }
                main #main { (content) }
            }
        }
    }
}

/// Only the banners, for a page that has nothing else to refresh.
pub fn status(app: &App) -> Markup {
    frame(app, "Status", None, html! {})
}

/// On a value's page, this takes the place of a value that has gone.
pub fn refusal(app: &App, why: &str) -> Markup {
    let content = html! {
        div #value { section.card.narrow {
            h1 { "That did not work" }
            p { (words::text(why)) }
            p { a href=(app.links.overview()) { "Back to all queues" } }
        } }
    };
    frame(app, "That did not work", None, content)
}

pub fn badge((level, label): (Level, &str)) -> Markup {
    let class = match level {
        Level::Fault => "fault",
        Level::Warning => "warning",
        Level::Unknown | Level::Idle => "unknown",
        Level::Good => "good",
    };
    html! { span class={ "badge " (class) } { (label) } }
}

pub fn tile(label: &str, figure: &str, detail: &str) -> Markup {
    html! { div.tile { dt { (label) } dd { (figure) } dd.detail { (detail) } } }
}

pub fn empty(text: &str) -> Markup {
    html! { p.empty { (words::text(text)) } }
}

/// Leads to the page on which the action is confirmed.
pub fn action_link(app: &App, params: &Params, action: Action, label: &str) -> Markup {
    let params = Params { action: Some(action.name().into()), ..params.clone() };
    html! { a.button.danger[action.deletes()] href=(app.links.to("/confirm", &params)) { (label) } }
}

/// `shown` rows of `total` are on this page.
pub fn pager(
    app: &App,
    path: &str,
    params: &Params,
    shown: usize,
    total: usize,
    size: usize,
) -> Markup {
    let from = params.from.unwrap_or(0);
    let end = from.saturating_add(shown);
    let link =
        |from| app.links.to(path, &Params { from: Some(from), notice: None, ..params.clone() });
    html! {
        @if from > 0 || end < total {
            nav.pager aria-label="Pages" {
                @if shown > 0 {
                    span.muted { (words::number(from + 1)) "–" (words::number(end)) " of " (words::number(total.max(end))) }
                }
                @if from > 0 {
                    a.button href=(link(0)) { "First" }
                    a.button rel="prev" href=(link(from.min(total).saturating_sub(size))) { "Previous" }
                }
                @if end < total {
                    a.button rel="next" href=(link(from.saturating_add(shown.max(1)))) { "Next" }
                    a.button href=(link(total.saturating_sub(size))) { "Last" }
                }
            }
        }
    }
}
