//! `stats`: prints the counts of one queue or of all, once or as a live view.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use comfy_table::{CellAlignment, Table, presets};
use futures::{StreamExt, stream};
use redisson_queue::Client;
use redisson_queue::inspect::Stats;
use serde_json::json;

use crate::commands::queues::{Queues, or_all};
use crate::http::metrics::MetricsArgs;
use crate::output::history::describe_limit;
use crate::output::terminal;
use crate::output::wording::mode_name;
use crate::signal::Stop;
use crate::time;

const BARS: usize = 12;
const BAR_WIDTH: usize = 40;
/// The live view has to fit on a screen.
const LIVE_ROWS: usize = 20;

const EXAMPLES: &str = "\
Examples:
  redisson-queue stats
  redisson-queue stats orders --watch --span 5m
  redisson-queue stats --match 'orders:*' --watch --metrics >/dev/null

Columns:
  pending       values that have not been moved to the ready list yet
  overdue       those pending values whose deadline has come
  ready         values that wait for a consumer
  in_flight     values that workers hold, or that wait for a retry or for their key
  dead          dead letters: values that workers have given up on
  lag           how long the most overdue value has been overdue
  running       those values in flight that workers hold
  retrying      those values in flight that wait for another attempt
  workers       how many Rust workers serve the queue
  held          values that takes have popped and not yet returned
  for_key       those values in flight that wait for an earlier value with their key
  oldest_ready  how long the first ready value has waited; >= if it may be longer, ? if that is not known
  due_soon      pending values that fall due within a minute
  controls      whether Rust consumers are paused, and the rate limit of workers";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("queue", or_all))]
pub struct Args {
    #[command(flatten)]
    queues: Queues,
    /// Print one line of JSON for each queue
    #[arg(long)]
    json: bool,
    /// Keep refreshing, with a chart of upcoming deadlines
    #[arg(long)]
    pub watch: bool,
    /// The time between refreshes, with --watch
    #[arg(long, default_value = "1s", value_parser = time::duration)]
    interval: Duration,
    /// The time that one bar of the chart stands for
    #[arg(long, default_value = "1m", value_parser = time::duration)]
    span: Duration,
    #[command(flatten)]
    pub metrics: MetricsArgs,
}

type Rows = Vec<(String, Stats)>;

impl Args {
    pub async fn run(self, client: &Client) -> Result<()> {
        ensure!(self.watch || !self.metrics.are_wanted(), "--metrics needs --watch");
        if self.watch {
            let mut stop = Stop::listen()?;
            return tokio::select! {
                outcome = self.watch(client) => outcome,
                () = stop.requested() => Ok(()),
            };
        }
        let progress = terminal::spinner("counting");
        let names = self.queues.find(client).await?.into_iter().map(|queue| queue.name).collect();
        let (rows, errors) = self.count(client, &names).await?;
        drop(progress);
        if rows.is_empty() && errors.is_empty() {
            terminal::note(
                "no queue was found; one that has only ready values needs its name or --match",
            );
        } else if !rows.is_empty() {
            terminal::print_raw(if self.json { objects(&rows) } else { table(&rows) }.as_bytes())?;
        }
        for (name, stats) in rows.iter().filter(|(_, stats)| stats.moving > 0) {
            terminal::note(&format!(
                "{name:?} has {} more values, which a move holds",
                stats.moving
            ));
        }
        ensure!(errors.is_empty(), errors.join("\n"));
        Ok(())
    }

    /// The counts of each queue that can be read, and an error for each other, so that one broken
    /// queue does not hide the rest.
    async fn count(
        &self,
        client: &Client,
        names: &BTreeSet<String>,
    ) -> Result<(Rows, Vec<String>)> {
        let inspector = client.inspector();
        let count = async |name: String| (inspector.stats(&name).await, name);
        if self.metrics.are_wanted() {
            // The monitor keeps the gauges fresh however long the interval is.
            names.iter().try_for_each(|name| client.monitor().include(name))?;
        }
        let mut counts = stream::iter(names.iter().cloned()).map(count).buffered(64);
        let (mut rows, mut errors) = (Vec::new(), Vec::new());
        while let Some((stats, name)) = counts.next().await {
            match stats {
                Ok(stats) => rows.push((name, stats)),
                Err(error) => {
                    errors.push(terminal::escape_controls(&format!("{name}: {error}")).into_owned())
                }
            }
        }
        Ok((rows, errors))
    }

    async fn watch(&self, client: &Client) -> Result<()> {
        // A queue stays in the view once it has been found.
        let mut names = BTreeSet::new();
        if let Some(pattern) = &self.queues.pattern {
            client.inspector().name_filter(pattern).map(drop)?;
        }
        loop {
            match self.frame(client, &mut names).await {
                Ok(frame) => terminal::print_raw(frame.as_bytes())?,
                Err(error) => terminal::note(&format!("{error:#}")),
            }
            tokio::time::sleep(self.interval.max(Duration::from_millis(100))).await;
        }
    }

