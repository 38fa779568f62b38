//! Medians and ratios, as Markdown tables.

use std::fmt::Write;

use crate::cases::Case;
use crate::number::figure;
use crate::peer::Side;
use crate::work::{Many, Work};

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    PerSecond,
    LatenessP99,
    Millis,
    /// Of Redis's CPU time, for one call.
    CpuMillis,
    Calls,
    /// Percent of a core that Redis uses.
    Load,
}

/// One turn of one side.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub figure: f64,
    /// Seconds.
    pub redis_cpu: f64,
    /// Milliseconds, or zero if under one.
    pub longest_command: f64,
    /// These two are of our process, and only for [`Unit::Load`].
    pub sockets: f64,
    pub megabytes: f64,
}

impl Sample {
    fn amount(&self, unit: Unit) -> String {
        let figure = figure(self.figure);
        match unit {
            Unit::PerSecond => format!("{figure}/s"),
            Unit::LatenessP99 => format!("p99 {figure} ms"),
            Unit::Millis => format!("{figure} ms"),
            Unit::CpuMillis => format!("{figure} ms of Redis"),
            Unit::Calls => format!("{figure} transfer calls/s"),
            Unit::Load => {
                let Self { sockets, megabytes, .. } = self;
                format!("{figure}% of a Redis core, {sockets} sockets, {megabytes:.0} MB")
            }
        }
    }

    fn longest(&self) -> String {
        if self.longest_command > 0.0 { figure(self.longest_command) } else { "<1".into() }
    }

    pub fn describe(&self, unit: Unit) -> String {
        let (amount, longest) = (self.amount(unit), self.longest());
        format!("{amount}, Redis CPU {:.2} s, longest command {longest} ms", self.redis_cpu)
    }
}

pub struct Row {
    pub name: String,
    pub unit: Unit,
    /// Its ratio is to the nearest row above it that is not such a variant itself.
    pub is_variant: bool,
    pub samples: Vec<(Side, Sample)>,
}

/// How many times better we are, over the turns.
pub struct Ratio {
    /// `Ours` if the row is compared with another of our own.
    pub against: Side,
    pub median: f64,
    pub low: f64,
    pub high: f64,
}

impl Ratio {
    pub fn describe(&self) -> String {
        let [median, low, high] = [self.median, self.low, self.high].map(figure);
        let range = if low == high { String::new() } else { format!(" ({low} to {high})") };
        let against = match self.against {
            Side::Redisson => String::new(),
            Side::Ours => ", against our row above".to_owned(),
            side => format!(", against {side}"),
        };
        format!("{median}x{range}{against}")
    }
}

fn sorted(figures: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut all: Vec<_> = figures.collect();
    all.sort_by(f64::total_cmp);
    all
}

impl Row {
    pub fn new(case: &Case) -> Self {
        let unit = match case.work {
            Work::Late(_) | Work::Trickle(_) => Unit::LatenessP99,
            Work::Many(Many::Late { .. } | Many::QuietTenant { .. }) => Unit::LatenessP99,
            Work::Many(Many::Idle { .. }) => Unit::Load,
            Work::FirstCall { .. } => Unit::Millis,
            Work::Cancel(_) => Unit::CpuMillis,
            Work::Clients { .. } => Unit::Calls,
            _ => Unit::PerSecond,
        };
        Self { name: case.name.clone(), unit, is_variant: case.is_variant, samples: Vec::new() }
    }

    fn turns(&self, side: Side) -> impl Iterator<Item = &Sample> + Clone {
        self.samples.iter().filter(move |(who, _)| *who == side).map(|(_, sample)| sample)
    }

    /// The medians of all turns, but the longest command and the most sockets and memory of any.
    fn summary(&self, side: Side) -> Option<Sample> {
        let all = |field: fn(&Sample) -> f64| sorted(self.turns(side).map(field));
        let median = |all: Vec<f64>| all.get(all.len() / 2).copied();
        Some(Sample {
            figure: median(all(|it| it.figure))?,
            redis_cpu: median(all(|it| it.redis_cpu))?,
            longest_command: all(|it| it.longest_command).pop()?,
            sockets: all(|it| it.sockets).pop()?,
            megabytes: all(|it| it.megabytes).pop()?,
        })
    }

    /// Each of our turns is set against the peer's turn of the same round, or its only one.
    fn ratio(&self, base: &Row) -> Option<Ratio> {
        let peers = [Side::Redisson, Side::Bullmq, Side::Ours];
        let against = peers.into_iter().find(|side| base.turns(*side).next().is_some())?;
        if against == Side::Ours && !self.is_variant {
            return None;
        }
        let pairs = self.turns(Side::Ours).zip(base.turns(against).cycle());
        let ratios = sorted(pairs.map(|(ours, theirs)| match self.unit {
            Unit::PerSecond => ours.figure / theirs.figure,
            _ => theirs.figure / ours.figure,
        }));
        let median = *ratios.get(ratios.len() / 2)?;
        Some(Ratio { against, median, low: *ratios.first()?, high: *ratios.last()? })
    }
}

/// Each row, and its ratio if it has one.
pub fn with_ratios(rows: &[Row]) -> impl Iterator<Item = (&Row, Option<Ratio>)> {
    rows.iter().enumerate().map(|(at, row)| {
        let base = rows[..=at].iter().rfind(|row| !row.is_variant);
        (row, base.and_then(|base| row.ratio(base)))
    })
}

pub fn table(rows: &[Row], memory: &[(Side, f64)]) -> String {
    let mut text = "\
| Work | redisson-queue | Redisson | Ratio (range) | Redis CPU, s | Longest command, ms | Others |
|---|--:|--:|--:|--:|--:|---|
"
    .to_owned();
    for (row, ratio) in with_ratios(rows) {
        let pair = [Side::Ours, Side::Redisson].map(|side| row.summary(side));
        let both = |show: fn(&Sample) -> String| {
            let used_redis = pair.iter().flatten().filter(|it| it.redis_cpu > 0.0);
            used_redis.map(show).collect::<Vec<_>>().join(" / ")
        };
        let [ours, mut theirs] = pair.map(|it| it.map_or(String::new(), |it| it.amount(row.unit)));
        if row.is_variant && ratio.as_ref().is_some_and(|it| it.against == Side::Redisson) {
            theirs = "as above".into();
        }
        let other = |side| row.summary(side).map(|it| format!("{side} {}", it.amount(row.unit)));
        let others: Vec<_> = [Side::Bullmq, Side::Bare].into_iter().filter_map(other).collect();
        let cells = [
            row.name.clone(),
            ours,
            theirs,
            ratio.map_or(String::new(), |ratio| ratio.describe()),
            both(|it| format!("{:.2}", it.redis_cpu)),
            both(Sample::longest),
            others.join(", "),
        ];
        let _ = writeln!(text, "| {} |", cells.join(" | "));
    }
    let peaks: Vec<_> =
        memory.iter().map(|(side, size)| format!("{side} {} MB", figure(*size))).collect();
    if !peaks.is_empty() {
        let _ = writeln!(text, "\nPeak resident memory over all rows: {}.", peaks.join(", "));
    }
    text
}
