//! Order per key. A value is its key and a number, as in `a 1`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use futures::TryStreamExt;
use redisson_queue::inspect::{Action, Selection, Selector, State};
use redisson_queue::worker::{Delivery, Failure, Job, Receiver};
use test_support::*;

use crate::backup::export_import::{export, import};

#[expect(clippy::ptr_arg, reason = "a key function gets a reference to the value")]
pub fn key_of(value: &String) -> String {
    s(value.split(' ').next().unwrap())
}

fn ordered(queue: &Queue) -> Receiver<String> {
    queue.receiver().order_by(key_of)
}

/// All that may start now.
async fn startable(receiver: &Receiver<String>) -> Vec<Delivery<String>> {
    receiver.receive_many(100, NOW).await.unwrap()
}

fn values(deliveries: &[Delivery<String>]) -> Vec<&str> {
    deliveries.iter().map(|it| it.value().as_str()).collect()
}

/// Handles all that is left, and gives the values in their order. Each has to come alone.
pub async fn one_by_one(queue: &Queue) -> Vec<String> {
    let (receiver, mut all) = (ordered(queue), Vec::new());
    loop {
        let mut deliveries = startable(&receiver).await;
        assert!(deliveries.len() <= 1, "{deliveries:?} run at once");
        let Some(delivery) = deliveries.pop() else { return all };
        all.push(delivery.value().clone());
        delivery.ack().await.unwrap();
    }
}

/// `a 1` waits an hour for its retry, and `a 2` to `a 5` wait for their key.
pub async fn behind_a_retry() -> Site {
    let site = Site::with_ready((1..=5).map(|number| format!("a {number}"))).await;
    startable(&ordered(&site.queue)).await.remove(0).retry(HOUR, "later").await.unwrap();
    site
}

#[tokio::test]
async fn a_retry_keeps_its_key_and_an_ack_or_a_dead_letter_frees_it() {
    let site = Site::with_ready(["a 1", "a 2", "b 1", "a 3", "b 2", "c 1"].map(s)).await;
    let (one, other) = (ordered(&site.queue), ordered(&site.producer().await));
    let first = startable(&one).await;
    assert_eq!(values(&first), ["a 1", "b 1", "c 1"]);
    assert!(startable(&other).await.is_empty());
    let stats = site.stats().await;
    assert_eq!(
        (stats.running, stats.waiting_for_key, stats.retrying, stats.in_flight),
        (3, 3, 0, 6)
    );

    let [a, b, c] = first.try_into().unwrap();
    a.retry(HOUR, "later").await.unwrap();
    b.bury("never").await.unwrap();
    c.release().await.unwrap();
    let second = startable(&other).await;
    assert_eq!(values(&second), ["b 2", "c 1"]);
    for delivery in second {
        assert_eq!(delivery.attempt(), 1);
        delivery.ack().await.unwrap();
    }
    site.client.inspector().make_due("q", HOUR).await.unwrap();
    assert_eq!(one_by_one(&site.queue).await, ["a 1", "a 2", "a 3"]);
    site.client.inspector().purge_all_dead("q").await.unwrap();
    assert_eq!(site.lasting_keys(), [""; 0]);
}

#[tokio::test]
async fn an_idle_receiver_elsewhere_hears_that_a_key_is_free() {
    let site = Site::start().await;
    site.queue.put_many(["a 1", "a 2"].map(s)).await.unwrap();
    let first = startable(&ordered(&site.producer().await)).await.remove(0);
    site.settle().await;
    let waiting = ordered(&site.queue);
    let ack_when_blocked = async {
        until(async || site.count("blocked_clients") == 1).await;
        first.ack().await.unwrap();
    };
    let (second, ()) = tokio::join!(soon(waiting.receive()), ack_when_blocked);
    assert_eq!(second.unwrap().value(), "a 2");
}

#[tokio::test]
async fn a_lease_that_runs_out_on_the_last_attempt_frees_the_key() {
    let site = Site::with_ready(["a 1", "a 2"].map(s)).await;
    let receiver = ordered(&site.queue).lease(ms(50)).max_attempts(1);
    drop(soon(receiver.receive()).await.unwrap());
    assert_eq!(soon(receiver.lease(HOUR).receive()).await.unwrap().value(), "a 2");
    assert_eq!(site.dead_letters().await, ["a 1"]);
}

