//! The rows of the benchmark.

use crate::number::figure;
use crate::peer::Side::{self, Bare, Bullmq, Ours, Redisson};
use crate::value::SIZE;

/// How deadlines lie along the order list.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    InOrder,
    OneDeadline,
    Random,
    /// In order, after this many entries that are not due.
    Behind(usize),
}

#[derive(Clone, Copy)]
pub struct Drain {
    pub shape: Shape,
    pub count: usize,
    pub size: usize,
    pub drop: bool,
    pub shards: usize,
}

#[derive(Clone, Copy)]
pub enum Work {
    Offer {
        count: usize,
        tasks: usize,
    },
    Bulk {
        count: usize,
        size: usize,
    },
    Take {
        count: usize,
        most: usize,
        size: usize,
    },
    Worker {
        count: usize,
    },
    Late {
        rate: usize,
        seconds: usize,
        backlog: usize,
        java_offers: bool,
    },
    /// 1,000 scattered deadlines a second fall due out of a backlog.
    Trickle {
        seconds: usize,
        backlog: usize,
    },
    Drain(Drain),
    Remove {
        backlog: usize,
    },
    Clients {
        rate: usize,
        seconds: usize,
    },
    CliOffer {
        count: usize,
    },
    CliTake {
        count: usize,
    },
}

pub struct Case {
    pub name: String,
    pub sides: &'static [Side],
    pub work: Work,
    /// The row whose peer this one is compared with, if it has none itself.
    pub against: Option<String>,
    /// Too slow to repeat.
    pub once: bool,
}

#[derive(Default)]
struct Cases(Vec<Case>);

impl Cases {
    fn add(&mut self, name: impl Into<String>, sides: &'static [Side], work: Work) -> &mut Case {
        let at = self.0.len();
        self.0.push(Case { name: name.into(), sides, work, against: None, once: false });
        &mut self.0[at]
    }

    /// Adds a row of ours that is compared with the row above it.
    fn below(&mut self, name: impl Into<String>, sides: &'static [Side], work: Work) -> &mut Case {
        let above =
            self.0.last().map(|above| above.against.clone().unwrap_or_else(|| above.name.clone()));
        let case = self.add(name, sides, work);
        case.against = above;
        case
    }
}

pub fn all(quick: bool) -> Vec<Case> {
    const BOTH: &[Side] = &[Ours, Redisson];
    const ALONE: &[Side] = &[Ours];
    let (n, seconds) = if quick { (10_000, 2) } else { (100_000, 10) };
    let [many, most] = [n, 10 * n].map(|count| figure(count as f64));
    let drain = |shape, count| Drain { shape, count, size: SIZE, drop: false, shards: 1 };
    let late = |rate, backlog, java_offers| Work::Late { rate, seconds, backlog, java_offers };
    let mut cases = Cases::default();

    cases.add(
        "offer, one at a time",
        &[Ours, Redisson, Bullmq, Bare],
        Work::Offer { count: n / 5, tasks: 1 },
    );
    cases.add(
        "offer, 64 tasks",
        &[Ours, Redisson, Bullmq, Bare],
        Work::Offer { count: n, tasks: 64 },
    );
    cases.below("offer in bulk", ALONE, Work::Bulk { count: 2 * n, size: SIZE });
    cases.below("offer from the command line", ALONE, Work::CliOffer { count: 2 * n });
    cases.add(
        "take, one at a time",
        &[Ours, Redisson, Bare],
        Work::Take { count: n / 5, most: 1, size: SIZE },
    );
    cases.below(
        "take in batches",
        &[Ours, Bare],
        Work::Take { count: 5 * n, most: 1000, size: SIZE },
    );
    cases.below("take from the command line", ALONE, Work::CliTake { count: 5 * n });
    cases.add("worker, empty handler, concurrency 64", &[Ours, Bullmq], Work::Worker { count: n });

    cases.add("lateness at 20 a second", &[Ours, Redisson, Bullmq], late(20, 0, false));
    cases.add("lateness at 2,000 a second", &[Ours, Redisson, Bullmq], late(2000, 0, false));
    cases.add(format!("lateness at 1,000 a second behind {many}"), BOTH, late(1000, n, false));
    cases.below("lateness behind them, Java offers and Rust takes", ALONE, late(1000, n, true));

    cases.add(format!("drain {many} in offer order"), BOTH, Work::Drain(drain(Shape::InOrder, n)));
    let scattered = [
        (format!("drain {many}, one deadline"), drain(Shape::OneDeadline, n)),
        (format!("drain 2,000 behind {many}"), drain(Shape::Behind(n), 2000)),
        (format!("drain {many}, random deadlines"), drain(Shape::Random, n)),
    ];
    for (name, keep) in scattered {
        cases.add(&name, BOTH, Work::Drain(keep));
        cases.below(format!("{name}, Drop"), ALONE, Work::Drain(Drain { drop: true, ..keep }));
    }
    let (random, huge) = (drain(Shape::Random, n), drain(Shape::Random, 10 * n));
    cases.below(
        format!("drain {many}, random deadlines, 8 shards"),
        ALONE,
        Work::Drain(Drain { shards: 8, ..random }),
    );
    cases.add(format!("remove a missing value among {many}"), BOTH, Work::Remove { backlog: n });

    cases.add(format!("drain {most}, random deadlines"), ALONE, Work::Drain(huge)).once = true;
    cases.add(
        format!("drain {most}, random deadlines, Drop"),
        ALONE,
        Work::Drain(Drain { drop: true, ..huge }),
    );
    cases
        .add(
            format!("drain {most}, random deadlines, 8 shards"),
            ALONE,
            Work::Drain(Drain { shards: 8, ..huge }),
        )
        .once = true;
    let trickle = Work::Trickle { seconds, backlog: 10 * n };
    cases.add(format!("lateness at 1,000 scattered a second out of {most}"), ALONE, trickle).once =
        true;

    for (label, size, count) in [("1 KB", 1000, n), ("100 KB", 100_000, n / 50)] {
        let counted = figure(count as f64);
        let sized = |shape| Work::Drain(Drain { size, ..drain(shape, count) });
        cases.add(format!("{label} values, offer in bulk"), ALONE, Work::Bulk { count, size });
        cases.add(
            format!("{label} values, take in batches"),
            ALONE,
            Work::Take { count, most: 1_000_000 / size, size },
        );
        cases.add(
            format!("{label} values, drain {counted} in offer order"),
            ALONE,
            sized(Shape::InOrder),
        );
        cases.add(
            format!("{label} values, drain {counted}, random deadlines"),
            ALONE,
            sized(Shape::Random),
        );
    }
    cases.add("20 idle clients on one queue", ALONE, Work::Clients { rate: 0, seconds }).once =
        true;
    cases
        .add("20 clients at 1,000 deadlines a second", ALONE, Work::Clients { rate: 1000, seconds })
        .once = true;
    cases.0
}
