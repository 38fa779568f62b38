//! A contestant, in a process of its own so that its memory can be measured.
//!
//! It reads `VERB QUEUE NUMBER...` lines, and answers each with the seconds that it took. `join`
//! answers with the p99 and the least lateness of the last `listen`, and `pay` with its own p99, in milliseconds.
//! `compat/src/main/java/compat/Bench.java` does the same for Redisson.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use redisson_queue::codec::Kryo5;
use redisson_queue::worker::{Job, Worker};
use redisson_queue::{BlockingQueue, Client};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::sync::{Notify, mpsc};
use tokio::task::JoinSet;
use tokio::time::Instant;

use crate::cancelling::peer::Orders;
use crate::drivers::{Bare, CONCURRENCY, Shared};
use crate::value::{self, SIZE, Tally};
use crate::work::By;

const PRODUCERS: usize = 16;
const HOUR: u64 = 3_600_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Side {
    Ours,
    Redisson,
    Bullmq,
    Bare,
}

impl Side {
    pub fn is_built(self) -> bool {
        self != Self::Bullmq || cfg!(feature = "bullmq")
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["redisson-queue", "Redisson", "BullMQ", "bare Redis"][*self as usize])
    }
}

pub async fn serve(side: Side, url: String) -> Result<()> {
    let client = Client::connect(&url).await?;
    let mut open: HashMap<String, Shared> = HashMap::new();
    let mut orders: HashMap<String, Orders> = HashMap::new();
    let mut listener = None;
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    while let Some(line) = lines.next_line().await? {
        let words: Vec<_> = line.split(' ').collect();
        let [verb, name, numbers @ ..] = &words[..] else { bail!("bad line: {line}") };
        let numbers = numbers.iter().map(|word| word.parse()).collect::<Result<Vec<usize>, _>>()?;

        let started = Instant::now();
        let queue = client.blocking_queue::<String>(name, Kryo5::default())?;
        if !open.contains_key(*name) {
            open.insert((*name).to_owned(), driver(side, &url, &queue).await?);
        }
        let driver = Arc::clone(&open[*name]);
        if *verb == "close" {
            orders.clear();
        }
        let mut orders = || {
            orders.entry((*name).to_owned()).or_insert_with(|| Orders::new(queue.delayed())).clone()
        };
        match (*verb, &numbers[..]) {
            ("open", []) => {}
            ("close", []) => drop(
                futures::future::join_all(open.drain().map(async |(_, it)| it.close().await)).await,
            ),
            ("offer", &[count, tasks]) => produce(driver, count, tasks, None, HOUR).await?,
            ("fill", &[count]) => produce(driver, count, CONCURRENCY, None, 0).await?,
            ("produce", &[count, rate, delay]) => {
                produce(driver, count, PRODUCERS, Some(rate), delay as u64).await?
            }
            ("bulk", &[count, size]) => offer_in_bulk(&queue, count, size).await?,
            ("take", &[count, most]) => take(&driver, Tally::new(count), most, drop).await?,
            ("work", &[count]) => work(queue.worker(), count, 0).await?,
            ("work", &[count, keys]) => work(queue.worker(), count, keys).await?,
            ("work-on-group", &[count]) => work(group_worker(&client, name)?, count, 0).await?,
            ("listen-to-group", &[first, count, millis]) => {
                let (worker, handling) =
                    (group_worker(&client, name)?, Duration::from_millis(millis as u64));
                listener =
                    Some(tokio::spawn(listen_by_worker(worker, first..first + count, handling)))
            }
            ("cancel" | "miss", &[first, span, count, tasks, by]) => {
                let are_pending = *verb == "cancel";
                orders()
                    .cancel_many(first..first + span, count, tasks, By::ALL[by], are_pending)
                    .await?
            }
            ("pay", &[count, per_hour, by]) => {
                println!("{}", orders().pay(count, per_hour, By::ALL[by]).await?);
                continue;
            }
            ("listen", &[count, most]) => {
                listener = Some(tokio::spawn(listen(driver, Tally::new(count), most)))
            }
            ("listen", &[count, most, limit]) => {
                listener = Some(tokio::spawn(listen(driver, Tally::among(count, limit), most)))
            }
            ("join", []) => {
                let (p99, least) = listener.take().context("nobody listens")?.await??;
                println!("{p99} {least}");
                continue;
            }
            _ => bail!("bad line: {line}"),
        }
        println!("{}", started.elapsed().as_secs_f64());
    }
    Ok(())
}

async fn driver(side: Side, url: &str, queue: &BlockingQueue<String>) -> Result<Shared> {
    Ok(match side {
        Side::Ours => Arc::new(queue.delayed()),
        Side::Bare => {
            let redis = redis::Client::open(url)?.get_multiplexed_async_connection().await?;
            Arc::new(Bare { redis, name: queue.name().to_owned() })
        }
        #[cfg(feature = "bullmq")]
        Side::Bullmq => Arc::new(crate::drivers::bull::Bull::open(url, queue.name()).await?),
        _ => bail!("{side} is not part of this program"),
    })
}