#[tokio::test]
async fn waiting_values_are_listed_found_and_cancelled() {
    let site = behind_a_retry().await;
    let (inspector, listed) = (site.client.inspector(), site.listed(State::InFlight).await);
    let shown: Vec<_> =
        listed.iter().map(|it| (it.payload[2], it.waits_for_key, it.time.is_some())).collect();
    assert_eq!(shown[..3], [(b'1', false, true), (b'2', true, false), (b'3', true, false)]);
    assert_eq!((shown.len(), site.problems().await), (5, vec![]));

    let id = |at: usize| [Selector::Job(listed[at].id.clone().unwrap())];
    assert_eq!(inspector.deliver("q", &id(1)).await.unwrap(), 0, "it must not overtake");
    assert_eq!(inspector.cancel("q", &id(1)).await.unwrap(), 1);

    let mut search = inspector.find("q", "a 3").unwrap();
    let mut selection = Selection::default();
    while let Some(hits) = search.next_step().await.unwrap() {
        hits.iter().for_each(|hit| assert!(selection.add(hit.state, &hit.item)));
    }
    inspector.act("q", &mut selection, Action::Cancel).await.unwrap();
    assert_eq!(selection.changed(State::InFlight), 1);

    let by_value = site.queue.delayed().by_key(String::clone);
    assert_eq!(by_value.find("a 4").await.unwrap().ready, ["a 4"]);
    assert_eq!(by_value.cancel("a 4").await.unwrap().ready, 1);
    assert!(startable(&ordered(&site.queue)).await.is_empty());
    assert_eq!(by_value.cancel("a 1").await.unwrap().retrying, 1);
    assert_eq!(one_by_one(&site.queue).await, ["a 5"]);
    assert_eq!(site.lasting_keys(), [""; 0]);
}

#[tokio::test]
async fn waiting_values_keep_their_order_when_exported_moved_or_released() {
    let all = ["a 1", "a 2", "a 3", "a 4", "a 5"];
    let (source, copy, target) = tokio::join!(behind_a_retry(), Site::passive(), Site::passive());
    assert_eq!(import(&copy, &export(&source).await).await.unwrap(), 5);
    let mut mover =
        source.client.inspector().move_to("q", &target.client.inspector(), "q").await.unwrap();
    while !mover.step().await.unwrap().is_drained {}
    assert_eq!(source.lasting_keys(), [""; 0]);
    for site in [&copy, &target] {
        let stats = site.stats().await;
        assert_eq!((stats.retrying, stats.waiting_for_key), (1, 4));
        site.queue.put(&s("a 6")).await.unwrap();
        assert!(startable(&ordered(&site.queue)).await.is_empty());
        site.client.inspector().make_due("q", HOUR).await.unwrap();
        assert_eq!(one_by_one(&site.queue).await, [&all[..], &["a 6"]].concat());
    }

    let site = behind_a_retry().await;
    assert_eq!(site.client.inspector().release("q").await.unwrap(), 5);
    assert_eq!(site.queue.to_vec().await.unwrap(), all);
    assert_eq!(site.lasting_keys(), ["q"]);
}

