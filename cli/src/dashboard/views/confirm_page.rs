//! The page that says what a change will do, and to how many values, before it is made.

use std::time::SystemTime;

use maud::{Markup, html};
use redisson_queue::OrderList;
use redisson_queue::inspect::{State, Stats};

use super::layout::layout;
use super::table::table;
use super::value_list::status;
use super::words::{self, counted, counted_as, number};
use crate::dashboard::changes::{Action, MODES};
use crate::dashboard::links::Params;
use crate::dashboard::state::app::App;
use crate::dashboard::state::searches::{InState, Progress};
use crate::dashboard::subject::{Lookup, Subject};
use crate::output::wording::{DROP_WARNING, SORT_WARNING, mode_name};
use crate::time;

/// `deadline` is what the input of a reschedule comes to, and `mistake` what is wrong with an input.
pub fn confirm(
    app: &App,
    params: &Params,
    action: Action,
    subject: &Subject,
    deadline: Option<SystemTime>,
    mistake: Option<anyhow::Error>,
) -> Markup {
    let stats = if let Subject::Queue(stats) = subject { stats.as_deref() } else { None };
    let (what, mut button) = describe(app, params, action, subject);
    if action == Action::Reschedule && deadline.is_none() {
        button = button.map(|_| "Show the deadline".into());
    }
    let content = html! {
        form.card.narrow.wide[action.is_on_values()] method="post" action=(app.links.to("/change", params)) {
            h1 { (action.label()) }
            p { (effect(action)) }
            @if let Some(why) = &mistake { p.notice.fault role="alert" { (words::message(&format!("{why:#}"))) } }
            (input(action, stats, params.input.as_deref()))
            div #subject data-live {
                div.subject.stack {
                    @if let Some(deadline) = deadline { (new_deadline(params, deadline, subject)) }
                    (what)
                    @if action == Action::Cancel && params.state() == Some(State::Ready) {
                        p.muted { "Ready values have no identity. Of equal ones, those nearest the tail are cancelled." }
                    }
                }
                div.actions {
                    @if let Some(label) = button { button.primary.danger[action.deletes()] #confirm { (label) } }
                    a.button href=(app.links.to("/queue", &params.view())) { "Go back" }
                }
            }
        }
    };
    // The page refreshes itself only until the values are counted. What is to be confirmed must not
    // change after that.
    let is_counting = match subject {
        Subject::Matches(_, progress) => !progress.borrow().is_complete(),
        subject => matches!(subject, Subject::One(Lookup::Searching)),
    };
    let source = is_counting.then(|| app.links.to("/confirm", params));
    layout(app, action.label(), Some(params), source, content)
}

fn new_deadline(params: &Params, deadline: SystemTime, subject: &Subject) -> Markup {
    html! {
        input type="hidden" name="deadline" value=(time::epoch_millis(deadline));
        input type="hidden" name="deadline_input" value=[&params.input];
        p {
            "The new deadline is " strong { (words::date(deadline)) } ", " (words::relative(deadline)) "."
            @if matches!(subject, Subject::Matches(..)) { " To keep their order, each value is due up to 1 ms after the one before." }
        }
    }
}

/// Shows what the action will act on. Also gives the label of the button, unless there is nothing
/// to act on yet.
fn describe(
    app: &App,
    params: &Params,
    action: Action,
    subject: &Subject,
) -> (Markup, Option<String>) {
    match subject {
        Subject::Queue(_) => {
            let saves = matches!(action, Action::Limit | Action::Mode);
            let what = html! { p { "Queue: " strong { (words::text(params.queue())) } } };
            (what, Some(if saves { "Save" } else { action.label() }.into()))
        }
        Subject::One(Lookup::There(found))
            if app.rows.make(found.0, &found.1).actions(found.0).contains(&action) =>
        {
            let row = app.rows.make(found.0, &found.1);
            (table(app, params, found.0, &[row], false), Some(action.label().into()))
        }
        Subject::One(Lookup::Searching) => (html! { p { "Looking for the value…" } }, None),
        Subject::One(Lookup::Gone) => (html! { p { "This value is not in the queue." } }, None),
        Subject::One(_) => {
            let value =
                app.links.to("/value", &Params { action: None, notice: None, ..params.clone() });
            (
                html! { p { "This value has moved on, and may still be in the queue. " a href=(value) { "See where it is now" } } },
                None,
            )
        }
        Subject::Matches(state, progress) => {
            matches(app, params, action, *state, &progress.borrow())
        }
    }
}

fn matches(
    app: &App,
    params: &Params,
    action: Action,
    state: State,
    progress: &Progress,
) -> (Markup, Option<String>) {
    if !progress.is_complete() {
        return (html! { p { (status(progress)) } }, None);
    }
    let none = InState::default();
    let InState { matches, sample, .. } = progress.states.get(&state).unwrap_or(&none);
    let (count, text) = (matches.selection.added(state), params.text());
    let what = html! {
        input type="hidden" name="count" value=(count);
        p {
            strong #count { (counted(count, "value")) } ": all that were " (words::state(state).to_lowercase())
            " in " (words::text(params.queue()))
            @if !text.is_empty() { " and matched “" (words::text(text)) "”" }
            " when they were counted. Any that have come since are left alone."
        }
        @if !text.is_empty() && count > 0 {
            p #places {
                "Matched in: "
                @for (place, count) in &matches.places { span.pair { (words::text(place)) " " span.count { (number(*count)) } } " " }
            }
        }
        @if matches.held > 0 { p { (counted_as(matches.held, "value is", "values are")) " left alone, because a consumer has got there first." } }
        @if matches.in_bytes > 0 {
            p { (counted_as(matches.in_bytes, "match is", "matches are")) " left alone, because a value that does not decode can match by chance. Use the buttons of its row, or give the dashboard a schema." }
        }
        @if progress.undecoded > matches.in_bytes { p { (counted(progress.undecoded - matches.in_bytes, "other value")) " did not decode, and may match too." } }
        @if count > 0 { (table(app, params, state, sample, false)) }
        @if count > sample.len() { p.muted { "And " (number(count - sample.len())) " more." } }
    };
    (what, (count > 0).then(|| format!("{}: {}", action.label(), counted(count, "value"))))
}

fn effect(action: Action) -> &'static str {
    match action {
        Action::Deliver => "It is due at once, before its time. This cannot be undone.",
        Action::Reschedule => {
            "It gets another deadline. A ticket that an application has stored for it stops working."
        }
        Action::Cancel => "It is deleted, and never delivered. This cannot be undone.",
        Action::Stop => {
            "The job is deleted and never tried again, and its handler is told to stop. What the handler has done so far stays done."
        }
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
            "This mends the faults that are safe to mend on a live queue, and keeps every value and deadline. If there are any, entries that Java wrote get new tickets."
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
            Action::Limit => {
                input type="hidden" name="limit" value=(rate.as_deref().unwrap_or_default());
                label.field {
                    "A rate, such as 50/s or 100/min. Leave it empty for no limit"
                    input name="input" value=[typed.or(rate.as_deref())] autofocus autocomplete="off";
                }
            }
            Action::Mode => @for mode in MODES {
                label.option {
                    input type="radio" name="input" value=(mode_name(mode)) checked[stats.is_some_and(|it| it.order_list == mode)];
                    span { strong { (mode_name(mode)) } span.sub { (cost(mode)) } }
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
