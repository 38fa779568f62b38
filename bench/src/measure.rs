//! One turn of one row by one side.

use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use redis::AsyncCommands;
use redisson_queue::codec::Kryo5;
use redisson_queue::{Client, OrderList};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::cancelling;
use crate::lateness::{self, SHORT_DELAY};
use crate::many_queues;
use crate::meter::Meter;
use crate::peer::{self, Side};
use crate::report::Sample;
use crate::stage::{Stage, distant, order_key, pending_key};
use crate::value::{self, SIZE, Tally};
use crate::work::{Drain, JavaPart, Shape, Trickle, Work};

pub async fn run(stage: &mut Stage, side: Side, work: &Work) -> Result<Sample> {
    start_warm(stage, side).await?;
    let java_offers = matches!(
        work,
        Work::Cancel(_) | Work::Shop(_) | Work::Trickle(Trickle { with_java: true, .. })
    );
    if java_offers || matches!(work, Work::Late(late) if late.java != JavaPart::Nothing) {
        start_warm(stage, Side::Redisson).await?;
    }
    let queue = &stage.reset().await?;
    stage.set_replica(matches!(work, Work::Offer { replica: true, .. })).await?;
    match *work {
        Work::Offer { count, tasks, .. } => {
            stage.ask(side, &format!("open {queue}")).await?;
            let sample =
                rate(stage, side, &format!("offer {queue} {count} {tasks}"), count).await?;
            verify_stored(stage, side, queue, count).await.map(|()| sample)
        }
        Work::Bulk { count, size } => {
            let sample = rate(stage, side, &format!("bulk {queue} {count} {size}"), count).await?;
            verify_stored(stage, side, queue, count).await.map(|()| sample)
        }
        Work::Take { count, most, size } => {
            stage.fill_ready(queue, count, size).await?;
            rate(stage, side, &format!("take {queue} {count} {most}"), count).await
        }
        Work::Worker { count } if side == Side::Bullmq => {
            stage.ask(side, &format!("fill {queue} {count}")).await?;
            rate(stage, side, &format!("take {queue} {count} 1000"), count).await
        }
        Work::Worker { count } => {
            stage.fill_ready(queue, count, SIZE).await?;
            let sample = rate(stage, side, &format!("work {queue} {count}"), count).await?;
            verify_no_jobs(stage).await.map(|()| sample)
        }
        Work::Many(many) => many_queues::measure(stage, queue, many).await,
        Work::Late(late) => lateness::behind_backlog(stage, side, queue, late).await,
        Work::Trickle(trickle) => lateness::trickle(stage, queue, trickle).await,
        Work::Drain(drain) => self::drain(stage, side, queue, drain).await,
        Work::Cancel(cancel) => cancelling::cancel(stage, side, queue, cancel).await,
        Work::FirstCall { backlog, by } => {
            cancelling::first_call(stage, side, queue, backlog, by).await
        }
        Work::Shop(shop) => cancelling::shop::highest_rate(stage, side, shop).await,
        Work::Clients { rate, seconds } => clients(stage, queue, rate, seconds).await,
        Work::CliOffer { count } => {
            let input: String =
                (0..count).map(|number| value::make(number, 0, SIZE) + "\n").collect();
            let args = ["offer", queue, "--delay", "1h"];
            let (sample, _) = cli(stage, &args, &input, Stdio::piped(), count).await?;
            verify_stored(stage, side, queue, count).await.map(|()| sample)
        }
        Work::CliTake { count, pipe } => {
            stage.fill_ready(queue, count, SIZE).await?;
            let file = tempfile::NamedTempFile::new()?;
            let stdout = if pipe { Stdio::piped() } else { file.reopen()?.into() };
            let args = ["take", queue, "--count", &count.to_string()];
            let (sample, piped) = cli(stage, &args, "", stdout, count).await?;
            let output = piped + &std::fs::read_to_string(file)?;
            let mut tally = Tally::new(count);
            output.lines().try_for_each(|line| tally.add(line).map(drop))?;
            ensure!(tally.left == 0, "values are missing");
            Ok(sample)
        }
    }
}

/// Gives a new JVM time to compile the paths that are measured.
async fn start_warm(stage: &mut Stage, side: Side) -> Result<()> {
    if stage.launch(side)? && side == Side::Redisson {
        eprint!("(warming up) ");
        let queue = stage.reset().await?;
        stage.fill_ready(&queue, 30_000, SIZE).await?;
        stage.fill_ready(&queue, 300_000, SIZE).await?;
        for line in [
            "take Q 30000 1",
            "take Q 300000 1000",
            "listen Q 10000 1",
            "produce Q 10000 4000 5",
            "join Q",
            "offer Q 60000 64",
            "offer Q 20000 1",
        ] {
            stage.ask(side, &line.replace('Q', &queue)).await?;
        }
    }
    Ok(())
}

pub async fn verify_no_jobs(stage: &mut Stage) -> Result<()> {
    let mut keys: Vec<String> = stage.redis.keys("*").await?;
    let expiring = [":receipt:", ":name:", ":format:", ":queue:seen:", ":live:"];
    keys.retain(|key| !expiring.iter().any(|role| key.contains(role)));
    ensure!(keys.is_empty(), "jobs are left: {keys:?}");
    Ok(())
}

