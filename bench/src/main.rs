//! Runs this crate and its peers in turn on a private Redis. `scripts/bench` builds and starts it.

mod cases;
mod chart;
mod codec;
mod drivers;
mod measure;
mod number;
mod peer;
mod report;
mod stage;
mod value;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

use crate::peer::Side;
use crate::report::{Row, Sample, Unit};
use crate::stage::Stage;

#[derive(Parser)]
#[command(name = "scripts/bench")]
struct Options {
    /// One short run on a tenth of the data
    #[arg(long)]
    quick: bool,
    /// Only the rows whose name has one of these in it
    #[arg(value_name = "TEXT")]
    only: Vec<String>,
    /// Runs of each row [default: 3, or 1 with --quick]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..))]
    runs: Option<u8>,
    /// Leave the peers out
    #[arg(long)]
    alone: bool,
    /// Draw the ratios into this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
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
    let runs = options.runs.unwrap_or(if options.quick { 1 } else { 3 });
    let mut stage = Stage::start(&options.classpath).await?;
    let cases: Vec<_> =
        cases::all(options.quick).into_iter().filter(|case| options.selects(&case.name)).collect();
    let mut rows = Vec::new();
    for (number, case) in cases.iter().enumerate() {
        let mut row = Row::new(case);
        for run in 1..=if case.once { 1 } else { runs } {
            let wanted = |side: &&Side| side.is_built() && (!options.alone || **side == Side::Ours);
            for &side in case.sides.iter().filter(wanted) {
                eprint!("[{}/{}] {}, run {run}, {side}: ", number + 1, cases.len(), case.name);
                let sample = measure::run(&mut stage, side, &case.work).await?;
                eprintln!("{}", sample.describe(row.unit));
                row.samples.push((side, sample));
            }
        }
        rows.push(row);
    }

    if options.selects("codecs") {
        rows.extend(codec_rows(options, runs)?);
    }

    println!("{}\n", stage.describe().await?);
    report::print(&rows, &stage.peak_memory());
    if let Some(path) = &options.chart {
        std::fs::write(path, chart::draw(&report::ratios(&rows)))?;
    }
    Ok(())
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
                    against: None,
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
