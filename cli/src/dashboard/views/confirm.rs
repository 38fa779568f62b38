//! The page that says what a change will do, and to how many values, before it is made.

use maud::{Markup, html};
use redisson_queue::OrderList;
use redisson_queue::inspect::{Selector, State, Stats};
use tokio::sync::watch;

use super::frame::frame;
use super::table::{preview, status};
use super::words::{self, counted};
use crate::dashboard::app::App;
use crate::dashboard::changes::{Action, MODES};
use crate::dashboard::links::Params;
use crate::dashboard::rows::Row;
use crate::dashboard::searches::Progress;
use crate::modes::{self, DROP_WARNING, SORT_WARNING};

/// What an action acts on.
pub enum Subject {
    Queue(Option<Stats>),
    /// With the value as it is now, if it is still there.
    One(Selector, Option<Row>),
    Matches {
        text: String,
        state: State,
        progress: watch::Receiver<Progress>,
    },
}

/// A `mistake` is what the operator has typed, and what is wrong with it.
pub fn confirm(
    app: &App,
    params: &Params,
    action: Action,
    subject: &Subject,
    mistake: Option<(&str, String)>,
) -> Markup {
    let back = Params { state: params.state.clone(), ..Params::of_queue(params.queue()) };
    let stats = if let Subject::Queue(stats) = subject { stats.as_ref() } else { None };
    let content = html! {
        form.card.narrow method="post" action=(app.links.to("/change", params)) {
            h1 { (action.label()) }
            p { (effect(action)) }
            @if let Some((_, why)) = &mistake { p.notice.fault role="alert" { (words::text(why)) } }
            (input(action, stats, mistake.as_ref().map(|(typed, _)| *typed)))
            div #subject data-live[matches!(subject, Subject::Matches { .. })] {
                @let (what, button) = describe(action, params.queue(), subject);
                div.subject { (what) }
                div.actions {
                    @if let Some(label) = button { button.primary.danger[action.deletes()] #confirm { (label) } }
                    a.button href=(app.links.to("/queue", &back)) { "Go back" }
                }
            }
        }
    };
    frame(app, action.label(), Some(params.queue()), content)
}

/// Also gives the label of the button, unless there is nothing to do yet.
fn describe(action: Action, queue: &str, subject: &Subject) -> (Markup, Option<String>) {
    match subject {
        Subject::Queue(_) => {
            let label = if matches!(action, Action::Limit | Action::Mode) {
                "Save"
            } else {
                action.label()
            };
            (html! { "Queue: " strong { (words::text(queue)) } }, Some(label.into()))
        }
        Subject::One(_, Some(row)) => (preview(row), Some(action.label().into())),
        Subject::One(_, None) => (html! { "This value is not there any more." }, None),
        Subject::Matches { text, state, progress } => {
            let progress = progress.borrow();
            let Some(count) = progress.selectors(*state).map(<[_]>::len) else {
                return (status(&progress), None);
            };
            let what = html! {
                input type="hidden" name="count" value=(count);
                strong #count { (counted(count, "value")) } ": all that were " (words::state(*state).to_lowercase())
                " in " (words::text(queue))
                @if !text.is_empty() { " and matched “" (words::text(text)) "”" }
                " when they were counted"
                @if *state == State::InFlight { ", apart from those that workers held" }
                ". Any that have come since are left alone."
            };
            (what, (count > 0).then(|| format!("{}: {}", action.label(), counted(count, "value"))))
        }
    }
}

fn effect(action: Action) -> &'static str {
    match action {
        Action::Deliver => "Consumers get it at once, before its time. This cannot be undone.",
        Action::Reschedule => {
            "It gets another deadline. A ticket that an application has stored for it stops working."
        }
        Action::Cancel => "It is deleted, and never delivered. This cannot be undone.",
        Action::Retry => "It goes to the tail of the ready list, with its attempts reset.",
        Action::Purge => "The dead letter is deleted. This cannot be undone.",
        Action::Pause => {
            "Rust workers and takes get nothing new until the queue is resumed. Java consumers are not paused."
        }
        Action::Resume => "Rust consumers go on with the values that have waited.",
        Action::Limit => {
            "All Rust workers together start no more than this. Java consumers are not limited."
        }
        Action::Mode => {
            "The order list is the copy of the pending values that Java's remove and size read."
        }
        Action::Repair => {
            "This mends what is safe to mend on a live queue, and keeps every value and deadline. Entries that Java wrote get new tickets."
        }
    }
}

fn input(action: Action, stats: Option<&Stats>, typed: Option<&str>) -> Markup {
    let rate = stats.and_then(|stats| stats.rate_limit).map(|rate| rate.to_string());
    html! {
        @match action {
            Action::Reschedule => label.field {
                "A delay from now, such as 30m, or a time, such as 2027-01-31T08:00:00Z"
                input name="input" value=[typed] required autofocus autocomplete="off";
            },
            Action::Limit => label.field {
                "A rate, such as 50/s or 100/min. Leave it empty for no limit"
                input name="input" value=[typed.or(rate.as_deref())] autofocus autocomplete="off";
            },
            Action::Mode => @for mode in MODES {
                label.option {
                    input type="radio" name="input" value=(modes::name(mode)) checked[stats.is_some_and(|it| it.order_list == mode)];
                    span { strong { (modes::name(mode)) } span.sub { (cost(mode)) } }
                }
            },
            _ => {},
        }
    }
}

fn cost(mode: OrderList) -> &'static str {
    match mode {
        OrderList::Sort => SORT_WARNING,
        OrderList::Drop => DROP_WARNING,
        _ => {
            "As Redisson does. All of Java's calls work, and a large backlog with mixed delays is slow."
        }
    }
}