pub async fn rate(stage: &mut Stage, side: Side, line: &str, count: usize) -> Result<Sample> {
    let meter = Meter::start(stage).await?;
    let seconds = stage.ask(side, line).await?[0];
    meter.stop(stage, count as f64 / seconds).await
}

async fn verify_stored(stage: &mut Stage, side: Side, queue: &str, count: usize) -> Result<()> {
    let key = match side {
        Side::Ours | Side::Redisson => pending_key(queue),
        Side::Bullmq => format!("bull:{queue}:delayed"),
        Side::Bare => format!("bare:{queue}"),
    };
    let stored: usize = stage.redis.zcard(key).await?;
    ensure!(stored == count, "{side} stored {stored} of {count} values");
    Ok(())
}

async fn drain(stage: &mut Stage, side: Side, queue: &str, drain: Drain) -> Result<Sample> {
    let Drain { shape, count, size, shards, .. } = drain;
    let queues: Vec<_> = (0..shards).map(|shard| format!("{queue}-{shard}")).collect();
    let past = value::now_millis() - 2 * count as u64;
    let due = |number| past + if shape == Shape::OneDeadline { 0 } else { number as u64 };
    let mut entries: Vec<_> = (0..count).map(|number| (number, due(number))).collect();
    if shape == Shape::Random {
        fastrand::shuffle(&mut entries);
    }
    let backlog = if let Shape::Behind(backlog) = shape { backlog } else { 0 };
    for (queue, entries) in queues.iter().zip(entries.chunks(count.div_ceil(shards))) {
        stage.fill_pending(queue, &[&distant(backlog), entries].concat(), size).await?;
        stage.set_mode(queue, drain.mode).await?;
    }

    let meter = Meter::start(stage).await?;
    let mut lengths = redis::pipe();
    for queue in &queues {
        stage.ask(side, &format!("open {queue}")).await?;
        lengths.llen(queue);
    }
    while lengths.query_async::<Vec<usize>>(&mut stage.redis).await?.iter().sum::<usize>() < count {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    let figure = meter.rate(count);
    let sample = meter.stop(stage, figure).await?;
    let listed: usize = stage.redis.llen(order_key(&queues[0])).await?;
    ensure!(
        listed == if drain.mode == OrderList::Drop { 0 } else { backlog },
        "the order list has {listed} entries"
    );
    stage.verify_ready(&queues, count).await.map(|()| sample)
}

/// The figure is transfer calls a second, which is all calls of scripts but those for offers.
async fn clients(stage: &mut Stage, queue: &str, rate: usize, seconds: usize) -> Result<Sample> {
    let tally = Arc::new(Mutex::new(Tally::new(rate * seconds)));
    let clients = try_join_all((0..20).map(|_| Client::connect(stage.server.url()))).await?;
    let mut consumers = tokio::task::JoinSet::<Result<()>>::new();
    for client in &clients {
        let (ready, tally) =
            (client.blocking_queue::<String>(queue, Kryo5::default())?, Arc::clone(&tally));
        consumers.spawn(async move {
            loop {
                let value = ready.take().await?;
                tally.lock().ok().context("a consumer panicked")?.add(&value)?;
            }
        });
    }
    tokio::time::sleep(Duration::from_millis(500)).await;
    let meter = Meter::start(stage).await?;
    let producer =
        Arc::new(clients[0].blocking_queue::<String>(queue, Kryo5::default())?.delayed());
    let producing = peer::produce(producer, rate * seconds, 16, Some(rate), SHORT_DELAY as u64);
    tokio::join!(producing, tokio::time::sleep(Duration::from_secs(seconds as u64))).0?;
    while tally.lock().is_ok_and(|tally| tally.left > 0) {
        consumers.try_join_next().transpose()?.transpose()?;
        tokio::time::sleep(Duration::from_millis(5)).await;
    }

    let stats = stage.info("commandstats").await?;
    let calls = |name| {
        let line = stats.get::<String>(name)?;
        line.strip_prefix("calls=")?.split(',').next()?.parse::<usize>().ok()
    };
    let [scripts, adds, notes] =
        ["cmdstat_evalsha", "cmdstat_zadd", "cmdstat_pexpire"].map(|it| calls(it).unwrap_or(0));
    // Each offer and each pop has one ZADD. So has each note of a transfer, which a PEXPIRE follows.
    let figure = meter.rate((scripts + notes).saturating_sub(adds));
    let sample = meter.stop(stage, figure).await?;
    futures::future::join_all(clients.iter().map(Client::close)).await;
    Ok(sample)
}

async fn cli(
    stage: &mut Stage,
    args: &[&str],
    input: &str,
    stdout: Stdio,
    count: usize,
) -> Result<(Sample, String)> {
    let mut command = Command::new(std::env::current_exe()?.with_file_name("redisson-queue"));
    command.args(["--url", &stage.server.url()]).args(args).stdin(Stdio::piped()).stdout(stdout);
    let meter = Meter::start(stage).await?;
    let mut child = command.kill_on_drop(true).spawn()?;
    let mut stdin = child.stdin.take().context("no pipe")?;
    let feed = async move { stdin.write_all(input.as_bytes()).await };
    let ((), output) = tokio::try_join!(feed, child.wait_with_output())?;
    let figure = meter.rate(count);
    ensure!(output.status.success(), "the command failed");
    Ok((meter.stop(stage, figure).await?, String::from_utf8(output.stdout)?))
}
