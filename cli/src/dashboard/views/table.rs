//! A table of values, with a column for each of their main fields.

use maud::{Markup, html};
use redisson_queue::inspect::State;

use super::layout::action_link;
use super::words::{self, counted};
use crate::dashboard::links::Params;
use crate::dashboard::rows::{Content, Row};
use crate::dashboard::state::app::App;
use crate::output::wording::shell_word;

/// With more columns, a long number has no room. The value's own page has the other fields.
const MOST_COLUMNS: usize = 5;

pub fn table(
    app: &App,
    params: &Params,
    state: State,
    rows: &[Row],
    offers_actions: bool,
) -> Markup {
    let is_job = matches!(state, State::InFlight | State::Dead);
    let time_label = match state {
        State::Pending => Some("Deadline"),
        State::InFlight => Some("Next step"),
        State::Dead => Some("Given up"),
        _ => None,
    };
    let has_actions = app.allows_changes && offers_actions;
    let columns = columns(rows, MOST_COLUMNS - usize::from(is_job) - usize::from(has_actions));
    let undecoded = rows.iter().filter(|row| matches!(row.content, Content::Undecoded(_)));
    html! {
        table.values {
            thead { tr {
                @for (position, name) in columns.iter().enumerate() { th.first-field[position == 0 && columns.len() > 1] scope="col" { (name) } }
                @if columns.is_empty() { th scope="col" { "Value" } }
                @if is_job { th.error scope="col" { "Last error" } }
                @if let Some(label) = time_label { th.when scope="col" { (label) } }
                @if has_actions { th.row-actions scope="col" { span.hidden { "Actions" } } }
            } }
            tbody {
                @for row in rows {
                    @let params = params.view().in_state(state).of_value(row.selector.as_ref(), &row.digest);
                    tr {
                        (cells(row, &columns, &app.links.to("/value", &params)))
                        @if is_job {
                            td.error { span.clamp { bdi { (row.error.as_deref().unwrap_or("–")) } } span.sub { (counted(row.attempts as usize, "attempt")) @if let Some(host) = &row.host { ", on " bdi { (host) } } } }
                        }
                        @if time_label.is_some() { td.when { (when(state, row)) } }
                        @if has_actions {
                            td.row-actions { div.actions {
                                @for action in row.actions(state) { (action_link(app, &params, *action)) }
                            } }
                        }
                    }
                }
            }
        }
        @if let Some(class) = undecoded.filter_map(|row| row.class.as_ref()).next() { (schema_advice(class)) }
    }
}

pub fn schema_advice(class: &str) -> Markup {
    let class = shell_word(class).unwrap_or_else(|| "CLASS".into());
    html! {
        p.footnote {
            "To see the fields, run " code { "redisson-queue schema app.jar " (class) " > app.schema" }
            " on the service's jar, and start the dashboard with " code { "--schema app.schema" } "."
        }
    }
}

fn fields(row: &Row) -> &[(String, String)] {
    if let Content::Fields(fields) = &row.content { fields } else { &[] }
}

/// The fields of the page's commonest kind of object: ids and what a search has matched come first.
fn columns(rows: &[Row], most: usize) -> Vec<&str> {
    let names = |row| fields(row).iter().map(|(name, _)| name.as_str());
    let objects = rows.iter().rev().filter(|row| !fields(row).is_empty());
    let commonest =
        objects.max_by_key(|row| rows.iter().filter(|it| names(it).eq(names(row))).count());
    let mut columns: Vec<_> = commonest.into_iter().flat_map(names).collect();
    let has_matched = |name: &str| {
        rows.iter()
            .flat_map(|row| &row.matched)
            .any(|place| place.split(['.', ' ']).next() == Some(name))
    };
    let is_id = |name: &str| name.ends_with("Id") || name.ends_with("_id");
    columns.sort_by_cached_key(|name| (*name != "id", !has_matched(name), !is_id(name)));
    columns.truncate(most);
    columns
}

/// A value that lacks one of the columns has a single cell across all of them.
fn cells(row: &Row, columns: &[&str], url: &str) -> Markup {
    let field = |column: &&str| fields(row).iter().find(|(name, _)| name == column);
    let cells: Option<Vec<_>> = columns.iter().map(field).collect();
    let shown = |text: &str| html! { bdi { @if text.is_empty() { "(empty)" } @else { (text) } } };
    let class = row.class.as_deref().unwrap_or_default();
    let matched = html! {
        @if !row.matched.is_empty() { span.sub { "matched in " (words::text(&row.matched.join(", "))) } }
    };
    html! {
        @if let Some([(first_name, first), others @ ..]) = cells.as_deref() {
            td.value data-label=(first_name) {
                a href=(url) { span.clamp { (shown(first)) } span.sub { bdi { (class.rsplit('.').next().unwrap_or_default()) } } }
                (matched)
            }
            @for (name, value) in others { td.cell data-label=(name) { span.clamp { (shown(value)) } } }
        } @else {
            td.value colspan=(columns.len().max(1)) {
                a href=(url) {
                    span.clamp {
                        @match &row.content {
                            Content::Fields(fields) => @for (name, value) in fields { span.pair { bdi.muted { (name) } "\u{a0}" (shown(value)) } " " },
                            Content::Text(text) => (shown(text)),
                            Content::Undecoded(text) => bdi { @if text.is_empty() { "(no text)" } @else { (text) } },
                        }
                    }
                    span.sub { bdi { (class) } @if matches!(row.content, Content::Undecoded(_)) { " (not decoded)" } }
                }
                (matched)
            }
        }
    }
}

fn when(state: State, row: &Row) -> Markup {
    html! {
        @if state == State::InFlight {
            @match (row.time, row.is_held) {
                _ if row.waits_for_key => "waits for its key",
                (None, _) => "being taken",
                (_, true) => "running; lease ends ",
                (_, false) => "retry ",
            }
        }
        @if let Some(time) = row.time { (words::moment(time)) }
    }
}
