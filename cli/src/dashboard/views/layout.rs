//! What every page has, and the parts that several have.

use maud::{DOCTYPE, Markup, html};

use super::words;
use crate::dashboard::changes::Action;
use crate::dashboard::links::Params;
use crate::dashboard::state::app::App;
use crate::dashboard::state::health::Level;
use crate::output::terminal;

/// A whole page around `content`. `queue` is for the link back to a queue's page. The page's live
/// parts are read again from the URL `source`.
pub fn layout(
    app: &App,
    title: &str,
    queue: Option<&Params>,
    source: Option<String>,
    content: Markup,
) -> Markup {
    let links = &app.links;
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { (terminal::escape_for_terminal(title, &[])) " · redisson-queue" }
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
                            a.trail href=(links.to("/queue", &queue.view())) { (words::text(queue.queue())) }
                        }
                    }
                    span.tag { @if app.allows_changes { "Changes allowed" } @else { "Read-only" } }
                }
                div #outage data-live data-source={ (links.path("/status")) "?live" } role="alert" {
                    @if let Some(cause) = app.outage() {
                        p.banner { strong { "Redis is away." } " What you see may be out of date. " span.cause { (words::message(&cause)) } }
                    }
                }
                p.banner #offline role="alert" hidden {
                    strong { "The dashboard does not answer." } " What you see may be out of date."
                }
                main #main data-source=[source] { (content) }
            }
        }
    }
}

/// Only the banners, for a page that has nothing else to refresh.
pub fn status(app: &App) -> Markup {
    layout(app, "Status", None, None, html! {})
}

/// The page for an error. With a `source`, it turns into the page at that URL as soon as that can
/// be shown.
pub fn error_page(app: &App, why: &str, source: Option<String>) -> Markup {
    let content = html! {
        section.card.narrow #refusal data-live {
            h1 { "That did not work" }
            p { (words::message(why)) }
            @if source.is_some() { p.muted { "This page keeps trying." } }
            p { a href=(app.links.overview()) { "Back to all queues" } }
        }
    };
    layout(app, "That did not work", None, source, content)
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

pub fn tile(label: &str, figure: Option<String>, detail: &str) -> Markup {
    html! {
        div.tile {
            dt { (label) }
            dd.muted[figure.is_none()] { (figure.as_deref().unwrap_or("Unknown")) }
            dd.detail { (detail) }
        }
    }
}

pub fn empty(text: &str) -> Markup {
    html! { p.empty { (words::message(text)) } }
}

/// Leads to the page on which the action is confirmed.
pub fn action_link(app: &App, params: &Params, action: Action) -> Markup {
    let params = Params { action: Some(action.name().into()), ..params.clone() };
    html! { a.button.danger[action.deletes()] href=(app.links.to("/confirm", &params)) { (action.label()) } }
}
