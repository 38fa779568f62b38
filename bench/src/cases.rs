//! The rows of the benchmark.

use redisson_queue::OrderList::{self, Drop, Keep, Sort};

use crate::number::figure;
use crate::peer::Side::{self, Bare, Bullmq, Ours, Redisson};
use crate::value::SIZE;
use crate::work::{By, Cancel, Drain, JavaPart, Late, Many, Shape, Shop, Target, Trickle, Work};

const ALONE: &[Side] = &[Ours];
const BOTH: &[Side] = &[Ours, Redisson];
/// For work that takes a fraction of a second.
const SHORT_TURNS: u8 = 9;

pub struct Case {
    pub name: String,
    pub sides: &'static [Side],
    pub work: Work,
    /// It takes its turns with the row above, and is compared with that row's peer.
    pub is_variant: bool,
    pub turns: u8,
    /// Fewer than `turns` where Redisson needs minutes.
    pub redisson_turns: u8,
}

impl Case {
    fn turns(&mut self, turns: u8) -> &mut Self {
        self.turns = turns;
        self.redisson_turns = turns;
        self
    }
}

struct Cases {
    all: Vec<Case>,
    /// The size of a backlog. The other amounts scale with it.
    many: usize,
    seconds: usize,
}

pub fn all(quick: bool) -> Vec<Case> {
    let (many, seconds) = if quick { (10_000, 2) } else { (100_000, 10) };
    let mut cases = Cases { all: Vec::new(), many, seconds };
    cases.cancels();
    cases.throughput();
    cases.many_queues();
    cases.lateness();
    cases.lateness_with_backlog();
    cases.drains();
    cases.large_values();
    cases.many_clients();
    cases.all
}

fn counted(count: usize) -> String {
    figure(count as f64)
}

fn drain(shape: Shape, count: usize, mode: OrderList) -> Drain {
    Drain { shape, count, size: SIZE, mode, shards: 1 }
}

impl Cases {
    fn add(&mut self, name: impl Into<String>, sides: &'static [Side], work: Work) -> &mut Case {
        let at = self.all.len();
        self.all.push(Case {
            name: name.into(),
            sides,
            work,
            is_variant: false,
            turns: 3,
            redisson_turns: 3,
        });
        &mut self.all[at]
    }

    fn variant(&mut self, name: impl Into<String>, work: Work) -> &mut Case {
        let case = self.add(name, ALONE, work);
        case.is_variant = true;
        case
    }

    fn cancels(&mut self) {
        let (n, many) = (self.many, counted(self.many));
        let shop = Shop { backlog: n, seconds: self.seconds / 2, by: By::Value };
        self.add(format!("the shop, with {many} unpaid: orders on time"), BOTH, Work::Shop(shop));
        self.variant("the shop, cancelling by id", Work::Shop(Shop { by: By::Id, ..shop }));

        let one = Cancel {
            backlog: n,
            count: n / 100,
            tasks: 1,
            by: By::Value,
            target: Target::Recent,
            mode: Keep,
            is_scattered: false,
        };
        let together = Cancel { count: n / 10, tasks: 64, ..one };
        self.add(format!("cancel by value among {many}, one at a time"), BOTH, Work::Cancel(one));
        for (how, cancel) in [
            ("by id, one at a time", Cancel { by: By::Id, ..one }),
            ("by value, 64 tasks", together),
            ("by id, 64 tasks", Cancel { by: By::Id, ..together }),
            ("by value, 64 tasks, mixed delays", Cancel { is_scattered: true, ..together }),
            ("by value, one at a time, Sort", Cancel { mode: Sort, ..one }),
            ("by value, one at a time, Drop", Cancel { mode: Drop, ..one }),
            ("a value that is gone, one at a time", Cancel { target: Target::Gone, ..one }),
            (
                "an id that is gone, one at a time",
                Cancel { target: Target::Gone, by: By::Id, ..one },
            ),
        ] {
            self.variant(format!("cancel {how}"), Work::Cancel(cancel));
        }
        let anywhere = Work::Cancel(Cancel { target: Target::Anywhere, ..one });
        self.add(format!("cancel by value among {many}, of any age"), BOTH, anywhere);
        for (how, cancel) in [("one at a time", one), ("64 tasks", together)] {
            self.add(
                format!("cancel by value among {many} again, {how}"),
                ALONE,
                Work::Cancel(cancel),
            );
            let name = format!("cancel by value among {}, {how}", counted(10 * n));
            self.variant(name, Work::Cancel(Cancel { backlog: 10 * n, ..cancel }));
        }

        let first = |by| Work::FirstCall { backlog: n, by };
        self.add(format!("cancel a missing value among {many} by a scan"), BOTH, first(By::Scan))
            .turns(5);
        self.variant("the first cancel by value, which builds the index", first(By::Value))
            .turns(5);
        self.variant("the first cancel by id, which builds the index", first(By::Id)).turns(5);
        let first = |by| Work::FirstCall { backlog: 10 * n, by };
        self.add(
            format!("cancel a missing value among {} by a scan", counted(10 * n)),
            ALONE,
            first(By::Scan),
        );
        self.variant("the first cancel by value there", first(By::Value));
    }

