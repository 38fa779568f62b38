//! The problems that a diagnosis can find, each with its effect and its cure.

/// One thing that [`Inspector::diagnose`](crate::inspect::Inspector::diagnose) found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The name of the queue that has the problem, or `None` if a server has it.
    pub queue: Option<String>,
    /// The address of the master, for a finding on a server.
    pub master: Option<String>,
    /// The kind of problem, for a program to match on.
    pub problem: Problem,
    /// How much the problem matters.
    pub severity: Severity,
    /// What was seen, in words. For a server, the text starts with the server's address.
    pub summary: String,
    /// What the problem leads to, in words.
    pub effect: String,
    /// What to do about the problem, often as a command to run.
    pub cure: String,
}

/// How much a [`Finding`] matters. The variants compare in rising order of severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// A check could not be made or was not conclusive, so there may be a fault.
    Unknown,
    /// The queue works, but is at risk.
    Warning,
    /// Values are being held up, or will be.
    Fault,
}

/// The kinds of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Problem {
    /// Pending values are past their deadline, and no transfer task moves them to the ready list.
    NotTransferred,
    /// Values are in the ready list, and no consumer takes them.
    NotTaken,
    /// Values in flight are due, as when a lease has run out or a retry's time has come, and no
    /// worker claims them.
    NotClaimed,
    /// The [order list](crate::OrderList) holds entries that are not pending, or holds some twice.
    /// Java then counts and finds values that will never be delivered.
    ListedButNotPending,
    /// Pending entries are missing from the [order list](crate::OrderList). They will be delivered,
    /// but Java cannot count, find or remove them.
    PendingButNotListed,
    /// Pending entries are in the byte layout of Redisson up to 3.21.0, at which the transfer task
    /// of later versions stops.
    OldLayout,
    /// The pending set has members that no Redisson version can parse, at which Java's transfer
    /// task stops. As a warning: such members have been moved to a key of their own, and block
    /// nothing.
    Junk,
    /// Pending entries have a score that is no valid deadline: negative, fractional or over 2^53.
    BadScore,
    /// One of the queue's keys holds another Redis type than the queue needs.
    WrongType,
    /// The [order list](crate::OrderList) has 50,000 entries or more, and is far from deadline
    /// order. Each transfer then has a long search through that list. In
    /// [Sort](crate::OrderList::Sort) mode it means that no process is sorting.
    ScatteredBacklog,
    /// The queue has dead letters: values that workers have given up on.
    DeadLetters,
    /// The queue holds no values in any state. It may be idle, or the name, prefix or database may
    /// be wrong.
    Empty,
    /// The server may evict keys when memory is full: its `maxmemory-policy` is not `noeviction`,
    /// or is unknown.
    Eviction,
    /// The server may lose writes when it restarts: its append-only file is off, or not known to be
    /// on.
    Persistence,
    /// This host's clock is over 1 s away from the server's, or the two could not be compared.
    ClockSkew,
    /// Values that workers had claimed are still stored, but are neither in flight nor dead
    /// letters, so no worker or listing finds them.
    Stranded,
    /// Leases, retries or dead letters refer to a value that has been deleted or evicted.
    MissingRecord,
    /// A master does not answer.
    Unreachable,
    /// A check was left out: the Redis user may run no script, or the client uses only one node of
    /// a Cluster.
    NotExamined,
    /// The server may refuse writes: it is a replica, is at `maxmemory`, or cannot save to disk.
    RefusesWrites,
    /// The queue's Rust consumers are [paused](crate::inspect::Inspector::pause).
    Paused,
    /// The queue's workers have a [rate limit](crate::inspect::Inspector::set_rate_limit).
    RateLimited,
    /// A [bounded queue](crate::BoundedQueue)'s values and room add up to less than its capacity,
    /// or its capacity is not known.
    LostRoom,
    /// A bounded queue's values and room add up to more than its capacity.
    ExcessRoom,
    /// A [move](crate::inspect::Inspector::move_to) has stopped with values in its outbox, where no
    /// consumer sees them. As a warning: the outbox is empty, but the source still keeps copies of
    /// the values that have moved.
    UnfinishedMove,
    /// A consumer has died with values that it had popped, and no transfer task returns them.
    AbandonedTake,
    /// The list of the same name with or without braces has values. `q` and `{q}` share their pending
    /// values, so those may have been meant for this queue.
    OtherSpelling,
    /// The run of a [schedule](crate::DelayedQueue::schedule) is past its time and no process offers it, or an
    /// unfinished move has suspended the schedule.
    ScheduleNotRun,
}

const REPAIR: &str = "run `redisson-queue doctor QUEUE --repair`";

