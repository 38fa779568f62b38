//! Runs this crate and its peers in turn on a private Redis. `scripts/bench` builds and starts it.

mod cancelling;
mod cases;
mod chart;
mod codec;
mod drivers;
mod lateness;
mod many_queues;
mod measure;
mod meter;
mod number;
mod peer;
mod report;
mod stage;
mod value;
mod work;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;

use crate::cases::Case;
use crate::peer::Side;
use crate::report::{Row, Sample, Unit};
use crate::stage::Stage;

const START_MARK: &str = "<!-- The benchmark writes from here -->\n";
const END_MARK: &str = "<!-- to here. -->";

#[derive(Parser)]
#[command(name = "scripts/bench")]
struct Options {
    /// One turn of each row, on a tenth of the data
    #[arg(long)]
    quick: bool,
    /// Only the rows whose name has one of these in it
    #[arg(value_name = "TEXT")]
    only: Vec<String>,
    /// The most turns that a side takes in a row [default: 1 to 9, by the row]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..))]
    runs: Option<u8>,
    /// Leave the peers out
    #[arg(long)]
    alone: bool,
    /// Draw the ratios into this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Put the table between the two marks in this Markdown file
    #[arg(long, value_name = "FILE")]
    page: Option<PathBuf>,
    #[arg(long, env = "BENCH_CLASSPATH", hide = true)]
    classpath: String,
    /// Be one of the peers, on the server at `url`
    #[arg(long, hide = true, requires = "url")]
    peer: Option<Side>,
    #[arg(long, hide = true)]
    url: Option<String>,
}

impl Options {
    fn selects(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|text| name.contains(text))
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let options = Options::parse();
    if let (Some(side), Some(url)) = (options.peer, options.url.clone()) {
        return tokio::spawn(peer::serve(side, url)).await?;
    }
    tokio::select! {
        outcome = run(&options) => outcome,
        _ = tokio::signal::ctrl_c() => anyhow::bail!("interrupted"),
    }
}

async fn run(options: &Options) -> Result<()> {
    let most_turns = options.runs.unwrap_or(if options.quick { 1 } else { u8::MAX });
    let mut stage = Stage::start(&options.classpath).await?;
    let mut rows = Vec::new();
    for group in cases::all(options.quick).chunk_by(|_, next| next.is_variant) {
        if group.iter().any(|case| options.selects(&case.name)) {
            rows.extend(run_group(&mut stage, options, group, most_turns).await?);
        }
    }
    if options.selects("codecs") {
        rows.extend(codec_rows(options, most_turns.min(3))?);
    }

    let table = report::table(&rows, &stage.peak_memory());
    let results = format!("{}.\n\n{table}", stage.describe().await?);
    print!("{results}");
    if let Some(path) = &options.chart {
        std::fs::write(path, chart::draw(&rows))?;
    }
    if let Some(path) = &options.page {
        let page = std::fs::read_to_string(path)?;
        let (before, rest) = page.split_once(START_MARK).context("the page has no start mark")?;
        let (_, after) = rest.split_once(END_MARK).context("the page has no end mark")?;
        std::fs::write(path, format!("{before}{START_MARK}\n{results}\n{END_MARK}{after}"))?;
    }
    Ok(())
}

/// The rows of a group, and their sides, take short turns, so that a busy neighbour slows all alike.
/// The first row runs whichever is selected, since the others are compared with it.
async fn run_group(
    stage: &mut Stage,
    options: &Options,
    group: &[Case],
    most_turns: u8,
) -> Result<Vec<Row>> {
    let cases = group.iter().filter(|case| !case.is_variant || options.selects(&case.name));
    let mut rows: Vec<_> = cases.map(|case| (case, Row::new(case))).collect();
    for turn in 1..=most_turns {
        for (case, row) in &mut rows {
            for &side in case.sides {
                let turns = if side == Side::Redisson { case.redisson_turns } else { case.turns };
                if turn <= turns && side.is_built() && (!options.alone || side == Side::Ours) {
                    eprint!("{}, turn {turn}, {side}: ", case.name);
                    let sample = measure::run(stage, side, &case.work).await?;
                    eprintln!("{}", sample.describe(row.unit));
                    row.samples.push((side, sample));
                }
            }
        }
    }
    Ok(rows.into_iter().map(|(_, row)| row).collect())
}

fn codec_rows(options: &Options, runs: u8) -> Result<Vec<Row>> {
    let mut rows: Vec<Row> = Vec::new();
    for run in 1..=runs {
        eprintln!("codecs, run {run}");
        for (at, rate) in codec::measure(&options.classpath, options.quick)?.into_iter().enumerate()
        {
            if run == 1 {
                rows.push(Row {
                    name: rate.work,
                    unit: Unit::PerSecond,
                    is_variant: false,
                    samples: Vec::new(),
                });
            }
            let sample = |figure| Sample { figure, ..Sample::default() };
            rows[at]
                .samples
                .extend([(Side::Ours, sample(rate.ours)), (Side::Redisson, sample(rate.redisson))]);
        }
    }
    Ok(rows)
}