    async fn frame(&self, client: &Client, names: &mut BTreeSet<String>) -> Result<String> {
        let scanned = self.queues.names(client).await.map(|found| names.extend(found));
        let (mut rows, mut errors) = self.count(client, names).await?;
        match scanned {
            Err(error) if rows.is_empty() => return Err(error),
            scanned => errors.extend(scanned.err().map(|error| format!("{error:#}"))),
        }
        if self.json {
            terminal::note(&errors.join("\n"));
            return Ok(objects(&rows));
        }
        let inspector = client.inspector();
        let mut bars = [0; BARS];
        let mut counts = stream::iter(&rows)
            .map(|(name, _)| inspector.upcoming(name, self.span, BARS))
            .buffered(64);
        while let Some(counts) = counts.next().await {
            bars.iter_mut().zip(counts?).for_each(|(bar, count)| *bar += count);
        }
        drop(counts);

        let mut heading = time::show(SystemTime::now());
        if rows.len() > LIVE_ROWS {
            heading += &format!("  the {LIVE_ROWS} of {} queues that lag most", rows.len());
            rows.sort_by_key(|(_, stats)| {
                std::cmp::Reverse((stats.lag, stats.ready, stats.pending))
            });
            rows.truncate(LIVE_ROWS);
        }
        let clear = if *terminal::STDOUT_IS_TERMINAL { terminal::CLEAR_SCREEN } else { "" };
        Ok(format!(
            "{clear}{heading}\n\n{}\nUpcoming deadlines\n{}{}\n",
            table(&rows),
            self.chart(&bars),
            errors.join("\n")
        ))
    }

    fn chart(&self, bars: &[usize]) -> String {
        let tallest = bars.iter().copied().max().unwrap_or(0).max(1);
        let line = |(step, count): (u32, &usize)| {
            let bar = "█".repeat((count * BAR_WIDTH).div_ceil(tallest));
            format!(
                "  within {:>8}  {bar:<BAR_WIDTH$}  {count}\n",
                time::show_span(self.span.saturating_mul(step))
            )
        };
        (1..).zip(bars).map(line).collect()
    }
}

fn table(rows: &Rows) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    table.set_header([
        "queue",
        "pending",
        "overdue",
        "ready",
        "in_flight",
        "dead",
        "next deadline",
        "lag",
        "running",
        "retrying",
        "workers",
        "held",
        "for_key",
        "oldest_ready",
        "due_soon",
        "controls",
    ]);
    for (name, stats) in rows {
        let counts = [stats.pending, stats.overdue, stats.ready, stats.in_flight, stats.dead]
            .map(|n| n.to_string());
        let times =
            [stats.next_deadline.map_or("-".into(), time::show), time::show_span(stats.lag)];
        let workers = [
            stats.running.to_string(),
            stats.retrying.to_string(),
            stats.workers.to_string(),
            stats.held.to_string(),
            stats.waiting_for_key.to_string(),
            oldest_ready(stats),
            stats.due_soon.to_string(),
            controls(stats),
        ];
        table.add_row(
            [&[terminal::escape_controls(name).into_owned()], &counts[..], &times, &workers]
                .concat(),
        );
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
        if matches!(column.index, 1..=5 | 8..=14) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt() + "\n"
}

fn oldest_ready(stats: &Stats) -> String {
    match stats.oldest_ready {
        _ if stats.ready == 0 => "-".into(),
        Some(age) if stats.oldest_ready_is_exact => time::show_span(age),
        Some(age) => format!(">={}", time::show_span(age)),
        None => "?".into(),
    }
}

fn controls(stats: &Stats) -> String {
    match (stats.paused, stats.rate_limit) {
        (false, None) => "-".into(),
        (false, Some(rate)) => rate.to_string(),
        (true, None) => "paused".into(),
        (true, Some(rate)) => format!("paused, {rate}"),
    }
}

fn objects(rows: &Rows) -> String {
    let object = |(name, stats): &(String, Stats)| {
        let object = json!({
            "queue": name,
            "pending": stats.pending,
            "overdue": stats.overdue,
            "ready": stats.ready,
            "in_flight": stats.in_flight,
            "dead": stats.dead,
            "junk": stats.junk,
            "next_deadline": stats.next_deadline.map(time::show),
            "next_deadline_ms": stats.next_deadline.map(time::epoch_millis),
            "lag_ms": u64::try_from(stats.lag.as_millis()).ok(),
            "order_list": mode_name(stats.order_list),
            "running": stats.running,
            "retrying": stats.retrying,
            "paused": stats.paused,
            "rate_limit": stats.rate_limit.map(|rate| rate.to_string()),
            "moving": stats.moving,
            "held": stats.held,
            "waiting_for_key": stats.waiting_for_key,
            "schedules": stats.schedules,
            "workers": stats.workers,
            "due_soon": stats.due_soon,
            "oldest_ready_ms": stats.oldest_ready.and_then(|age| u64::try_from(age.as_millis()).ok()),
            "oldest_ready_is_exact": stats.oldest_ready_is_exact,
            "history": stats.history.map(describe_limit),
        });
        format!("{object}\n")
    };
    rows.iter().map(object).collect()
}