impl Problem {
    /// The usual effect and cure.
    fn advice(self) -> (&'static str, &'static str) {
        match self {
            Self::NotTransferred => (
                "they are not delivered until some process runs the queue's transfer task",
                "run `redisson-queue transfer QUEUE`, or call getDelayedQueue in a Java service that stays up",
            ),
            Self::ScheduleNotRun => (
                "only a Rust transfer task runs schedules, and none that an unfinished move has suspended",
                "run `redisson-queue transfer QUEUE` or a Rust service that has the queue open, and see its log; finish or abandon any move",
            ),
            Self::NotTaken => (
                "the list only grows, unless a consumer is merely slow",
                "start a consumer, and check that it uses exactly this name, braces included, and this prefix and database",
            ),
            Self::NotClaimed => (
                "Java consumers and `take` do not see them",
                "start a worker, or hand them back with `redisson-queue release QUEUE`",
            ),
            Self::ListedButNotPending => {
                ("Java counts and finds values that will never be delivered", REPAIR)
            }
            Self::PendingButNotListed => {
                ("they will be delivered, but Java cannot count, find or remove them", REPAIR)
            }
            Self::OldLayout => (
                "the transfer of Redisson since 3.21.1 stops at them, and delivers the entries before them again and again",
                "run `redisson-queue doctor QUEUE --repair` once no Redisson up to 3.21.0 offers any more",
            ),
            Self::Junk => (
                "Java's transfer stops at them, and delivers the entries before them again and again",
                REPAIR,
            ),
            Self::BadScore => {
                ("Java's transfer task spins or fails on them; a negative one is never due", REPAIR)
            }
            Self::WrongType => (
                "every call that needs this key fails",
                "rename that key, or give the queue another name",
            ),
            Self::ScatteredBacklog => (
                "each transfer has to search the order list, which takes Java quadratic time",
                "unless Java cancels with removeIf or iterator().remove(), run `redisson-queue order-list QUEUE sort`, and keep `redisson-queue transfer QUEUE` or a Rust service running; failing that, shard the queue or, if Java never calls remove(value), drop its order list",
            ),
            Self::DeadLetters => (
                "nobody gets them, and they take up memory until they are purged",
                "see `redisson-queue list QUEUE --state dead`, then `redisson-queue dead QUEUE retry` or `purge`",
            ),
            Self::Empty => {
                ("none, if it is merely idle", "otherwise check the name, prefix and database")
            }
            Self::RefusesWrites => (
                "a server in this state refuses offers, and perhaps transfers and takes too",
                "connect to the master; give it memory or disk space; see its log",
            ),
            Self::Eviction => (
                "when memory is full, Redis may silently drop values, or the receipts that keep an offer from doubling",
                "set maxmemory-policy to noeviction",
            ),
            Self::Persistence => (
                "a restart of Redis loses every value since the last snapshot, if there is one",
                "set appendonly to yes",
            ),
            Self::ClockSkew => (
                "Rust delivers values late by up to the difference, and Java on a host with a wrong clock early too",
                "synchronise the clocks of all clients and of Redis, with NTP",
            ),
            Self::Stranded => ("no worker will claim them, and no listing shows them", REPAIR),
            Self::MissingRecord => (
                "they are counted, but their values were deleted or evicted, and cannot be brought back",
                "find out what deleted them, then run `redisson-queue doctor QUEUE --repair` to drop the rows",
            ),
            Self::Unreachable => (
                "every call to a queue on this master waits or fails",
                "check that the server runs, and that this host can reach it",
            ),
            Self::Paused => (
                "values wait, and use no attempt; Java consumers still get them",
                "if that is no longer wanted, run `redisson-queue resume QUEUE`",
            ),
            Self::RateLimited => (
                "values wait for their turn; Java consumers and `take` are not limited",
                "if that is no longer wanted, run `redisson-queue limit QUEUE --none`",
            ),
            Self::LostRoom => (
                "producers find the queue full too soon, and in the end when it is empty",
                "run `redisson-queue capacity QUEUE N` with the capacity that it should have, and check that every Java consumer uses a bounded handle",
            ),
            Self::UnfinishedMove => (
                "unless the target has them already, nobody gets them",
                "run the same `redisson-queue move` again, with `--redirect` and a new target if the old one is lost; or give up with `redisson-queue move QUEUE --abandon`",
            ),
            Self::AbandonedTake => (
                "no consumer sees them until a Rust transfer task runs",
                "run `redisson-queue release QUEUE`",
            ),
            Self::OtherSpelling => (
                "both names have the same pending values, and each transfer task delivers those to its own list",
                "give every client the name that the consumers use; if nobody reads one of the lists, move its values to the other with RPOPLPUSH",
            ),
            Self::ExcessRoom => (
                "the queue can grow past its capacity",
                "run `redisson-queue capacity QUEUE N`; values that come through a delayed queue or Java's plain one take no room, and yet give some back",
            ),
            Self::NotExamined => (
                "a fault there would go unseen",
                "allow this user EVAL_RO, which cannot write, or EVAL and EVALSHA; on a Cluster, run this where every node can be reached",
            ),
        }
    }
}

impl Finding {
    pub(super) fn new(problem: Problem, severity: Severity, summary: String) -> Self {
        let (effect, cure) = problem.advice();
        Self {
            queue: None,
            master: None,
            problem,
            severity,
            summary,
            effect: effect.into(),
            cure: cure.into(),
        }
    }
}

/// A count with its noun, for a summary.
pub(super) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

pub(super) fn values(count: usize) -> String {
    counted(count, "value", "values")
}
