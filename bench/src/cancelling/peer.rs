//! Our side's cancels. `Bench.java` has Redisson's.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};
use redisson_queue::{ByKey, DelayedQueue};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use crate::value::{self, FIRST_ORDER};
use crate::work::By;

/// A prime, so that its multiples hit each number of a range once.
const STRIDE: usize = 7919;
/// How many payments the shop handles at once.
const PAYMENT_TASKS: usize = 256;

/// The handles that a service would keep.
#[derive(Clone)]
pub struct Orders {
    delayed: DelayedQueue<String>,
    by_id: ByKey<String, Option<usize>>,
}

impl Orders {
    pub fn new(delayed: DelayedQueue<String>) -> Self {
        let by_id = delayed.by_key(|value| value.split(' ').next()?.parse().ok());
        Self { delayed, by_id }
    }

    async fn cancel(&self, number: usize, by: By) -> Result<bool> {
        Ok(match by {
            By::Value => self.delayed.remove(&value::order(number)).await?,
            By::Id => self.by_id.cancel(&Some(number)).await?.count() == 1,
            By::Scan => self.delayed.remove_by_scan(&value::order(number)).await?,
        })
    }

    /// Cancels `count` orders that lie all over `numbers`, and checks whether they were pending.
    pub async fn cancel_many(
        &self,
        numbers: Range<usize>,
        count: usize,
        tasks: usize,
        by: By,
        are_pending: bool,
    ) -> Result<()> {
        let (first, span) = (numbers.start, numbers.len());
        let cancel = move |orders: Self, turn| async move {
            let number = first + turn * STRIDE % span;
            ensure!(
                orders.cancel(number, by).await? == are_pending,
                "a wrong answer for order {number}"
            );
            Ok(())
        };
        self.in_tasks(count, tasks, cancel).await.map(drop)
    }

    /// Cancels nine in ten of the orders that Java offers from now on, each a second after its offer. Returns
    /// the p99 of how late the cancels end, in milliseconds.
    pub async fn pay(&self, count: usize, per_hour: usize, by: By) -> Result<f64> {
        let first_payment = Instant::now() + Duration::from_secs(1);
        let pay = move |orders: Self, turn: usize| async move {
            if turn % 10 == 9 {
                return Ok(None);
            }
            let time =
                first_payment + Duration::from_secs_f64(turn as f64 * 3600.0 / per_hour as f64);
            sleep_until(time).await;
            // An order that is not there has been offered too late.
            let was_pending = orders.cancel(FIRST_ORDER + turn, by).await?;
            Ok(Some(if was_pending { time.elapsed().as_secs_f64() * 1e3 } else { f64::INFINITY }))
        };
        let mut late: Vec<f64> =
            self.in_tasks(count, PAYMENT_TASKS, pay).await?.into_iter().flatten().collect();
        late.sort_by(f64::total_cmp);
        Ok(late[(late.len() * 99).div_ceil(100) - 1])
    }

    /// Calls `act` once for each turn below `count`, from that many tasks.
    async fn in_tasks<R: Send + 'static, F: Future<Output = Result<R>> + Send>(
        &self,
        count: usize,
        tasks: usize,
        act: impl Fn(Self, usize) -> F + Copy + Send + 'static,
    ) -> Result<Vec<R>> {
        let (next, mut running) = (Arc::new(AtomicUsize::new(0)), JoinSet::new());
        for _ in 0..tasks {
            let (orders, next) = (self.clone(), Arc::clone(&next));
            running.spawn(async move {
                let mut results = Vec::new();
                while let Some(turn) =
                    Some(next.fetch_add(1, Ordering::Relaxed)).filter(|it| *it < count)
                {
                    results.push(act(orders.clone(), turn).await?);
                }
                anyhow::Ok(results)
            });
        }
        let results: Result<Vec<_>> = running.join_all().await.into_iter().collect();
        Ok(results?.into_iter().flatten().collect())
    }
}
