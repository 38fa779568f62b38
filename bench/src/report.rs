//! Medians and ratios, as a Markdown table.

use crate::cases::{Case, Work};
use crate::number::figure;
use crate::peer::Side;

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    PerSecond,
    LatenessP99,
    Millis,
    Calls,
}

#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub figure: f64,
    /// Seconds.
    pub redis_cpu: f64,
    /// Milliseconds, or zero if under one.
    pub longest_script: f64,
}

impl Sample {
    fn amount(&self, unit: Unit) -> String {
        let figure = figure(self.figure);
        match unit {
            Unit::PerSecond => format!("{figure}/s"),
            Unit::LatenessP99 => format!("p99 {figure} ms"),
            Unit::Millis => format!("{figure} ms"),
            Unit::Calls => format!("{figure} transfer calls/s"),
        }
    }

    fn script(&self) -> String {
        if self.longest_script > 0.0 { figure(self.longest_script) } else { "<1".into() }
    }

    pub fn describe(&self, unit: Unit) -> String {
        format!(
            "{}, Redis CPU {:.2} s, longest script {} ms",
            self.amount(unit),
            self.redis_cpu,
            self.script()
        )
    }
}

pub struct Row {
    pub name: String,
    pub unit: Unit,
    pub against: Option<String>,
    pub samples: Vec<(Side, Sample)>,
}

impl Row {
    pub fn new(case: &Case) -> Self {
        let unit = match case.work {
            Work::Late { .. } | Work::Trickle { .. } => Unit::LatenessP99,
            Work::Remove { .. } => Unit::Millis,
            Work::Clients { .. } => Unit::Calls,
            _ => Unit::PerSecond,
        };
        Self { name: case.name.clone(), unit, against: case.against.clone(), samples: Vec::new() }
    }

    fn median(&self, side: Side) -> Option<Sample> {
        let median = |field: fn(&Sample) -> f64| {
            let mut all: Vec<_> = self
                .samples
                .iter()
                .filter(|(who, _)| *who == side)
                .map(|(_, it)| field(it))
                .collect();
            all.sort_by(f64::total_cmp);
            all.get(all.len() / 2).copied()
        };
        Some(Sample {
            figure: median(|it| it.figure)?,
            redis_cpu: median(|it| it.redis_cpu)?,
            longest_script: median(|it| it.longest_script)?,
        })
    }

    /// How many times better we are than Redisson or, where it has no such feature, BullMQ.
    fn ratio(&self, rows: &[Row]) -> Option<(Side, f64)> {
        let base = self
            .against
            .as_ref()
            .map_or(Some(self), |name| rows.iter().find(|row| row.name == *name))?;
        let (peer, theirs) = [Side::Redisson, Side::Bullmq]
            .into_iter()
            .find_map(|side| Some((side, base.median(side)?)))?;
        let ratio = self.median(Side::Ours)?.figure / theirs.figure;
        Some((peer, if self.unit == Unit::PerSecond { ratio } else { ratio.recip() }))
    }
}

pub fn ratios(rows: &[Row]) -> Vec<(String, f64)> {
    let labelled = |row: &Row| {
        let (peer, ratio) = row.ratio(rows)?;
        Some((
            if peer == Side::Redisson {
                row.name.clone()
            } else {
                format!("{} (against {peer})", row.name)
            },
            ratio,
        ))
    };
    rows.iter().filter_map(labelled).collect()
}

pub fn print(rows: &[Row], memory: &[(Side, f64)]) {
    println!(
        "| Work | redisson-queue | Redisson | Ratio | Redis CPU, s | Longest script, ms | Others |"
    );
    println!("|---|--:|--:|--:|--:|--:|---|");
    for row in rows {
        let pair = [Side::Ours, Side::Redisson].map(|side| row.median(side));
        let both = |show: fn(&Sample) -> String| {
            pair.iter().flatten().map(show).collect::<Vec<_>>().join(" / ")
        };
        let [ours, theirs] =
            pair.map(|sample| sample.map_or(String::new(), |it| it.amount(row.unit)));
        let theirs = if row.against.is_some() { "as above".to_owned() } else { theirs };
        let ratio =
            row.ratio(rows).map_or(String::new(), |(_, ratio)| format!("{}x", figure(ratio)));
        let other = |side| row.median(side).map(|it| format!("{side} {}", it.amount(row.unit)));
        let others: Vec<_> = [Side::Bullmq, Side::Bare].into_iter().filter_map(other).collect();
        let uses_redis = pair.iter().flatten().any(|it| it.redis_cpu > 0.0);
        let (cpu, script) = if uses_redis {
            (both(|it| format!("{:.2}", it.redis_cpu)), both(Sample::script))
        } else {
            Default::default()
        };
        println!(
            "| {} | {ours} | {theirs} | {ratio} | {cpu} | {script} | {} |",
            row.name,
            others.join(", ")
        );
    }
    let peaks: Vec<_> =
        memory.iter().map(|(side, size)| format!("{side} {} MB", figure(*size))).collect();
    if !peaks.is_empty() {
        println!("\nPeak resident memory over all rows: {}.", peaks.join(", "));
    }
}