#[tokio::test]
async fn a_move_or_an_import_brings_a_long_line_before_the_later_values() {
    let value = |number| format!("a {number}");
    let source = Site::with_ready((0..2000).map(value)).await;
    let receiver = ordered(&source.queue);
    let first = soon(receiver.receive()).await.unwrap();
    until(async || startable(&receiver).await.is_empty() && source.stats().await.ready == 0).await;
    source.queue.put_many((2000..3000).map(value)).await.unwrap();

    let target = Site::passive().await;
    let mut mover =
        source.client.inspector().move_to("q", &target.client.inspector(), "q").await.unwrap();
    assert_rejected(
        mover.step().await.map(drop),
        ErrorKind::Server,
        "stop the workers of the source",
    );
    first.release().await.unwrap();
    let file = export(&source).await;
    assert!(file.rfind("\"retry\"") < file.find("\"ready\""));
    assert_eq!(source.listed(State::InFlight).await.len(), 2000);

    let mut handled = Vec::new();
    loop {
        let is_drained = mover.step().await.unwrap().is_drained;
        let receiver = ordered(&target.queue);
        for _ in 0..3 {
            let delivery = soon(receiver.receive()).await.unwrap();
            handled.push(delivery.value().clone());
            delivery.ack().await.unwrap();
        }
        if is_drained {
            break;
        }
    }
    assert_eq!(source.lasting_keys(), [""; 0]);
    target.client.inspector().release("q").await.unwrap();
    handled.extend(target.queue.to_vec().await.unwrap());
    assert!(handled == (0..3000).map(value).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_value_that_gets_its_turn_during_a_listing_is_not_missed() {
    let others = (0..1500).map(|number| format!("{number} 1"));
    let site = Site::with_ready([s("a 1"), s("a 2")].into_iter().chain(others)).await;
    let (receiver, mut held) = (ordered(&site.queue).lease(HOUR), Vec::new());
    while held.len() < 1501 {
        held.extend(receiver.receive_many(1000, PATIENCE).await.unwrap());
    }
    let mut listing = site.client.inspector().list("q", State::InFlight).unwrap();
    listing.try_next().await.unwrap();
    held.swap_remove(0).ack().await.unwrap();
    let rest: Vec<_> = listing.try_collect().await.unwrap();
    assert_eq!(rest.iter().filter(|item| item.payload == b"a 2").count(), 1);
}

#[tokio::test]
async fn cancelling_a_whole_line_starts_none_of_it() {
    let site = behind_a_retry().await;
    let (handler, handled) = recording(|job: Job<String>| job.value);
    tokio::spawn(open(site.builder()).await.1.worker().order_by(key_of).run(handler));
    until(async || site.count("blocked_clients") == 1 && site.subscribers() == 1).await;
    let (relay, _client, queue) = site.relayed(|it| it.transfer(false)).await;
    relay.set_latency(ms(50));
    assert_eq!(queue.delayed().by_key(key_of).cancel("a").await.unwrap().count(), 5);
    assert_eq!(*handled.lock().unwrap(), [""; 0]);
}

#[tokio::test]
async fn a_line_goes_on_when_its_first_job_or_a_key_has_been_deleted() {
    const OURS: &str = "redisson_delay_queue_rs1";
    let site = behind_a_retry().await;
    site.run("ZREMRANGEBYRANK", (format!("{OURS}:due:{{q}}"), 0, 0));
    assert_eq!(one_by_one(&site.queue).await, ["a 2", "a 3", "a 4", "a 5"]);

    let site = behind_a_retry().await;
    site.run("DEL", format!("{OURS}:workers:lines:{{q}}"));
    site.client.inspector().make_due("q", HOUR).await.unwrap();
    assert_eq!(one_by_one(&site.queue).await.len(), 5);

    let site = behind_a_retry().await;
    site.run("DEL", format!("{OURS}:due:{{q}}"));
    assert_eq!(site.client.inspector().repair("q").await.unwrap().recovered, 5);
    assert_eq!(one_by_one(&site.queue).await, ["a 1", "a 2", "a 3", "a 4", "a 5"]);
}

#[tokio::test]
async fn a_key_function_that_panics_stops_no_other_value_or_queue_and_loses_nothing() {
    let site = Site::start().await;
    site.exec("RPUSH t:some good-1 bad good-2");
    site.exec("RPUSH t:all bad bad bad");
    let (handler, handled) = recording(|job: Job<String>| job.value);
    let worker = site.client.queues_matching("t:*", StringCodec).unwrap().worker();
    let key_of = |value: &String| s(value.split_once('-').expect("no key").0);
    tokio::spawn(worker.order_by(key_of).run(handler));

    until(async || *handled.lock().unwrap() == ["good-1", "good-2"]).await;
    until(async || site.client.inspector().stats("t:some").await.unwrap().dead == 1).await;
    let problems = async || site.client.health().await.problems.join("\n");
    until(async || problems().await.contains("the key function panicked")).await;
    until(async || site.members("LRANGE", "t:all").len() == 3).await;
}

#[tokio::test]
async fn a_long_line_keeps_no_other_key_waiting_on_a_full_redis() {
    let hot = (0..3000).map(|number| format!("a {number}"));
    let site = Site::with_ready(hot.chain([s("b 0")])).await;
    site.exec("CONFIG SET maxmemory 1");
    let receiver = ordered(&site.queue);
    let first = soon(receiver.receive()).await.unwrap();
    assert_eq!(soon(receiver.receive()).await.unwrap().value(), "b 0");
    first.ack().await.unwrap();
    assert_eq!(soon(receiver.receive()).await.unwrap().value(), "a 1");
}

/// What the workers of the seeded test have done with one key.
#[derive(Default)]
struct Progress {
    /// The number of the first value that has not succeeded or been given up.
    next: usize,
    is_running: bool,
}

#[derive(Default)]
struct Account {
    keys: HashMap<String, Progress>,
    faults: Vec<String>,
    retries: usize,
    after_lost_lease: usize,
}

/// Marks the end of a handler, also of one that is killed.
struct Running(Arc<Mutex<Account>>, String);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.lock().unwrap().keys.get_mut(&self.1).unwrap().is_running = false;
    }
}

