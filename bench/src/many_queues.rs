//! The rows of a worker over a pattern, with order per key, or with a history. The queues are `GROUP:0` and so on.

use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Result, ensure};
use redis::AsyncCommands;
use redisson_queue::Client;
use redisson_queue::codec::Kryo5;
use redisson_queue::inspect::HistoryLimit;
use tokio::time::sleep;

use crate::lateness::{SHORT_DELAY, join};
use crate::measure::{rate, verify_no_jobs};
use crate::meter::Meter;
use crate::peer::Side::Ours;
use crate::report::Sample;
use crate::stage::Stage;
use crate::value::{self, SIZE};
use crate::work::Many;

/// For the worker to find the queues and empty them.
const SETTLING: Duration = Duration::from_secs(2);

pub async fn measure(stage: &mut Stage, group: &str, many: Many) -> Result<Sample> {
    match many {
        Many::Busy { queues, count } => {
            stage.fill_group(group, queues, count).await?;
            let sample =
                rate(stage, Ours, &format!("work-on-group {group} {count}"), count).await?;
            verify_no_jobs(stage).await.map(|()| sample)
        }
        Many::Ordered { keys, count } => {
            stage.fill_ready(group, count, SIZE).await?;
            let sample = rate(stage, Ours, &format!("work {group} {count} {keys}"), count).await?;
            verify_no_jobs(stage).await.map(|()| sample)
        }
        Many::Recorded { count } => recorded(stage, group, count).await,
        Many::Idle { queues, seconds } => {
            // A new process, so that its memory and sockets are those of this row alone.
            let usual = stage.peers.remove(&Ours);
            let sample = idle(stage, group, queues, seconds).await;
            stage.peers.extend(usual.map(|process| (Ours, process)));
            sample
        }
        Many::Late { queues, seconds } => late(stage, group, queues, 20 * seconds).await,
        Many::QuietTenant { backlog } => quiet_tenant(stage, group, backlog).await,
    }
}

async fn recorded(stage: &mut Stage, queue: &str, count: usize) -> Result<Sample> {
    let client = Client::connect(stage.server.url()).await?;
    let inspector = client.inspector();
    inspector.set_history(queue, Some(HistoryLimit::Count(count as u64))).await?;
    stage.fill_ready(queue, count, SIZE).await?;
    let sample = rate(stage, Ours, &format!("work {queue} {count} 0"), count).await?;
    let stream = format!("redisson_delay_queue_rs1:history:events:{{{queue}}}");
    let events: usize = redis::cmd("XLEN").arg(stream).query_async(&mut stage.redis).await?;
    ensure!(events == count, "the history has {events} events, and not {count}");
    inspector.set_history(queue, None).await?;
    client.close().await;
    verify_no_jobs(stage).await.map(|()| sample)
}

/// Starts a worker that has had one value from each queue, and that measures the next `count`.
async fn start_idle(stage: &mut Stage, group: &str, queues: usize, count: usize) -> Result<()> {
    stage.fill_group(group, queues, queues).await?;
    stage.ask(Ours, &format!("listen-to-group {group} {queues} {count} 0")).await?;
    sleep(SETTLING).await;
    verify_no_jobs(stage).await
}

async fn idle(stage: &mut Stage, group: &str, queues: usize, seconds: usize) -> Result<Sample> {
    let newest: u64 = redis::Client::open(stage.server.url())?
        .get_connection()
        .and_then(|mut it| redis::cmd("CLIENT").arg("ID").query(&mut it))?;
    stage.launch(Ours)?;
    start_idle(stage, group, queues, 1).await?;
    let meter = Meter::start(stage).await?;
    sleep(Duration::from_secs(seconds as u64)).await;
    let percent_a_second = meter.rate(100);
    let sample = meter.stop(stage, 0.0).await?;
    let clients: String = redis::cmd("CLIENT").arg("LIST").query_async(&mut stage.redis).await?;
    let ids = clients
        .lines()
        .filter_map(|line| line.strip_prefix("id=")?.split(' ').next()?.parse::<u64>().ok());
    let megabytes = stage.peak_memory().into_iter().find(|(side, _)| *side == Ours);
    Ok(Sample {
        figure: sample.redis_cpu * percent_a_second,
        sockets: ids.filter(|id| *id > newest).count() as f64,
        megabytes: megabytes.map_or(f64::NAN, |(_, size)| size),
        ..sample
    })
}

async fn late(stage: &mut Stage, group: &str, queues: usize, count: usize) -> Result<Sample> {
    start_idle(stage, group, queues, count).await?;
    let producer = Client::builder().url(stage.server.url()).transfer(false).connect().await?;
    let meter = Meter::start(stage).await?;
    for number in queues..queues + count {
        let name = format!("{group}:{}", fastrand::usize(..queues));
        let queue = producer.blocking_queue::<String>(&name, Kryo5::default())?.delayed();
        let due = value::now_millis() + SHORT_DELAY as u64;
        let deadline = UNIX_EPOCH + Duration::from_millis(due);
        queue.offer_at(&value::make(number, due, SIZE), deadline).await?;
        sleep(Duration::from_millis(50)).await;
    }
    let sample = join(stage, Ours, Ours, group, meter).await;
    producer.close().await;
    sample
}

/// A put is the worst case: unlike a delayed value, it has to be found by a poll.
async fn quiet_tenant(stage: &mut Stage, group: &str, backlog: usize) -> Result<Sample> {
    let (busy, count) = (format!("{group}:busy"), backlog / 500);
    let producer = Client::builder().url(stage.server.url()).transfer(false).connect().await?;
    let quiet = producer.blocking_queue::<String>(&format!("{group}:quiet"), Kryo5::default())?;
    quiet.put(&value::make(backlog, 0, SIZE)).await?;
    stage.fill_ready(&busy, backlog, SIZE).await?;
    stage.ask(Ours, &format!("listen-to-group {group} {} {count} 5", backlog + 1)).await?;
    while !quiet.is_empty().await? {
        sleep(Duration::from_millis(1)).await;
    }
    let meter = Meter::start(stage).await?;
    for number in 1..=count {
        quiet.put(&value::make(backlog + number, value::now_millis(), SIZE)).await?;
        sleep(Duration::from_millis(fastrand::u64(10..40))).await;
    }
    let sample = join(stage, Ours, Ours, group, meter).await?;
    ensure!(stage.redis.llen::<_, usize>(busy).await? > 0, "the backlog did not last");
    producer.close().await;
    Ok(sample)
}
