//! The rows that measure how long after its deadline a value arrives.

use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Result, ensure};
use redisson_queue::Client;
use redisson_queue::codec::Kryo5;
use tokio::time::{Instant, sleep_until};

use crate::meter::Meter;
use crate::peer::Side;
use crate::report::Sample;
use crate::stage::{Stage, distant};
use crate::value::{self, SIZE};
use crate::work::{JavaPart, Late, Trickle};

/// Milliseconds.
pub const SHORT_DELAY: usize = 200;

pub async fn behind_backlog(
    stage: &mut Stage,
    side: Side,
    queue: &str,
    late: Late,
) -> Result<Sample> {
    let Late { rate, seconds, backlog, java, mode } = late;
    stage.fill_pending(queue, &distant(backlog), SIZE).await?;
    stage.set_mode(queue, mode).await?;
    let producer = if java == JavaPart::Nothing { side } else { Side::Redisson };
    let consumer = if java == JavaPart::OffersAndTakes { Side::Redisson } else { side };
    let count = rate * seconds;
    let most = if backlog > 0 { 1000 } else { 1 };
    stage.ask(side, &format!("open {queue}")).await?;
    stage.ask(consumer, &format!("listen {queue} {count} {most}")).await?;
    let meter = Meter::start(stage).await?;
    stage.ask(producer, &format!("produce {queue} {count} {rate} {SHORT_DELAY}")).await?;
    join(stage, side, consumer, queue, meter).await
}

/// Our process starts three seconds before the first deadline, for each million entries.
pub async fn trickle(stage: &mut Stage, queue: &str, trickle: Trickle) -> Result<Sample> {
    let Trickle { seconds, backlog, mode, with_java } = trickle;
    let lead = Duration::from_micros(3 * backlog as u64);
    let first = value::now_millis() + 1000 + backlog as u64 / 55;
    let mut entries: Vec<_> = (0..backlog).map(|number| (number, first + number as u64)).collect();
    fastrand::shuffle(&mut entries);
    stage.fill_pending(queue, &entries, SIZE).await?;
    stage.set_mode(queue, mode).await?;
    let until_first = Duration::from_millis(first).saturating_sub(value::now());
    ensure!(until_first >= lead, "filling the queue took too long");
    tokio::time::sleep(until_first - lead).await;

    let count = 1000 * seconds;
    let client = Client::builder().url(stage.server.url()).transfer(false).connect().await?;
    let delayed = client.blocking_queue::<String>(queue, Kryo5::default())?.delayed();
    let offering = async {
        let started = Instant::now();
        for number in 0.. {
            sleep_until(started + Duration::from_millis(number as u64)).await;
            let due = value::now_millis() + fastrand::usize(SHORT_DELAY..backlog) as u64;
            let value = value::make(backlog + number, due, SIZE);
            delayed.offer_at(&value, UNIX_EPOCH + Duration::from_millis(due)).await?;
        }
        anyhow::Ok(())
    };
    let meter = Meter::start(stage).await?;
    stage.ask(Side::Ours, &format!("listen {queue} {count} 1000 {}", 2 * backlog)).await?;
    if with_java {
        stage.ask(Side::Redisson, &format!("feed {queue} {backlog} 360000 7200")).await?;
    }
    let sample = tokio::select! {
        sample = join(stage, Side::Ours, Side::Ours, queue, meter) => sample,
        outcome = offering => outcome.map(|()| Sample::default()),
    };
    client.close().await;
    sample
}

pub async fn join(
    stage: &mut Stage,
    side: Side,
    consumer: Side,
    queue: &str,
    meter: Meter,
) -> Result<Sample> {
    let [p99, least] = stage.ask(consumer, &format!("join {queue}")).await?[..] else {
        anyhow::bail!("{consumer} gave no lateness");
    };
    ensure!(side != Side::Ours || least >= 0.0, "a value was {} ms early", -least);
    meter.stop(stage, p99).await
}
