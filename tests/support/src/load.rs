//! Numbered values through a producer, a worker and perhaps takers, with an account of each.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use redisson_queue::worker::Job;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::*;

/// The takers' queue. It is in the slot of the worker's, which is `q`.
const TAKEN_FROM: &str = "{q}taken";
const BATCH: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Takers {
    None,
    /// They wait for as long as it takes, so nothing is ever put back.
    Patient,
    /// Their calls also time out, and are dropped.
    Restless,
}

/// For each value's number, the attempts that it arrived under. A take is a first attempt.
#[derive(Clone, Default)]
struct Arrivals(Arc<Mutex<BTreeMap<usize, Vec<u32>>>>);

impl Arrivals {
    fn note(&self, value: &str, attempt: u32) {
        let [number, size, padding] = value.splitn(3, ':').collect::<Vec<_>>()[..] else {
            panic!("a value is garbled");
        };
        assert_eq!(padding.len(), size.parse::<usize>().unwrap(), "value {number} is cut off");
        self.0.lock().unwrap().entry(number.parse().unwrap()).or_default().push(attempt);
    }

    fn include_any_from(&self, number: usize) -> bool {
        self.0.lock().unwrap().range(number..).next().is_some()
    }

    fn missing(&self, offered: usize) -> Vec<usize> {
        let arrivals = self.0.lock().unwrap();
        (0..offered).filter(|number| !arrivals.contains_key(number)).collect()
    }

    fn doubled(&self) -> usize {
        let is_doubled = |attempts: &&Vec<u32>| attempts.iter().filter(|n| **n == 1).count() > 1;
        self.0.lock().unwrap().values().filter(is_doubled).count()
    }
}

pub struct Tally {
    /// To each queue.
    pub offered: usize,
    /// Values with two first attempts. Those were stored twice, unless a failover undid a pop.
    pub doubled: usize,
}

/// Every offer must succeed.
pub struct Load {
    /// The producer's, the worker's and the takers'.
    pub clients: Vec<Client>,
    handled: Arrivals,
    taken: Option<Arrivals>,
    offered: watch::Receiver<usize>,
    /// The size of one value of the next batch, or zero.
    large: Arc<AtomicUsize>,
    stop: watch::Sender<bool>,
    producer: JoinSet<()>,
    consumers: JoinSet<()>,
}

impl Load {
    pub async fn start(builder: ClientBuilder) -> Self {
        Self::with(builder, Takers::None).await
    }

    pub async fn with(builder: ClientBuilder, takers: Takers) -> Self {
        let builder = builder.retry_timeout(PATIENCE);
        let (producing, queue) = open(builder.clone()).await;
        let (working, worked) = open(builder.clone()).await;
        let ((count, offered), (stop, stopped)) = (watch::channel(0), watch::channel(false));
        let mut load = Self {
            clients: vec![producing, working],
            handled: Arrivals::default(),
            taken: None,
            offered,
            large: Arc::default(),
            stop,
            producer: JoinSet::new(),
            consumers: JoinSet::new(),
        };

        let mut queues = vec![queue];
        if takers != Takers::None {
            queues.push(load.clients[0].blocking_queue(TAKEN_FROM, StringCodec).unwrap());
            let client = builder.connect().await.unwrap();
            let taken = load.taken.insert(Arrivals::default());
            for most in [1, 4] {
                let queue = client.blocking_queue(TAKEN_FROM, StringCodec).unwrap();
                load.consumers.spawn(take(queue, most, takers, taken.clone()));
            }
            load.clients.push(client);
        }
        load.producer.spawn(produce(queues, Arc::clone(&load.large), count, stopped));
        let handled = load.handled.clone();
        let handler = move |job: Job<String>| {
            handled.note(&job.value, job.attempt);
            async { Ok(()) }
        };
        let worker = worked.worker().lease(ms(1500)).max_attempts(1000);
        load.consumers.spawn(async { worker.run(handler).await.unwrap() });
        load.until_flowing().await;
        load
    }

    /// Has one value of this size offered to each queue, and waits until that has begun.
    pub async fn offer_large(&self, size: usize) {
        self.large.store(size, Ordering::Relaxed);
        until(async || self.large.load(Ordering::Relaxed) == 0).await;
    }

    /// Waits until a value that is offered from now on has arrived, at the worker and at a taker.
    pub async fn until_flowing(&self) {
        let fresh = *self.offered.borrow() + BATCH;
        until(async || {
            assert!(self.offered.has_changed().is_ok(), "the producer has failed");
            self.taken.iter().chain([&self.handled]).all(|it| it.include_any_from(fresh))
        })
        .await;
    }

    /// Checks that no value was lost.
    pub async fn finish(self) -> Tally {
        self.stop.send_replace(true);
        soon(self.producer.join_all()).await;
        let (inspector, offered) = (self.clients[0].inspector(), *self.offered.borrow());
        for queue in ["q", TAKEN_FROM] {
            until(async || {
                inspector
                    .stats(queue)
                    .await
                    .is_ok_and(|it| it.pending + it.ready + it.in_flight + it.held == 0)
            })
            .await;
        }
        futures::future::join_all(self.clients.iter().map(Client::close)).await;
        self.consumers.join_all().await;

        assert_eq!(self.handled.missing(offered), [0; 0], "the worker lost these");
        if let Some(taken) = &self.taken {
            assert_eq!(taken.missing(offered), [0; 0], "the takers lost these");
        }
        Tally {
            offered,
            doubled: self.taken.iter().chain([&self.handled]).map(Arrivals::doubled).sum(),
        }
    }
}

/// Most values have 100 bytes, and one in fifty up to 100 KB.
async fn produce(
    queues: Vec<Queue>,
    large: Arc<AtomicUsize>,
    offered: watch::Sender<usize>,
    stopped: watch::Receiver<bool>,
) {
    let mut random = fastrand::Rng::with_seed(7);
    while !*stopped.borrow() {
        let first = *offered.borrow();
        let mut make = |number| {
            let size = match large.swap(0, Ordering::Relaxed) {
                0 if random.u8(..50) == 0 => 100 << random.u8(..=10),
                0 => 100,
                size => size,
            };
            (format!("{number}:{size}:{}", "x".repeat(size)), ms(random.u64(..30)))
        };
        let batch: Vec<_> = (first..first + BATCH).map(&mut make).collect();
        for queue in &queues {
            let values = batch.iter().map(|(value, delay)| (value, *delay));
            queue.delayed().offer_many(values).await.unwrap();
        }
        offered.send_replace(first + BATCH);
        tokio::time::sleep(ms(2)).await;
    }
}

async fn take(queue: Queue, most: usize, takers: Takers, taken: Arrivals) {
    let mut random = fastrand::Rng::with_seed(most as u64);
    loop {
        let outcome = match (takers, most) {
            (Takers::Restless, 1) => {
                let dropped = tokio::time::timeout(ms(random.u64(1..100)), queue.take()).await;
                dropped.map_or(Ok(Vec::new()), |value| value.map(|value| vec![value]))
            }
            (Takers::Restless, _) => queue.poll_many(most, ms(random.u64(..20))).await,
            (_, 1) => queue.take().await.map(|value| vec![value]),
            _ => queue.poll_many(most, HOUR).await,
        };
        match outcome {
            Ok(values) => values.iter().for_each(|value| taken.note(value, 1)),
            Err(error) if error.kind() == ErrorKind::Closed => return,
            Err(error) => assert_eq!(error.kind(), ErrorKind::Unavailable, "{error}"),
        }
    }
}
