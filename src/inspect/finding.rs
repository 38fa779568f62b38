//! What a diagnosis can say.

/// One thing that [`Inspector::diagnose`](super::Inspector::diagnose) found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The queue, or `None` for a server.
    pub queue: Option<String>,
    /// Which kind it is.
    pub problem: Problem,
    /// How much it matters.
    pub severity: Severity,
    /// What was seen.
    pub summary: String,
    /// What it leads to.
    pub effect: String,
    /// What to do.
    pub cure: String,
}

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// The server would not tell, so there may be a fault.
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
    /// Entries are overdue, and nobody transfers them.
    NotTransferred,
    /// Values are ready, and nobody takes them.
    NotTaken,
    /// Leases or retries are due, and no worker claims them.
    NotClaimed,
    /// The order list holds entries that are not pending, or holds some twice.
    ListedButNotPending,
    /// Pending entries are missing from the order list.
    PendingButNotListed,
    /// Entries are in the layout of Redisson up to 3.21.0.
    OldLayout,
    /// Entries are in neither layout.
    Junk,
    /// Scores are negative, fractional or too large.
    BadScore,
    /// A key holds another Redis type.
    WrongType,
    /// A large backlog is far from deadline order.
    ScatteredBacklog,
    /// There are dead letters.
    DeadLetters,
    /// The queue has no keys.
    Empty,
    /// The server may evict keys.
    Eviction,
    /// The server may lose writes when it restarts.
    Persistence,
    /// This host's clock differs from the server's.
    ClockSkew,
    /// Values that workers had claimed are neither in flight nor dead letters, so nothing reaches them.
    Stranded,
    /// Leases, retries or dead letters name a value that is gone.
    MissingRecord,
    /// A master does not answer.
    Unreachable,
    /// A part of the queue could not be examined.
    NotExamined,
    /// The server is a replica, is full, or cannot save.
    RefusesWrites,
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
            Self::NotTaken => (
                "the list only grows, unless a consumer is merely slow",
                "start a consumer, and check that it uses exactly this name, prefix and database",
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
                "shard the queue or, if Java never calls remove(value), run `redisson-queue order-list QUEUE drop`",
            ),
            Self::DeadLetters => (
                "workers delete them when their retention ends",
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
                "values are delivered early or late by the difference between the hosts' clocks",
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
        Self { queue: None, problem, severity, summary, effect: effect.into(), cure: cure.into() }
    }
}
