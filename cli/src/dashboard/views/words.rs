//! Numbers, times and names as the pages show them.

use std::time::{Duration, SystemTime};

use maud::{Markup, html};
use redisson_queue::inspect::{State, Stats};

use crate::output::terminal;
pub use crate::output::wording::{counted, counted_as, number};
use crate::time;

/// A duration, in its two largest units.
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

/// How long the first ready value has been waiting.
pub fn oldest_ready(stats: &Stats) -> String {
    match stats.oldest_ready {
        _ if stats.ready == 0 => "–".into(),
        Some(age) if stats.oldest_ready_is_exact => span(age),
        Some(age) => format!("≥ {}", span(age)),
        None => "unknown".into(),
    }
}

fn in_units((large, large_unit): (u64, &str), (small, small_unit): (u64, &str)) -> String {
    match small {
        0 => format!("{large} {large_unit}"),
        _ => format!("{large} {large_unit} {small} {small_unit}"),
    }
}

/// How far off a time is, with its [`date`] below.
pub fn moment(at: SystemTime) -> Markup {
    html! { (relative(at)) span.sub { (date(at)) } }
}

pub fn relative(at: SystemTime) -> String {
    match at.duration_since(SystemTime::now()) {
        _ if time::show(at) == "never" => "never".into(),
        Ok(ahead) => format!("in {}", span(ahead)),
        Err(past) => format!("{} ago", span(past.duration())),
    }
}

/// A time in UTC. `assets/live.js` turns it into the viewer's own time.
pub fn date(at: SystemTime) -> Markup {
    let exact = time::show(at);
    html! {
        @if let Ok(stamp) = exact.parse::<jiff::Timestamp>() {
            time datetime=(exact) title=(exact) { (stamp.strftime("%F %T UTC")) }
        }
    }
}

/// How long ago `since` was, in whole seconds.
pub fn age(since: std::time::Instant) -> String {
    format!("{} ago", span(Duration::from_secs(since.elapsed().as_secs())))
}

/// A message of the library's, which puts commands and names between backticks.
pub fn message(message: &(impl ToString + ?Sized)) -> Markup {
    let message = message.to_string();
    let has_pairs = message.matches('`').count().is_multiple_of(2);
    html! {
        @if has_pairs {
            @for (position, part) in message.split('`').enumerate() {
                @if position % 2 == 1 { code { (text(part)) } } @else { (text(part)) }
            }
        } @else { (text(&message)) }
    }
}

/// Users' text, with its control characters escaped, so that it cannot reverse the direction of the
/// text around it.
pub fn text(text: &str) -> Markup {
    html! { bdi { (terminal::escape_for_terminal(text, &[])) } }
}

pub fn state(state: State) -> &'static str {
    match state {
        State::Pending => "Pending",
        State::Ready => "Ready",
        State::InFlight => "In flight",
        _ => "Dead",
    }
}
