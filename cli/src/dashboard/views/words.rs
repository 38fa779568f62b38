//! Numbers, times and names as the pages show them.

use std::time::{Duration, SystemTime};

use indicatif::HumanCount;
use maud::{Markup, html};
use redisson_queue::inspect::State;

use crate::{terminal, time};

pub fn number(count: usize) -> String {
    HumanCount(count as u64).to_string()
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// In its two largest units.
pub fn span(span: Duration) -> String {
    match span.as_secs() {
        _ if span.is_zero() => "0 s".into(),
        0 => format!("{} ms", span.as_millis()),
        seconds @ 1..60 => format!("{seconds} s"),
        seconds @ 60..3600 => in_units((seconds / 60, "min"), (seconds % 60, "s")),
        seconds @ 3600..86_400 => in_units((seconds / 3600, "h"), (seconds / 60 % 60, "min")),
        seconds => in_units((seconds / 86_400, "d"), (seconds / 3600 % 24, "h")),
    }
}

fn in_units((large, large_unit): (u64, &str), (small, small_unit): (u64, &str)) -> String {
    match small {
        0 => format!("{large} {large_unit}"),
        _ => format!("{large} {large_unit} {small} {small_unit}"),
    }
}

pub fn moment(at: SystemTime) -> Markup {
    let exact = time::show(at);
    let relative = match at.duration_since(SystemTime::now()) {
        _ if exact == "never" => exact.clone(),
        Ok(ahead) => format!("in {}", span(ahead)),
        Err(past) => format!("{} ago", span(past.duration())),
    };
    html! { time datetime=(exact) title=(exact) { (relative) } }
}

/// Users' text, with its controls spelled out, so that it cannot turn the text around it.
pub fn text(text: &str) -> Markup {
    html! { bdi { (terminal::inert(text, &[])) } }
}

pub fn state(state: State) -> &'static str {
    match state {
        State::Pending => "Pending",
        State::Ready => "Ready",
        State::InFlight => "In flight",
        _ => "Dead",
    }
}