    fn throughput(&mut self) {
        let n = self.many;
        let all = &[Ours, Redisson, Bullmq, Bare];
        let offer = |count, tasks, replica| Work::Offer { count, tasks, replica };
        self.add("offer, one at a time", all, offer(n / 25, 1, false)).turns(SHORT_TURNS);
        self.add("offer, 64 tasks", all, offer(n / 4, 64, false)).turns(SHORT_TURNS);
        let bulk = Work::Bulk { count: n / 2, size: SIZE };
        self.variant("offer in bulk, which Redisson lacks", bulk).turns(SHORT_TURNS);
        let cli = Work::CliOffer { count: n / 2 };
        self.variant("offer from the command line, which Redisson lacks", cli).turns(SHORT_TURNS);
        for (how, count, tasks) in [("one at a time", n / 25, 1), ("64 tasks", n / 4, 64)] {
            let name = format!("offer, {how}, with a replica that only we wait for");
            self.add(name, BOTH, offer(count, tasks, true)).turns(SHORT_TURNS);
        }

        let takers = &[Ours, Redisson, Bare];
        let take = |count, most| Work::Take { count, most, size: SIZE };
        self.add("take, one at a time", takers, take(n / 25, 1)).turns(SHORT_TURNS);
        let cli = Work::CliTake { count: n / 25, pipe: true };
        self.variant("take from the command line, into a pipe", cli).turns(SHORT_TURNS);
        self.add("take in batches of 1,000", takers, take(n, 1000)).turns(SHORT_TURNS);
        let cli = Work::CliTake { count: n, pipe: false };
        self.variant("take from the command line, into a file", cli).turns(SHORT_TURNS);
        let worker = Work::Worker { count: n / 4 };
        self.add("worker, empty handler, concurrency 64", &[Ours, Bullmq], worker)
            .turns(SHORT_TURNS);
    }

    fn many_queues(&mut self) {
        let (count, seconds, queues) = (self.many, self.seconds, 1000);
        self.add("many queues: the plain worker", ALONE, Work::Worker { count }).turns(SHORT_TURNS);
        for (name, many) in [
            ("many queues: one, with a history", Many::Recorded { count }),
            ("many queues: 100 busy ones, by a pattern", Many::Busy { queues: 100, count }),
            ("many queues: one, with 1,000 ordered keys", Many::Ordered { keys: 1000, count }),
        ] {
            self.variant(name, Work::Many(many)).turns(SHORT_TURNS);
        }
        self.add("many queues: 1,000 idle ones", ALONE, Work::Many(Many::Idle { queues, seconds }));
        let late = Work::Many(Many::Late { queues, seconds });
        self.add("many queues: lateness of a delayed value in one of 1,000", ALONE, late);
        let name = format!("many queues: a put to a quiet one, beside {} ready", counted(count));
        self.add(name, ALONE, Work::Many(Many::QuietTenant { backlog: count }));
    }

    fn lateness(&mut self) {
        let slow = Late {
            rate: 20,
            seconds: self.seconds,
            backlog: 0,
            java: JavaPart::Nothing,
            mode: Keep,
        };
        self.add("lateness at 20 a second", &[Ours, Redisson, Bullmq], Work::Late(slow));
        for mode in [Keep, Sort, Drop] {
            let name = format!("lateness at 20 a second, Java offers and Rust takes, {mode:?}");
            self.variant(name, Work::Late(Late { java: JavaPart::Offers, mode, ..slow }));
        }
        let fast = Late { rate: 2000, seconds: self.seconds / 2, ..slow };
        self.add("lateness at 2,000 a second", &[Ours, Redisson, Bullmq], Work::Late(fast));
    }

