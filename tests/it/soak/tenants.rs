//! The soak's load for a pattern, order per key and a schedule, all at once. The queues are in the slot of
//! `q`, where the faults strike.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use redisson_queue::Schedule;
use redisson_queue::worker::{Failure, Job};
use test_support::*;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::many_queues::order_per_key::key_of;

const QUEUES: usize = 6;
const KEYS: usize = 3;
const RUN: &str = "run";
const INTERVAL_MILLIS: u64 = 50;

#[derive(Default)]
struct Account {
    /// For each queue and key, how many values have succeeded.
    done: HashMap<(String, String), usize>,
    overtaking: Vec<String>,
    runs: HashSet<String>,
}

pub struct Tenants {
    /// The producer's and the two workers'.
    pub clients: Vec<Client>,
    account: Arc<Mutex<Account>>,
    /// How many values each key of each queue has been given.
    rounds: watch::Receiver<usize>,
    stop: watch::Sender<bool>,
    started: Instant,
    tasks: JoinSet<()>,
}

fn queue(client: &Client, tenant: usize) -> Queue {
    client.blocking_queue(&format!("{{q}}tenant:{tenant}"), StringCodec).unwrap()
}

fn handle(account: &Mutex<Account>, job: Job<String>) -> Result<(), Failure> {
    let mut account = account.lock().unwrap();
    let Some((key, number)) = job.value.split_once(' ') else {
        account.runs.insert(s(job.id));
        return Ok(());
    };
    let number: usize = number.parse().unwrap();
    let done = account.done.entry((job.queue.clone(), s(key))).or_default();
    if number > *done {
        account.overtaking.push(format!("{}: {}", job.queue, job.value));
    } else if number.is_multiple_of(7) && job.attempt == 1 {
        return Err(Failure::retry("once more"));
    } else {
        // After a failover, earlier ones can come again.
        *done = (*done).max(number + 1);
    }
    Ok(())
}

impl Tenants {
    pub async fn start(builder: ClientBuilder) -> Self {
        let builder = builder.retry_timeout(PATIENCE);
        let producer = builder.clone().connect().await.unwrap();
        let ((count, rounds), (stop, stopped)) = (watch::channel(0), watch::channel(false));
        let (clients, started) = (vec![producer.clone()], Instant::now());
        let mut this =
            Self { clients, account: Arc::default(), rounds, stop, started, tasks: JoinSet::new() };

        let often = Schedule::every(ms(INTERVAL_MILLIS)).unwrap();
        queue(&producer, 0).delayed().schedule(RUN, &often, &s(RUN)).await.unwrap();
        this.tasks.spawn(async move {
            let queues: Vec<_> = (0..QUEUES).map(|tenant| queue(&producer, tenant)).collect();
            while !*stopped.borrow() {
                let round = *count.borrow();
                for queue in &queues {
                    queue.put_many((0..KEYS).map(|key| format!("{key} {round}"))).await.unwrap();
                }
                count.send_replace(round + 1);
                tokio::time::sleep(ms(40)).await;
            }
        });
        for _ in 0..2 {
            let (client, account) =
                (builder.clone().connect().await.unwrap(), Arc::clone(&this.account));
            let worker = client.queues_matching("{q}tenant:*", StringCodec).unwrap().worker();
            let worker =
                worker.order_by(key_of).lease(ms(1500)).max_attempts(1000).backoff(ms(5), ms(5));
            let handler = move |job| std::future::ready(handle(&account, job));
            this.tasks.spawn(async { worker.run(handler).await.unwrap() });
            this.clients.push(client);
        }
        this.until_flowing().await;
        this
    }

    async fn until_done(&self, rounds: usize) {
        until(async || {
            let Account { done, overtaking, .. } = &*self.account.lock().unwrap();
            assert_eq!(*overtaking, [""; 0], "these have overtaken a value with their key");
            done.values().filter(|count| **count >= rounds).count() == QUEUES * KEYS
        })
        .await;
    }

    /// Waits for a new run, and until each key has had a value that is put from now on.
    pub async fn until_flowing(&self) {
        let runs = || self.account.lock().unwrap().runs.len();
        let (before, rounds) = (runs(), *self.rounds.borrow());
        self.until_done(rounds + 1).await;
        until(async || runs() > before).await;
    }

    /// Checks that no value was lost or out of order, and that no more runs came than were due.
    pub async fn finish(mut self) -> String {
        self.stop.send_replace(true);
        while self.rounds.changed().await.is_ok() {}
        let rounds = *self.rounds.borrow();
        self.until_done(rounds).await;
        futures::future::join_all(self.clients.iter().map(Client::close)).await;
        self.tasks.join_all().await;
        let runs = self.account.lock().unwrap().runs.len();
        let due = self.started.elapsed().as_millis() as usize / INTERVAL_MILLIS as usize;
        assert!(runs <= due, "{runs} runs of {due}");
        format!(
            "{} values in order per key, {runs} runs where {due} were due",
            rounds * QUEUES * KEYS
        )
    }
}