pub async fn produce(
    driver: Shared,
    count: usize,
    tasks: usize,
    rate: Option<usize>,
    delay: u64,
) -> Result<()> {
    let (next, started, mut running) =
        (Arc::new(AtomicUsize::new(0)), Instant::now(), JoinSet::new());
    for _ in 0..tasks {
        let (driver, next) = (Arc::clone(&driver), Arc::clone(&next));
        running.spawn(async move {
            while let Some(number) =
                Some(next.fetch_add(1, Ordering::Relaxed)).filter(|number| *number < count)
            {
                if let Some(rate) = rate {
                    tokio::time::sleep_until(
                        started + Duration::from_secs_f64(number as f64 / rate as f64),
                    )
                    .await;
                }
                let due = value::now_millis() + delay;
                driver.offer(value::make(number, due, SIZE), due).await?;
            }
            Ok(())
        });
    }
    running.join_all().await.into_iter().collect()
}

async fn offer_in_bulk(queue: &BlockingQueue<String>, count: usize, size: usize) -> Result<()> {
    let step = (1_000_000 / size).clamp(1, 5000);
    for first in (0..count).step_by(step) {
        let values = (first..count.min(first + step))
            .map(|number| (value::make(number, 0, size), Duration::from_millis(HOUR)));
        queue.delayed().offer_many(values).await?;
    }
    Ok(())
}

async fn take(
    driver: &Shared,
    mut tally: Tally,
    most: usize,
    mut record: impl FnMut(f64),
) -> Result<()> {
    while tally.left > 0 {
        for value in driver.take(most.min(tally.left)).await? {
            record(tally.add(&value)?);
        }
    }
    Ok(())
}

async fn listen(driver: Shared, tally: Tally, most: usize) -> Result<(f64, f64)> {
    let mut late = Vec::with_capacity(tally.left);
    take(&driver, tally, most, |millis| late.push(millis)).await?;
    Ok(p99_and_least(late))
}

fn group_worker(client: &Client, group: &str) -> Result<Worker<String>> {
    Ok(client.queues_matching(&format!("{group}:*"), Kryo5::default())?.worker())
}

/// With any `keys`, it keeps order per key, and checks that.
async fn work(mut worker: Worker<String>, count: usize, keys: usize) -> Result<()> {
    if keys > 0 {
        worker = worker.order_by(move |value| value::key(value, keys));
    }
    let shared = Arc::new((Mutex::new((Tally::new(count), vec![0; keys], true)), Notify::new()));
    let for_handler = Arc::clone(&shared);
    let handler = move |job: Job<String>| {
        let (state, done) = &*for_handler;
        let (tally, last_by_key, is_in_order) =
            &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
        if keys > 0 {
            let (last, number) =
                (&mut last_by_key[value::key(&job.value, keys)], value::number(&job.value));
            *is_in_order &= std::mem::replace(last, number) <= number;
        }
        let outcome = tally.add(&job.value).map(drop).map_err(Into::into);
        if tally.left == 0 {
            done.notify_one();
        }
        std::future::ready(outcome)
    };
    worker.concurrency(CONCURRENCY).run_until(shared.1.notified(), handler).await?;
    ensure!(shared.0.lock().is_ok_and(|state| state.2), "a value has overtaken one with its key");
    Ok(())
}

/// Like [`listen`], for the values with the numbers `measured`. Each handler takes as long as `handling`.
async fn listen_by_worker(
    worker: Worker<String>,
    measured: Range<usize>,
    handling: Duration,
) -> Result<(f64, f64)> {
    let (count, (arrived, mut arrivals)) = (measured.len(), mpsc::unbounded_channel());
    let tally = Arc::new(Mutex::new(Tally::new(measured.end)));
    let handler = async move |job: Job<String>| {
        let millis = tally.lock().unwrap_or_else(PoisonError::into_inner).add(&job.value)?;
        if measured.contains(&value::number(&job.value)) {
            arrived.send(millis)?;
        }
        tokio::time::sleep(handling).await;
        anyhow::Ok(())
    };
    let mut late = Vec::new();
    let all_arrived =
        async { while late.len() < count && arrivals.recv_many(&mut late, count).await > 0 {} };
    worker.concurrency(CONCURRENCY).serve(all_arrived, handler).await?;
    Ok(p99_and_least(late))
}

fn p99_and_least(mut late: Vec<f64>) -> (f64, f64) {
    late.sort_by(f64::total_cmp);
    (late[(late.len() - 1) * 99 / 100], late[0])
}
