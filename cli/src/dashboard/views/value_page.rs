//! The page of one value.

use maud::{Markup, html};
use redisson_queue::codec::JavaValue;
use redisson_queue::inspect::{Item, State};

use super::layout::{action_link, empty, layout};
use super::table::schema_advice;
use super::value_list::moving;
use super::words::{self, counted, number};
use crate::dashboard::links::Params;
use crate::dashboard::rows::{digest, json_object};
use crate::dashboard::state::app::App;
use crate::dashboard::subject::Lookup;
use crate::output::terminal;

/// A larger value is not read again every two seconds.
const LIVE_BYTES: usize = 1 << 20;
const SHOWN_BYTES: usize = 4096;
const SHOWN_FIELDS: usize = 2000;
const SHOWN_CHARS: usize = 4000;
/// The codecs allow deeper values than a page has room for.
const SHOWN_DEPTH: usize = 12;

pub fn value(app: &App, params: &Params, lookup: &Lookup) -> Markup {
    let mut source = Some(params.clone());
    let content = match lookup {
        Lookup::There(found) | Lookup::Elsewhere(found) => {
            let (state, item) = &**found;
            source = source.filter(|_| item.payload.len() <= LIVE_BYTES);
            html! {
                @if matches!(lookup, Lookup::Elsewhere(_)) {
                    p.notice { "The value is no longer where it was listed. This one has the same bytes." }
                }
                (details(app, params, *state, item))
            }
        }
        Lookup::Searching => html! { section.card { (empty("Looking for the value…")) } },
        Lookup::Gone => html! {
            (moving(app.current_snapshot().queues.get(params.queue()).and_then(|queue| queue.stats())))
            section.card { (empty("This value is not in the queue. If the queue keeps a history, search for its id on the first page.")) }
        },
    };
    let content = html! { div.stack #value data-live { (content) } };
    let source = source.map(|params| app.links.to("/value", &params.reusing()));
    layout(app, &format!("A value of {}", params.queue()), Some(params), source, content)
}

fn details(app: &App, params: &Params, state: State, item: &Item) -> Markup {
    let decoded = app.rows.decode(state, item);
    let class = match &decoded {
        Ok(value) => value.class().map(str::to_owned),
        Err(_) => app.rows.class_of(&item.payload),
    };
    let mut fields_left = SHOWN_FIELDS;
    html! {
        div.heading {
            div.title { h1 { (words::state(state)) " value" } }
            @let actions = app.rows.make(state, item).actions(state);
            @if app.allows_changes && !actions.is_empty() {
                @let params = params.view().in_state(state).of_value(item.selector().as_ref(), &digest(&item.payload));
                div.actions { @for action in actions { (action_link(app, &params, *action)) } }
            }
        }
        section.card {
            dl.facts {
                @if let Some(class) = &class { dt { "Class" } dd { code { (words::text(class)) } } }
                @if let Some(codec) = app.rows.codec.name_for(&item.payload) { dt { "Codec" } dd { (codec) } }
                @if let Some(at) = item.time { dt { (time_label(state, item)) } dd { (words::date(at)) " (" (words::relative(at)) ")" } }
                @if item.waits_for_key { dt { "Next step" } dd { "It waits for the earlier values with its key." } }
                @if let Some(ticket) = &item.ticket { dt { "Ticket" } dd { code { (ticket) } } }
                @if let Some(id) = &item.id { dt { "Id" } dd { code { (id) } } dt { "Attempts" } dd { (item.attempts) } }
                @if let Some(host) = &item.host { dt { "Host" } dd { (words::text(host)) } }
                dt { "Size" } dd { (counted(item.payload.len(), "byte")) }
            }
        }
        @if let Some(error) = &item.last_error {
            section.card { h2 { "Last error" } pre.wrap #last-error { bdi { (terminal::escape_for_terminal(error, &['\n', '\t'])) } } }
        }
        section.card #fields {
            h2 { "Fields" }
            @match &decoded {
                Ok(value) => div.tree { (tree(json_object(value).as_ref().unwrap_or(value), 0, &mut fields_left)) },
                Err(cause) => {
                    (empty(&format!("It does not decode: {cause}")))
                    @if let Some(class) = &class { (schema_advice(class)) }
                }
            }
        }
        section.card #bytes {
            h2 { "Bytes" }
            pre tabindex="0" { (dump(&item.payload[..item.payload.len().min(SHOWN_BYTES)])) }
            @if item.payload.len() > SHOWN_BYTES { p.footnote { "Only the first " (number(SHOWN_BYTES)) " bytes are shown." } }
        }
    }
}

fn time_label(state: State, item: &Item) -> &'static str {
    match state {
        State::Pending => "Deadline",
        State::InFlight if item.is_held => "Lease ends",
        State::InFlight => "Next attempt",
        _ => "Given up",
    }
}

/// Draws a value as nested lists. `fields_left` counts down the fields that may still be shown,
/// over all levels.
fn tree(value: &JavaValue, depth: usize, fields_left: &mut usize) -> Markup {
    let children: Box<dyn ExactSizeIterator<Item = (String, &JavaValue)>> = match value {
        _ if depth >= SHOWN_DEPTH => return leaf(value),
        JavaValue::Object { fields, .. } => {
            Box::new(fields.iter().map(|(name, it)| (name.clone(), it)))
        }
        JavaValue::Map { entries, .. } => {
            Box::new(entries.iter().map(|(key, it)| (key.to_string(), it)))
        }
        JavaValue::List { items, .. } => {
            Box::new(items.iter().enumerate().map(|(at, it)| (at.to_string(), it)))
        }
        _ => return leaf(value),
    };
    let total = children.len();
    let mut rows = Vec::new();
    for (name, child) in children {
        let Some(left) = fields_left.checked_sub(1) else { break };
        *fields_left = left;
        rows.push(html! { dt { (cut(&name)) } dd { (tree(child, depth + 1, fields_left)) } });
    }
    html! {
        @if depth > 0 || total == 0 { @if total == 0 { code { "(empty)" } } (class(value)) }
        dl { @for row in &rows { (row) } }
        @if rows.len() < total { p.muted { (number(total - rows.len())) " more are not shown." } }
    }
}

/// Numbers go into the page as text, so a long keeps every digit.
fn leaf(value: &JavaValue) -> Markup {
    let millis = if let JavaValue::Date { millis, .. } = value { Some(*millis) } else { None };
    html! {
        code { (cut(&value.as_str().map_or_else(|| value.to_string(), str::to_owned))) }
        @if let Some(Ok(date)) = millis.map(jiff::Timestamp::from_millisecond) { span.class { (date) } }
        (class(value))
    }
}

fn class(value: &JavaValue) -> Markup {
    html! { @if let Some(class) = value.class() { span.class { (cut(class.trim_start_matches("java.lang."))) } } }
}

fn cut(text: &str) -> Markup {
    let end = text.char_indices().nth(SHOWN_CHARS).map_or(text.len(), |(end, _)| end);
    html! { (words::text(&text[..end])) @if end < text.len() { "… (cut short)" } }
}

fn dump(bytes: &[u8]) -> String {
    let line = |(row, bytes): (usize, &[u8])| {
        let digits: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        format!("{:04x}  {:<47}  {}\n", row * 16, digits.join(" "), printable(bytes))
    };
    bytes.chunks(16).enumerate().map(line).collect()
}

/// With a dot for each byte that is no visible ASCII.
fn printable(bytes: &[u8]) -> String {
    let letter = |byte: &u8| if matches!(byte, b' '..=b'~') { char::from(*byte) } else { '·' };
    bytes.iter().map(letter).collect()
}
