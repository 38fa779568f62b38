//! The kinds of work that a row can measure.

use redisson_queue::OrderList;

#[derive(Clone, Copy)]
pub enum Work {
    Offer { count: usize, tasks: usize, replica: bool },
    Bulk { count: usize, size: usize },
    Take { count: usize, most: usize, size: usize },
    Worker { count: usize },
    Many(Many),
    Late(Late),
    Trickle(Trickle),
    Drain(Drain),
    Cancel(Cancel),
    FirstCall { backlog: usize, by: By },
    Shop(Shop),
    Clients { rate: usize, seconds: usize },
    CliOffer { count: usize },
    CliTake { count: usize, pipe: bool },
}

/// A worker over a pattern, with order per key, or with a history.
#[derive(Clone, Copy)]
pub enum Many {
    Idle {
        queues: usize,
        seconds: usize,
    },
    /// Delayed values, 20 a second, each to any of the idle queues.
    Late {
        queues: usize,
        seconds: usize,
    },
    /// Values are put into one queue while another has a backlog, and each handler takes 5 ms.
    QuietTenant {
        backlog: usize,
    },
    Busy {
        queues: usize,
        count: usize,
    },
    /// One queue, which keeps a history of as many events as it has values.
    Recorded {
        count: usize,
    },
    Ordered {
        keys: usize,
        count: usize,
    },
}

/// Short delays at a steady rate, behind a backlog that is not due.
#[derive(Clone, Copy)]
pub struct Late {
    pub rate: usize,
    pub seconds: usize,
    pub backlog: usize,
    pub java: JavaPart,
    pub mode: OrderList,
}

/// What Redisson does in a turn of ours. Whenever it offers, it also runs its own transfer task.
#[derive(Clone, Copy, PartialEq)]
pub enum JavaPart {
    Nothing,
    Offers,
    /// We only run a transfer task beside it.
    OffersAndTakes,
}

/// 1,000 scattered deadlines a second fall due out of a backlog, while as many are offered.
#[derive(Clone, Copy)]
pub struct Trickle {
    pub seconds: usize,
    pub backlog: usize,
    pub mode: OrderList,
    /// Redisson offers too, and so runs its own transfer task beside ours.
    pub with_java: bool,
}

#[derive(Clone, Copy)]
pub struct Drain {
    pub shape: Shape,
    pub count: usize,
    pub size: usize,
    pub mode: OrderList,
    pub shards: usize,
}

/// How deadlines lie along the order list.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    InOrder,
    OneDeadline,
    Random,
    /// In order, after this many entries that are not due.
    Behind(usize),
}

/// Cancels out of a backlog, while Java offers.
#[derive(Clone, Copy)]
pub struct Cancel {
    pub backlog: usize,
    pub count: usize,
    pub tasks: usize,
    pub by: By,
    pub target: Target,
    pub mode: OrderList,
    /// The deadlines do not follow offer order.
    pub is_scattered: bool,
}

/// How our side finds a value. Redisson can only `remove` it by value.
#[derive(Clone, Copy)]
pub enum By {
    Value,
    Id,
    /// By value, without the index.
    Scan,
}

impl By {
    /// In the order of the numbers that stand for them in a peer's input.
    pub const ALL: [Self; 3] = [Self::Value, Self::Id, Self::Scan];
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// Among the newest quarter, since most orders are paid soon.
    Recent,
    Anywhere,
    /// Recent values that another client has cancelled before.
    Gone,
}

#[derive(Clone, Copy)]
pub struct Shop {
    /// How many unpaid orders are pending.
    pub backlog: usize,
    /// How long each rate is tried.
    pub seconds: usize,
    pub by: By,
}