async fn handle(account: Arc<Mutex<Account>>, job: Job<String>) -> Result<(), Failure> {
    let (key, number) = job.value.split_once(' ').unwrap();
    let number: usize = number.parse().unwrap();
    let _running = {
        let mut all = account.lock().unwrap();
        let progress = all.keys.entry(s(key)).or_default();
        // The last one comes again if its worker was killed before the ack.
        let is_in_turn = number == progress.next || number + 1 == progress.next;
        if std::mem::replace(&mut progress.is_running, true) || !is_in_turn {
            let fault = format!("{} started when {} was next", job.value, progress.next);
            all.faults.push(fault);
        }
        all.retries += usize::from(job.attempt > 1);
        all.after_lost_lease += usize::from(job.last_error.as_deref() == Some("the lease ran out"));
        Running(Arc::clone(&account), s(key))
    };
    let seed = key.parse::<u64>().unwrap() << 32 | (number as u64) << 8 | u64::from(job.attempt);
    let mut random = fastrand::Rng::with_seed(seed);
    tokio::time::sleep(ms(random.u64(..8))).await;
    let outcome = match random.u8(..20) {
        0..4 => return Err(Failure::retry("again")),
        4 => Err(Failure::permanent("never")),
        _ => Ok(()),
    };
    account.lock().unwrap().keys.get_mut(key).unwrap().next = number + 1;
    outcome
}

#[tokio::test(flavor = "multi_thread")]
async fn order_holds_under_retries_kills_and_several_workers() {
    const KEYS: usize = 25;
    const EACH: usize = 60;
    let site = Site::passive().await;
    let (account, mut random) = (Arc::<Mutex<Account>>::default(), fastrand::Rng::with_seed(17));
    let start = async || {
        let (relay, _, queue) = site.relayed(|it| it.fallback_interval(ms(200))).await;
        let worker =
            queue.worker().order_by(key_of).concurrency(4).lease(ms(1500)).max_attempts(1000);
        let account = Arc::clone(&account);
        let working =
            worker.backoff(ms(1), ms(20)).run(move |job| handle(Arc::clone(&account), job));
        (relay, tokio::spawn(working))
    };
    let mut workers = vec![start().await, start().await, start().await];

    let mut keys: Vec<_> = (0..KEYS * EACH).map(|at| at % KEYS).collect();
    random.shuffle(&mut keys);
    let mut counts = [0; KEYS];
    let mut next_value = |&key: &usize| {
        counts[key] += 1;
        format!("{key} {}", counts[key] - 1)
    };
    let done = || account.lock().unwrap().keys.values().map(|it| it.next).sum::<usize>();
    let mut killed = Vec::new();
    for (round, part) in keys.chunks(150).enumerate() {
        site.queue.put_many(part.iter().map(&mut next_value)).await.unwrap();
        let goal = 100 * round + random.usize(20..80);
        until(async || done() >= goal).await;
        // Redis hears nothing more of it, as after SIGKILL.
        let (relay, worker) = workers.swap_remove(random.usize(..3));
        relay.partition(Direction::ToServer);
        worker.abort();
        killed.push(relay);
        workers.push(start().await);
    }
    until(async || done() == KEYS * EACH && site.stats().await.in_flight == 0).await;
    let Account { faults, retries, after_lost_lease, .. } = &*account.lock().unwrap();
    assert_eq!(*faults, [""; 0]);
    assert!(
        *retries > 100 && *after_lost_lease > 0,
        "{retries} retries, {after_lost_lease} after kills"
    );
}
