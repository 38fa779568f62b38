//! One line for each value that `list` or `find` shows.

use anyhow::{Result, anyhow};
use redisson_queue::inspect::{Item, State};
use serde_json::{Value, json};

use super::table::Table;
use super::terminal;
use crate::codec::Format;
use crate::time;

/// A state as an option names it.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum StateArg {
    Pending,
    Ready,
    #[value(alias = "in_flight")]
    InFlight,
    Dead,
}

impl From<StateArg> for State {
    fn from(state: StateArg) -> Self {
        match state {
            StateArg::Pending => Self::Pending,
            StateArg::Ready => Self::Ready,
            StateArg::InFlight => Self::InFlight,
            StateArg::Dead => Self::Dead,
        }
    }
}

pub fn state_name(state: State) -> &'static str {
    match state {
        State::Pending => "pending",
        State::Ready => "ready",
        State::InFlight => "in-flight",
        _ => "dead",
    }
}

pub struct ItemLines {
    format: Format,
    as_json: bool,
    shows_host: bool,
    /// Why the first value that did not decode failed.
    first_failure: Option<anyhow::Error>,
}

impl ItemLines {
    pub fn new(format: Format, as_json: bool) -> Self {
        Self { format, as_json, shows_host: false, first_failure: None }
    }

    /// Under a header, jobs have a column for their host. Scripts that count columns get none.
    pub fn for_table(self, table: &Table) -> Self {
        Self { shows_host: table.has_header, ..self }
    }

    /// The line for one value, with its line break. Each of `labels` is a name and a text: as
    /// columns the texts come first, and in JSON each is a further field.
    pub fn line(&mut self, state: State, item: &Item, labels: &[(&str, &str)]) -> Vec<u8> {
        let value = match item.ticket {
            None if state == State::Pending => Err(anyhow!("the entry is junk")),
            _ => self.format.render(&item.payload).map_err(Into::into),
        };
        match self.as_json {
            true => self.object(&fields(state, item, labels), value, &item.payload),
            false => self.after_columns(
                columns(state, item, labels, self.shows_host),
                value,
                &item.payload,
            ),
        }
    }

    /// The line for a value that is in no state: `columns` and the value, or an object with `fields`.
    pub fn line_of_payload(&mut self, payload: &[u8], columns: String, fields: &Value) -> Vec<u8> {
        let value = self.format.render(payload).map_err(Into::into);
        match self.as_json {
            true => self.object(fields, value, payload),
            false => self.after_columns(columns, value, payload),
        }
    }

    /// Like [`line_of_payload`](Self::line_of_payload), for the start of a value, which is not decoded.
    pub fn line_of_start(&self, start: &[u8], columns: String, fields: &Value) -> Vec<u8> {
        let mut fields = fields.clone();
        fields["bytes"] = json!(hex::encode(start));
        self.plain_line(format!("{columns}<bytes {}>", terminal::hex_start(start)), &fields)
    }

    pub fn line_without_value(&self, columns: String, fields: &Value) -> Vec<u8> {
        self.plain_line(columns + "-", fields)
    }

    fn plain_line(&self, text: String, fields: &Value) -> Vec<u8> {
        (if self.as_json { fields.to_string() } else { text } + "\n").into_bytes()
    }

    fn after_columns(
        &mut self,
        columns: String,
        value: Result<Vec<u8>>,
        payload: &[u8],
    ) -> Vec<u8> {
        let value =
            self.shown(value).unwrap_or_else(|| format!("<bytes {}>", hex::encode(payload)).into());
        [columns.into_bytes(), value, vec![b'\n']].concat()
    }

    /// The value's JSON is spliced in as text, which keeps its numbers exact.
    fn object(&mut self, fields: &Value, value: Result<Vec<u8>>, payload: &[u8]) -> Vec<u8> {
        let (name, value) = match self.shown(value) {
            Some(value) => ("value", value),
            None => ("bytes", json!(hex::encode(payload)).to_string().into_bytes()),
        };
        let rest = fields.to_string();
        let rest = rest.replacen('{', if rest == "{}" { "" } else { "," }, 1);
        let rest = terminal::escape_if_terminal(rest.into_bytes());
        [format!("{{\"{name}\":").into_bytes(), value, rest, vec![b'\n']].concat()
    }

    fn shown(&mut self, value: Result<Vec<u8>>) -> Option<Vec<u8>> {
        value
            .map(terminal::escape_if_terminal)
            .map_err(|error| self.first_failure.get_or_insert(error))
            .ok()
    }

    pub fn note_failures(&self) {
        if let Some(error) = &self.first_failure {
            terminal::note(&format!("values that do not decode are shown as bytes: {error:#}"));
        }
    }
}

/// The header above the lines of [`ItemLines::line`].
pub fn column_names<'a>(state: State, labels: &[(&'a str, &str)]) -> Vec<&'a str> {
    let own: &[&str] = match state {
        State::Ready => &[],
        State::Pending => &["deadline", "ticket"],
        _ => &["time", "id", "attempts", "host", "last error"],
    };
    labels.iter().map(|(name, _)| *name).chain(own.iter().copied()).chain(["value"]).collect()
}

/// Those before the value, each with its tab.
fn columns(state: State, item: &Item, labels: &[(&str, &str)], shows_host: bool) -> String {
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".into());
    let time = or_dash(item.time.map(time::show));
    let mut start: String =
        labels.iter().map(|(_, label)| format!("{}\t", terminal::escape_controls(label))).collect();
    start += &match state {
        State::Ready => String::new(),
        State::Pending => {
            format!("{time}\t{}\t", or_dash(item.ticket.as_ref().map(ToString::to_string)))
        }
        _ => {
            let id = or_dash(item.id.as_ref().map(ToString::to_string));
            let error = or_dash(item.last_error.clone());
            let host = terminal::escape_controls(item.host.as_deref().unwrap_or("-")) + "\t";
            let host = if shows_host { &host } else { "" };
            format!(
                "{time}\t{id}\t{}\t{host}{}\t",
                item.attempts,
                terminal::escape_controls(&error)
            )
        }
    };
    start
}

fn fields(state: State, item: &Item, labels: &[(&str, &str)]) -> Value {
    let time = item.time.map(time::show);
    let millis = item.time.map(time::epoch_millis);
    let mut rest = match state {
        State::Ready => json!({}),
        State::Pending => json!({ "deadline": time, "deadline_ms": millis, "ticket": item.ticket }),
        _ => json!({
            "time": time,
            "time_ms": millis,
            "id": item.id.as_ref().map(ToString::to_string),
            "attempts": item.attempts,
            "last_error": item.last_error,
            "host": item.host,
            "running": item.is_held,
            "waits_for_key": item.waits_for_key,
        }),
    };
    for (name, label) in labels {
        rest[name] = json!(label);
    }
    rest
}
