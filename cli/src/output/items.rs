//! One line for each value that `list` or `find` shows.

use anyhow::anyhow;
use redisson_queue::inspect::{Item, State};
use serde_json::json;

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
    /// Why the first value that did not decode failed.
    first_failure: Option<anyhow::Error>,
}

impl ItemLines {
    pub fn new(format: Format, as_json: bool) -> Self {
        Self { format, as_json, first_failure: None }
    }

    /// The line for one value, with its line break. Each of `labels` is a name and a text: as
    /// columns the texts come first, and in JSON each is a further field.
    pub fn line(&mut self, state: State, item: &Item, labels: &[(&str, &str)]) -> Vec<u8> {
        let value = match item.ticket {
            None if state == State::Pending => Err(anyhow!("the entry is junk")),
            _ => self.format.render(&item.payload).map_err(Into::into),
        };
        let value = value.map_err(|error| self.first_failure.get_or_insert(error)).ok();
        let value = value.map(terminal::escape_if_terminal);
        let mut line = match self.as_json {
            true => object(state, item, labels, value),
            false => columns(state, item, labels, value),
        };
        line.push(b'\n');
        line
    }

    pub fn note_failures(&self) {
        if let Some(error) = &self.first_failure {
            terminal::note(&format!("values that do not decode are shown as bytes: {error:#}"));
        }
    }
}

fn columns(state: State, item: &Item, labels: &[(&str, &str)], value: Option<Vec<u8>>) -> Vec<u8> {
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".into());
    let time = or_dash(item.time.map(time::show));
    let mut start: String = labels.iter().map(|(_, label)| format!("{label}\t")).collect();
    start += &match state {
        State::Ready => String::new(),
        State::Pending => {
            format!("{time}\t{}\t", or_dash(item.ticket.as_ref().map(ToString::to_string)))
        }
        _ => {
            let id = or_dash(item.id.as_ref().map(ToString::to_string));
            let error = or_dash(item.last_error.clone());
            format!("{time}\t{id}\t{}\t{}\t", item.attempts, terminal::escape_controls(&error))
        }
    };
    [
        start.into_bytes(),
        value.unwrap_or_else(|| format!("<bytes {}>", hex::encode(&item.payload)).into()),
    ]
    .concat()
}

/// The value's JSON is spliced in as text, which keeps its numbers exact.
fn object(state: State, item: &Item, labels: &[(&str, &str)], value: Option<Vec<u8>>) -> Vec<u8> {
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
            "running": item.is_held,
        }),
    };
    for (name, label) in labels {
        rest[name] = json!(label);
    }
    let (name, value) = match value {
        Some(value) => ("value", value),
        None => ("bytes", json!(hex::encode(&item.payload)).to_string().into_bytes()),
    };
    let rest = rest.to_string();
    let rest = rest.replacen('{', if rest == "{}" { "" } else { "," }, 1);
    [format!("{{\"{name}\":").into_bytes(), value, terminal::escape_if_terminal(rest.into_bytes())]
        .concat()
}
