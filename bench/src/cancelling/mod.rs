//! The rows that cancel values. `shop` has the whole shop, and `peer` is our side's part in both.

pub mod peer;
pub mod shop;

use anyhow::{Result, ensure};
use redisson_queue::codec::Kryo5;
use redisson_queue::{Client, OrderList};

use self::peer::Orders;
use crate::meter::Meter;
use crate::peer::Side;
use crate::report::Sample;
use crate::stage::{Stage, order_key, pending_key};
use crate::value;
use crate::work::{By, Cancel, Target};

/// The number of the backlog's first order. Java's offers count from `value::FIRST_ORDER`, and stay below it.
const FIRST_OF_BACKLOG: usize = 2 * value::FIRST_ORDER;
/// How many values Java offers in a second meanwhile.
const OFFER_RATE: usize = 1000;
/// How many calls Redisson makes, which takes it seconds.
const REDISSON_CALLS: usize = 8;

/// The figure is Redis's CPU time for one call, in milliseconds. It includes what Java's offers cost meanwhile.
pub async fn cancel(stage: &mut Stage, side: Side, queue: &str, cancel: Cancel) -> Result<Sample> {
    let Cancel { backlog, by, target, mode, is_scattered, .. } = cancel;
    let (count, tasks) =
        if side == Side::Ours { (cancel.count, cancel.tasks) } else { (REDISSON_CALLS, 1) };
    fill(stage, queue, backlog, is_scattered).await?;
    stage.set_mode(queue, mode).await?;
    let span = if target == Target::Anywhere { backlog } else { backlog / 4 };
    let first = FIRST_OF_BACKLOG + backlog - span;
    if side == Side::Ours {
        miss_once(stage, side, queue, by).await?;
    }
    if target == Target::Gone {
        // Another client removes them, so the index of the measured one still has them.
        let client = Client::connect(stage.server.url()).await?;
        let orders = Orders::new(client.blocking_queue(queue, Kryo5::default())?.delayed());
        orders.cancel_many(first..first + span, count, 64, By::Value, true).await?;
        client.close().await;
    }

    stage
        .ask(
            Side::Redisson,
            &format!("feed {queue} {} {} 7200", 600 * OFFER_RATE, 3600 * OFFER_RATE),
        )
        .await?;
    let meter = Meter::start(stage).await?;
    let verb = if target == Target::Gone { "miss" } else { "cancel" };
    stage
        .ask(side, &format!("{verb} {queue} {first} {span} {count} {tasks} {}", by as usize))
        .await?;
    let sample = meter.stop(stage, 0.0).await?;
    stage.ask(Side::Redisson, "close none").await?;
    if mode != OrderList::Drop {
        verify_in_step(stage, queue).await?;
    }
    Ok(Sample { figure: sample.redis_cpu * 1e3 / count as f64, ..sample })
}

/// The figure is the time of a new handle's first call, in milliseconds.
pub async fn first_call(
    stage: &mut Stage,
    side: Side,
    queue: &str,
    backlog: usize,
    by: By,
) -> Result<Sample> {
    fill(stage, queue, backlog, false).await?;
    let meter = Meter::start(stage).await?;
    let seconds = miss_once(stage, side, queue, by).await?;
    meter.stop(stage, seconds * 1e3).await
}

/// Cancels an order that was never offered, and returns the seconds that took. It builds our side's index.
async fn miss_once(stage: &mut Stage, side: Side, queue: &str, by: By) -> Result<f64> {
    let line = format!("miss {queue} {} 1 1 1 {}", value::FIRST_ORDER - 1, by as usize);
    Ok(stage.ask(side, &line).await?[0])
}

/// Stores orders that are not due for an hour.
async fn fill(stage: &mut Stage, queue: &str, backlog: usize, is_scattered: bool) -> Result<()> {
    let first_due = value::now_millis() + 3_600_000;
    let mut deadlines: Vec<_> = (first_due..).take(backlog).collect();
    if is_scattered {
        fastrand::shuffle(&mut deadlines);
    }
    let entries: Vec<_> = (FIRST_OF_BACKLOG..).zip(deadlines).collect();
    stage.fill_pending_with(queue, &entries, value::SIZE, |number, _| value::order(number)).await
}

async fn verify_in_step(stage: &mut Stage, queue: &str) -> Result<()> {
    let mut both = redis::pipe();
    both.atomic().llen(order_key(queue)).zcard(pending_key(queue));
    let (listed, pending): (usize, usize) = both.query_async(&mut stage.redis).await?;
    ensure!(
        listed == pending,
        "the order list has {listed} entries, and the pending set {pending}"
    );
    Ok(())
}
