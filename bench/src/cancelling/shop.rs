//! The shop: Java offers a timeout for each order, all with one delay. Nine orders in ten are paid a second
//! later, and the side cancels their timeouts. It also takes the timeouts that fall due.

use std::time::Duration;

use anyhow::{Result, bail};

use super::{miss_once, verify_in_step};
use crate::meter::Meter;
use crate::peer::Side;
use crate::report::Sample;
use crate::stage::Stage;
use crate::value::{self, SIZE};
use crate::work::Shop;

/// A shop is on time if 99% of the cancels, and of the timeouts, are less late than this, in milliseconds.
const ON_TIME: f64 = 1000.0;

/// The figure is the highest rate of orders that stays on time, to within a fifth.
pub async fn highest_rate(stage: &mut Stage, side: Side, shop: Shop) -> Result<Sample> {
    let (mut rate, mut best, mut too_high) =
        (if side == Side::Ours { 4000.0 } else { 2.0 }, None, None::<f64>);
    loop {
        match try_rate(stage, side, shop, rate).await? {
            Some(sample) => best = Some(sample),
            None => too_high = Some(rate),
        }
        rate = match (best, too_high) {
            (Some(best), Some(too_high)) if too_high < 1.2 * best.figure => return Ok(best),
            (Some(best), Some(too_high)) => (best.figure * too_high).sqrt(),
            (Some(_), None) => 2.0 * rate,
            (None, _) if rate > 0.1 => rate / 2.0,
            (None, _) => bail!("{side} is never on time"),
        };
    }
}

/// `None` if the side is not on time at `rate` orders a second.
async fn try_rate(stage: &mut Stage, side: Side, shop: Shop, rate: f64) -> Result<Option<Sample>> {
    let Shop { backlog, seconds, by } = shop;
    let queue = &stage.reset().await?;
    // The backlog is that of a shop which has long run at this rate: a tenth of its orders, over one delay.
    let (gap, start) = (10_000.0 / rate, value::now_millis() + 500 + backlog as u64 / 80);
    let entries: Vec<_> =
        (0..backlog).map(|number| (number, start + 1000 + (number as f64 * gap) as u64)).collect();
    let delay = (backlog as f64 * gap / 1000.0).ceil() + 1.0;
    stage.fill_pending(queue, &entries, SIZE).await?;
    let orders = (rate * seconds as f64).ceil() as usize;
    let timeouts = orders.div_ceil(10).min(backlog);
    if side == Side::Ours {
        miss_once(stage, side, queue, by).await?;
    }
    let limit = if side == Side::Ours { format!(" {backlog}") } else { String::new() };
    stage.ask(side, &format!("listen {queue} {timeouts} 1000{limit}")).await?;
    tokio::time::sleep(Duration::from_millis(start).saturating_sub(value::now())).await;

    let meter = Meter::start(stage).await?;
    let per_hour = (rate * 3600.0).round();
    stage.ask(Side::Redisson, &format!("feed {queue} {orders} {per_hour} {delay}")).await?;
    let cancels_late =
        stage.ask(side, &format!("pay {queue} {orders} {per_hour} {}", by as usize)).await?[0];
    let timeouts_late = stage.ask(side, &format!("join {queue}")).await?[0];
    let sample = meter.stop(stage, rate).await?;
    verify_in_step(stage, queue).await?;
    Ok((cancels_late < ON_TIME && timeouts_late < ON_TIME).then_some(sample))
}