    fn lateness_with_backlog(&mut self) {
        let (many, most, seconds) = (self.many, 10 * self.many, self.seconds);
        let late =
            |backlog, java, mode| Work::Late(Late { rate: 1000, seconds, backlog, java, mode });
        let name = |backlog| format!("lateness at 1,000 a second behind {}", counted(backlog));
        self.add(name(many), BOTH, late(many, JavaPart::Nothing, Keep));
        for (backlog, mode, turns) in [(many, Keep, 1), (many, Sort, 3), (most, Sort, 3)] {
            let name = format!("{}, Java at both ends and our transfer, {mode:?}", name(backlog));
            self.variant(name, late(backlog, JavaPart::OffersAndTakes, mode)).turns(turns);
        }

        let name = format!("lateness at 1,000 scattered a second out of {}", counted(most));
        let trickle =
            |mode, with_java| Work::Trickle(Trickle { seconds, backlog: most, mode, with_java });
        self.add(&name, ALONE, trickle(Keep, false));
        self.variant(format!("{name}, Sort"), trickle(Sort, false));
        self.variant(
            format!("{name}, Keep, while Java offers and transfers too"),
            trickle(Keep, true),
        )
        .turns(1);
    }

    fn drains(&mut self) {
        let (n, many, most) = (self.many, counted(self.many), counted(10 * self.many));
        let in_order = Work::Drain(drain(Shape::InOrder, n, Keep));
        self.add(format!("drain {many} in offer order"), BOTH, in_order).turns(5);
        let scattered = [
            (format!("drain 2,000 behind {many}"), Shape::Behind(n), 2000),
            (format!("drain {many}, one deadline"), Shape::OneDeadline, n),
            (format!("drain {many}, random deadlines"), Shape::Random, n),
        ];
        for (name, shape, count) in scattered {
            self.add(&name, BOTH, Work::Drain(drain(shape, count, Keep))).redisson_turns = 1;
            for mode in [Sort, Drop] {
                self.variant(format!("{name}, {mode:?}"), Work::Drain(drain(shape, count, mode)));
            }
        }
        let sharded = Work::Drain(Drain { shards: 8, ..drain(Shape::Random, n, Keep) });
        self.variant(format!("drain {many}, random deadlines, 8 shards"), sharded);

        let huge = |shape, mode| Work::Drain(drain(shape, 10 * n, mode));
        self.add(format!("drain {most} in offer order"), ALONE, huge(Shape::InOrder, Keep));
        for (mode, turns) in [(Keep, 1), (Sort, 3), (Drop, 1)] {
            let name = format!("drain {most}, random deadlines, {mode:?}");
            self.variant(name, huge(Shape::Random, mode)).turns(turns);
        }
    }

    fn large_values(&mut self) {
        for (label, size, count) in [("1 KB", 1000, self.many), ("100 KB", 100_000, self.many / 50)]
        {
            self.add(format!("{label} values, offer in bulk"), ALONE, Work::Bulk { count, size });
            let take = Work::Take { count, most: 1_000_000 / size, size };
            self.add(format!("{label} values, take in batches"), ALONE, take);
            let sized = |shape, mode| Work::Drain(Drain { size, ..drain(shape, count, mode) });
            let name = format!("{label} values, drain {}", counted(count));
            self.add(format!("{name} in offer order"), ALONE, sized(Shape::InOrder, Keep));
            for mode in [Keep, Sort] {
                self.variant(
                    format!("{name}, random deadlines, {mode:?}"),
                    sized(Shape::Random, mode),
                );
            }
        }
    }

    fn many_clients(&mut self) {
        let seconds = self.seconds;
        self.add("20 idle clients on one queue", ALONE, Work::Clients { rate: 0, seconds })
            .turns(1);
        let busy = Work::Clients { rate: 1000, seconds };
        self.add("20 clients at 1,000 deadlines a second", ALONE, busy).turns(1);
    }
}
