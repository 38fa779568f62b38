//! Numbered values through a producer and a worker, with an account of each.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use redisson_queue::worker::Job;
use redisson_queue::{Client, ClientBuilder};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use super::*;

/// Every offer must succeed.
pub struct Load {
    pub clients: [Client; 2],
    /// For each value, the attempt numbers that it was handled under.
    handled: Arc<Mutex<BTreeMap<usize, Vec<u32>>>>,
    offered: watch::Receiver<usize>,
    stop: watch::Sender<bool>,
    producer: JoinHandle<()>,
    worker: JoinHandle<redisson_queue::Result<()>>,
}

impl Load {
    pub async fn start(builder: ClientBuilder) -> Self {
        let builder = builder.retry_timeout(PATIENCE);
        let ((one, queue), (two, consumer)) = (open(builder.clone()).await, open(builder).await);
        let ((count, offered), (stop, stopped)) = (watch::channel(0), watch::channel(false));
        let producer = tokio::spawn(async move {
            let mut random = fastrand::Rng::with_seed(7);
            while !*stopped.borrow() {
                let first = *count.borrow();
                let values = (first..first + 5).map(|number| (s(number), ms(random.u64(..30))));
                queue.delayed().offer_many(values).await.unwrap();
                count.send_replace(first + 5);
                tokio::time::sleep(ms(2)).await;
            }
        });
        let handled = Arc::<Mutex<BTreeMap<_, Vec<_>>>>::default();
        let seen = Arc::clone(&handled);
        let worker = tokio::spawn(consumer.worker().lease(ms(1500)).max_attempts(1000).run(
            move |job: Job<String>| {
                seen.lock()
                    .unwrap()
                    .entry(job.value.parse().unwrap())
                    .or_default()
                    .push(job.attempt);
                async { Ok(()) }
            },
        ));
        let load = Self { clients: [one, two], handled, offered, stop, producer, worker };
        load.until_flowing().await;
        load
    }

    /// Waits until a value that is offered from now on has been handled.
    pub async fn until_flowing(&self) {
        let fresh = *self.offered.borrow() + 5;
        until(async || {
            assert!(!self.producer.is_finished() && !self.worker.is_finished());
            self.handled.lock().unwrap().range(fresh..).next().is_some()
        })
        .await;
    }

    /// Checks that no value was lost, and returns how many were offered and how many had two first
    /// attempts. Those were stored twice, unless a failover undid a claim.
    pub async fn finish(self) -> (usize, usize) {
        self.stop.send_replace(true);
        soon(self.producer).await.unwrap();
        let inspector = self.clients[0].inspector();
        until(async || {
            inspector.stats("q").await.is_ok_and(|it| it.pending + it.ready + it.in_flight == 0)
        })
        .await;
        futures::future::join_all(self.clients.iter().map(Client::close)).await;
        self.worker.await.unwrap().unwrap();

        let (handled, offered) = (self.handled.lock().unwrap(), *self.offered.borrow());
        let lost: Vec<_> = (0..offered).filter(|number| !handled.contains_key(number)).collect();
        assert!(lost.is_empty(), "lost {lost:?}");
        (
            offered,
            handled
                .values()
                .filter(|attempts| attempts.iter().filter(|n| **n == 1).count() > 1)
                .count(),
        )
    }
}
