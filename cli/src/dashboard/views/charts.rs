//! A queue's charts, as SVG that stretches to any width. Their labels are HTML, which does not.

use std::collections::VecDeque;
use std::time::Duration;

use maud::{Markup, html};

use super::layout::empty;
use super::words::{self, number};
use crate::dashboard::links::Params;
use crate::dashboard::state::app::App;
use crate::dashboard::state::snapshot::{HISTORY, Point};

const HEIGHT: f32 = 100.0;
const WIDTH: f32 = 600.0;
/// Nothing is drawn across a longer time without counts.
const LONGEST_GAP: Duration = Duration::from_secs(15);
const SHORTEST_HISTORY: Duration = Duration::from_secs(60);

/// How far the chart of deadlines looks ahead.
#[derive(Clone, Copy)]
pub struct ChartRange {
    name: &'static str,
    pub span: Duration,
    pub bars: usize,
}

const CHOICES: [ChartRange; 4] = [
    ChartRange { name: "5m", span: Duration::from_secs(10), bars: 30 },
    ChartRange { name: "1h", span: Duration::from_secs(120), bars: 30 },
    ChartRange { name: "1d", span: Duration::from_secs(3600), bars: 24 },
    ChartRange { name: "7d", span: Duration::from_secs(6 * 3600), bars: 28 },
];

impl ChartRange {
    pub fn of(params: &Params) -> Self {
        CHOICES
            .into_iter()
            .find(|it| params.ahead.as_deref() == Some(it.name))
            .unwrap_or(CHOICES[1])
    }

    fn end_of(self, bars: usize) -> String {
        words::span(self.span * bars as u32)
    }
}

/// `upcoming` is `None` while Redis is away.
pub fn deadlines(
    app: &App,
    params: &Params,
    upcoming: Option<redisson_queue::Result<Vec<usize>>>,
) -> Markup {
    let ahead = ChartRange::of(params);
    let link = |name: &str| {
        app.links.to("/queue", &Params { ahead: Some(name.into()), ..params.view().reusing() })
    };
    html! {
        div.chart-head {
            h2 { "Upcoming deadlines" }
            nav.choices aria-label="Time ahead" {
                @for choice in CHOICES {
                    a href=(link(choice.name)) aria-current=[(choice.name == ahead.name).then_some("true")] { (choice.name) }
                }
            }
        }
        @match upcoming {
            Some(Ok(counts)) => (bars(ahead, &counts)),
            Some(Err(error)) => (empty(&error.to_string())),
            None => (empty("Not known while Redis is away.")),
        }
    }
}

fn bars(ahead: ChartRange, counts: &[usize]) -> Markup {
    let tallest = counts.iter().copied().max().unwrap_or(0);
    let summary =
        format!("{} due within {}", number(counts.iter().sum()), ahead.end_of(ahead.bars));
    let step = WIDTH / ahead.bars as f32;
    let drawing = html! {
        @for (position, count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            @let height = (*count as f32 / tallest as f32 * HEIGHT).max(2.0);
            rect x=(position as f32 * step + 1.5) y=(HEIGHT - height) width=(step - 3.0) height=(height) {
                title { (number(*count)) " due in " (ahead.end_of(position)) " to " (ahead.end_of(position + 1)) }
            }
        }
    };
    let top = format!("{} in {}", number(tallest), words::span(ahead.span));
    plot(&summary, &top, drawing, ["now", &summary, &ahead.end_of(ahead.bars)])
}

pub fn lag(history: &VecDeque<Point>) -> Markup {
    // Without a floor, a few milliseconds would fill the chart and look like trouble.
    let top = highest(history, |point| point.lag).max(1.0);
    let label = words::span(Duration::from_secs_f32(top.ceil()));
    html! {
        div.chart-head { h2 { "Lag" } }
        (over_time(history, "Recent lag", &label, line(history, "third", top.ceil(), |point| point.lag)))
    }
}

pub fn depth(history: &VecDeque<Point>) -> Markup {
    let top = highest(history, |point| point.pending.max(point.ready)).max(1.0);
    let lines = html! {
        (line(history, "first", top, |point| point.pending))
        (line(history, "second", top, |point| point.ready))
    };
    html! {
        div.chart-head {
            h2 { "Depth" }
            span.legend { span.key.first {} "pending" span.key.second {} "ready" }
        }
        (over_time(history, "Recent counts of pending and ready values", &number(top as usize), lines))
    }
}

pub fn jobs(history: &VecDeque<Point>) -> Markup {
    let top = highest(history, |point| point.done.max(point.failed)).ceil().max(1.0);
    let lines = html! {
        (line(history, "second", top, |point| point.done))
        (line(history, "failed", top, |point| point.failed))
    };
    html! {
        div.chart-head {
            h2 title="Attempts of Rust workers, a second" { "Jobs" }
            span.legend { span.key.second {} "handled" span.key.failed {} "failed" }
        }
        (over_time(history, "Recent rates of jobs handled and failed", &format!("{} a second", number(top as usize)), lines))
    }
}

fn highest(history: &VecDeque<Point>, read: fn(&Point) -> f32) -> f32 {
    history.iter().map(read).fold(0.0, f32::max)
}

/// The chart widens by whole minutes as the history grows.
fn window(history: &VecDeque<Point>) -> Duration {
    let known = history.front().map_or(0, |point| point.at.elapsed().as_secs());
    Duration::from_secs(known.next_multiple_of(60)).clamp(SHORTEST_HISTORY, HISTORY)
}

fn line(history: &VecDeque<Point>, class: &str, top: f32, read: fn(&Point) -> f32) -> Markup {
    let window = window(history).as_secs_f32();
    let mut path = String::new();
    let mut last = None;
    for point in history {
        let is_joined = last.replace(point.at).is_some_and(|last| point.at - last < LONGEST_GAP);
        let x = WIDTH * (1.0 - point.at.elapsed().as_secs_f32() / window).max(0.0);
        let y = HEIGHT * (1.0 - read(point) / top);
        path += &if is_joined { format!("L{x:.1} {y:.1}") } else { format!("M{x:.1} {y:.1}h0") };
    }
    html! { path class=(class) d=(path) {} }
}

fn over_time(history: &VecDeque<Point>, name: &str, top: &str, drawing: Markup) -> Markup {
    plot(name, top, drawing, [&format!("{} ago", words::span(window(history))), "", "now"])
}

fn plot(name: &str, top: &str, drawing: Markup, axis: [&str; 3]) -> Markup {
    html! {
        p.scale { (top) }
        svg.plot role="img" aria-label=(name) viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } preserveAspectRatio="none" { (drawing) }
        p.axis { @for label in axis { span { (label) } } }
    }
}
