//! Imports and moves that are killed, while their Redis restarts and evicts, at seeded random points.

use std::pin::pin;
use std::task::Poll;

use futures::future::poll_fn;
use redisson_queue::Result;
use test_support::*;

use super::export_import::{contents, evict, export, feed, fill};

const SEEDS: u64 = 3;
const MOST_FAULTS: usize = 20;
/// How many values are pending or ready.
const VALUES: usize = 5006;

/// What befalls a command while it waits for a reply.
struct Faults<'a> {
    random: fastrand::Rng,
    source: &'a Site,
    target: &'a mut Site,
    /// How many values the target had at the last wait.
    stored: usize,
    left: usize,
}

impl Faults<'_> {
    /// Whether `command` has ended without an error.
    async fn run(&mut self, command: impl Future<Output = Result<()>>) -> bool {
        let mut command = pin!(command);
        poll_fn(|context| match command.as_mut().poll(context) {
            Poll::Pending if self.strike() => false.into(),
            progress => progress.map(|outcome| outcome.is_ok()),
        })
        .await
    }

    /// Whether the command is killed.
    fn strike(&mut self) -> bool {
        let count = "return redis.call('LLEN', 'q') + redis.call('ZCARD', KEYS[1])";
        let stored = self.target.query("EVAL", (count, 1, PENDING));
        // Most waits come before the first batch, where a fault shows little.
        let odds = if stored > std::mem::replace(&mut self.stored, stored) { 2 } else { 25 };
        if self.left == 0 || self.random.u8(..odds) > 0 {
            return false;
        }
        self.left -= 1;
        match self.random.u8(..7) {
            0 | 1 => self.target.exec("SAVE"),
            // After the last batch, a restart would undo finished work, which no command can see.
            2 | 3 if stored < VALUES => self.target.server.restart().unwrap(),
            2..=4 => [self.source, &*self.target].into_iter().for_each(evict),
            _ => return true,
        }
        false
    }
}

/// Runs the same command until it succeeds, and expects the source's values in the target.
async fn assert_whole_and_once(command: impl AsyncFn(&Site, &Client, &str) -> Result<()>) {
    for seed in 0..SEEDS {
        let (source, mut target) = (Site::passive().await, Site::passive().await);
        fill(&source).await;
        scatter(&source.queue, 2000, 1 << 49).await;
        source.queue.put_many((0..3000).map(|number| s(number % 1000))).await.unwrap();
        let (whole, file) = (contents(&source.client, "q").await, export(&source).await);
        assert_eq!(whole[0].len() + whole[1].len(), VALUES);

        let client = target.client.clone();
        let (random, target) = (fastrand::Rng::with_seed(seed), &mut target);
        let mut faults = Faults { random, source: &source, target, stored: 0, left: MOST_FAULTS };
        let mut failures = 0;
        while !faults.run(command(&source, &client, &file)).await {
            failures += 1;
            assert!(failures <= MOST_FAULTS, "seed {seed}: running it again is no cure");
        }
        assert!(contents(&client, "q").await == whole, "seed {seed}, after {failures} failures");
    }
}

#[tokio::test]
async fn an_import_that_succeeds_in_the_end_is_whole_and_once() {
    assert_whole_and_once(async |_, target, file| {
        feed(target.inspector().import("q")?, file).await.map(drop)
    })
    .await;
}

#[tokio::test]
async fn a_move_that_succeeds_in_the_end_is_whole_and_once() {
    assert_whole_and_once(async |source, target, _| {
        let mut mover = source.client.inspector().move_to("q", &target.inspector(), "q").await?;
        while !mover.step().await?.is_drained {}
        Ok(())
    })
    .await;
}
