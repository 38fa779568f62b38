//! What a released version stored must open in every later one. `stored/rs1.txt` holds the keys that
//! format `rs1` wrote for the calls in `store`, as `todays_keys_open` prints them. Never change it: add a file.

use redisson_queue::inspect::{HistoryLimit, Item, State};
use redisson_queue::{IfPending, OrderList, Schedule, Ticket};
use test_support::*;

use crate::backup::export_import::{contents, export, fill, import};
use crate::inspect::history::{events, kinds};
use crate::many_queues::order_per_key::{behind_a_retry, one_by_one};

const FAR: u64 = 1 << 50;

async fn store(site: &Site) -> Ticket {
    let (delayed, receiver) = (site.queue.delayed(), site.queue.receiver());
    delayed.set_order_list(OrderList::Drop).await.unwrap();
    delayed.offer_keyed_at("键", &s("keyed"), at(FAR), IfPending::Keep).await.unwrap();
    site.queue.put_many(["dead", "retried"].map(s)).await.unwrap();
    receiver.receive().await.unwrap().bury("for good").await.unwrap();
    receiver.receive().await.unwrap().retry(NOW, "for now").await.unwrap();
    delayed.offer_at(&s("plain"), at(FAR)).await.unwrap()
}

async fn assert_whole(site: &Site, ticket: &Ticket) {
    let delayed = site.queue.delayed();
    assert_eq!(delayed.order_list().await.unwrap(), OrderList::Drop);
    assert_eq!(delayed.get_key("键").await.unwrap().unwrap().value, "keyed");
    assert!(delayed.cancel(ticket).await.unwrap());
    let dead = site.listed(State::Dead).await.remove(0);
    assert_eq!(
        (&dead.payload[..], dead.attempts, dead.last_error.as_deref()),
        (&b"dead"[..], 1, Some("for good"))
    );
    let retried = soon(site.queue.receiver().receive()).await.unwrap();
    assert_eq!((retried.value().as_str(), retried.attempt()), ("retried", 2));
}

#[tokio::test]
async fn todays_keys_open() {
    let site = Site::passive().await;
    let ticket = store(&site).await;
    println!("{ticket}");
    print_keys(&site, site.lasting_keys());
    assert_whole(&site, &ticket).await;
}

#[tokio::test]
async fn the_keys_and_tickets_of_format_rs1_open() {
    let site = Site::passive().await;
    let mut lines = include_str!("stored/rs1.txt").lines();
    let ticket = lines.next().unwrap().parse().unwrap();
    load(&site, lines);
    assert_whole(&site, &ticket).await;
}

/// `stored/rs1-sort.txt` holds a Sort queue after `transfer --once`. `first` was offered last.
#[tokio::test]
async fn a_sort_queue_of_format_rs1_opens() {
    let site = Site::passive().await;
    load(&site, include_str!("stored/rs1-sort.txt").lines());
    let delayed = site.queue.delayed();
    assert_eq!(delayed.order_list().await.unwrap(), OrderList::Sort);
    assert_eq!(delayed.to_vec().await.unwrap(), ["first", "second"]);
    assert!(delayed.remove(&s("first")).await.unwrap());
    site.assert_order_list_is_exact();
}

/// `stored/rs1-controls.txt` holds a bounded queue of 5 places with one value, whose workers are paused
/// and limited to 3/10s.
#[tokio::test]
async fn the_controls_and_capacity_of_format_rs1_open() {
    let site = Site::passive().await;
    load(&site, include_str!("stored/rs1-controls.txt").lines());
    let stats = site.stats().await;
    assert_eq!((stats.paused, stats.rate_limit), (true, "3/10s".parse().ok()));
    assert_eq!((stats.running, stats.retrying), (0, 1));
    site.client.inspector().resume("q").await.unwrap();
    assert_eq!(site.queue.take().await.unwrap(), "ready");
    assert_eq!(site.get::<i64>("DECR redisson_bqs:{q}"), 4);
    let findings = site.client.inspector().diagnose(&["q"]).await.unwrap();
    assert!(findings.iter().any(|it| it.summary.contains("1 of the bounded queue's 5 places")));
}

async fn assert_the_move_has_arrived(site: &Site) -> Vec<Vec<Item>> {
    let arrived = contents(&site.client, "other").await;
    assert_eq!(arrived.iter().map(Vec::len).collect::<Vec<_>>(), [2, 4, 1, 1]);
    arrived
}

/// `site` holds a move from `q` to `other` whose batch has arrived, and is still in the outbox.
async fn assert_the_move_ends_whole(site: &Site, is_abandoned: bool) {
    let inspector = site.client.inspector();
    let arrived = assert_the_move_has_arrived(site).await;
    if is_abandoned {
        assert_eq!(inspector.abandon_move("q").await.unwrap(), 9);
        assert_eq!(contents(&site.client, "q").await, arrived);
    } else {
        let mut mover = inspector.move_to("q", &inspector, "other").await.unwrap();
        assert_eq!(mover.step().await.unwrap().moved, 9);
    }
    assert_eq!((site.stats().await.moving, contents(&site.client, "other").await), (0, arrived));
}

#[tokio::test]
async fn todays_unfinished_move_goes_on() {
    let site = Site::passive().await;
    fill(&site).await;
    let (relay, deaf, _) = site.relayed(|it| it.retry_timeout(ms(300))).await;
    relay.drop_replies_to("set aside", usize::MAX);
    let mut mover = site.client.inspector().move_to("q", &deaf.inspector(), "other").await.unwrap();
    mover.step().await.unwrap_err();
    until(async || site.client.inspector().stats("other").await.unwrap().ready == 4).await;
    let mut keys: Vec<String> = site.get("KEYS *");
    keys.retain(|key| !key.contains("receipt") && !key.contains("wake"));
    keys.sort();
    print_keys(&site, keys);
    assert_the_move_ends_whole(&site, false).await;
}

/// `stored/rs1-move.txt` is what the test above printed in release 0.1, and `rs1-move-copies.txt` in 0.2.
#[tokio::test]
async fn an_unfinished_move_of_format_rs1_goes_on_or_is_abandoned() {
    for keys in [include_str!("stored/rs1-move.txt"), include_str!("stored/rs1-move-copies.txt")] {
        for is_abandoned in [false, true] {
            let site = Site::passive().await;
            load(&site, keys.lines());
            assert_the_move_ends_whole(&site, is_abandoned).await;
        }
    }
}

#[tokio::test]
async fn a_batch_of_release_0_1_that_had_not_arrived_goes_on() {
    let site = Site::passive().await;
    load(&site, include_str!("stored/rs1-move.txt").lines().filter(|it| it.contains(":move:")));
    let inspector = site.client.inspector();
    let mut mover = inspector.move_to("q", &inspector, "other").await.unwrap();
    while !mover.step().await.unwrap().is_drained {}
    assert_the_move_has_arrived(&site).await;
    assert!(site.lasting_keys().iter().all(|key| key.contains("other")));
}

/// Release 0.1 stored such a batch in its own queue, as in a target, and then emptied the outbox.
#[tokio::test]
async fn a_batch_that_release_0_1_had_half_abandoned_is_not_returned_twice() {
    let site = Site::passive().await;
    let keys = include_str!("stored/rs1-move.txt").replace("other", "q");
    load(&site, keys.lines());
    let whole = contents(&site.client, "q").await;
    assert_eq!(site.client.inspector().abandon_move("q").await.unwrap(), 9);
    assert_eq!((site.stats().await.moving, contents(&site.client, "q").await), (0, whole));
}

/// The first mark is as release 0.1 wrote it.
#[tokio::test]
async fn an_unfinished_import_of_format_rs1_goes_on() {
    const MARK: &str = "redisson_delay_queue_rs1:import:de91c97061004c26a5c44e1e6eb0108d:{q}";
    let file = include_str!("stored/export-1.jsonl");
    for mark in ["7", "7 add 5d1c0a5e0f7b4d6c9a3e2b1f8c7d6e5a"] {
        let site = Site::passive().await;
        let start: String = file.split_inclusive('\n').take(8).collect();
        import(&site, &start).await.unwrap_err();
        assert!(site.query::<String>("GET", MARK).starts_with("7 add "));
        site.run("SET", (MARK, mark));
        assert_eq!(import(&site, file).await.unwrap(), 5);
        assert_eq!(site.stats().await.ready, 4);
    }
}

/// `stored/export-1-inexact.jsonl` is of a queue with a value that the export could not reach.
#[tokio::test]
async fn an_export_that_says_it_is_inexact_opens() {
    let site = Site::passive().await;
    let error = import(&site, include_str!("stored/export-1-inexact.jsonl")).await.unwrap_err();
    assert!(s(&error).contains("may lack or repeat values"), "{error}");
    assert_eq!(site.queue.to_vec().await.unwrap(), ["a", "b"]);
}

/// `site` holds the values 0 to 4. One take has popped the first while it waited, and another the next three.
async fn assert_held_values_return(site: &Site) {
    assert_eq!(site.stats().await.held, 4);
    assert_eq!(site.client.inspector().force_release("q").await.unwrap(), 4);
    assert_each_once(&site.queue.to_vec().await.unwrap(), &numbered(5));
}

#[tokio::test]
async fn todays_held_values_return() {
    let site = Site::passive().await;
    let (_client, queue) = open(site.builder()).await;
    let _transfer = queue.delayed();
    let put = async {
        until(async || site.count("blocked_clients") == 1).await;
        site.run("RPUSH q", numbered(5));
    };
    let _first = tokio::join!(queue.poll_held(1, PATIENCE), put).0.unwrap();
    let _next = queue.poll_held(3, NOW).await.unwrap();
    until(async || site.get("EXISTS redisson_delay_queue_rs1:name:ready:{q}")).await;
    print_keys(&site, site.get("KEYS *"));
    assert_held_values_return(&site).await;
}

/// `stored/rs1-held.txt` is what the test above printed.
#[tokio::test]
async fn the_held_values_and_the_name_of_format_rs1_open() {
    let site = Site::passive().await;
    load(&site, include_str!("stored/rs1-held.txt").lines());
    assert_eq!(site.client.inspector().queues().await.unwrap(), ["q"]);
    assert_held_values_return(&site).await;
}

/// `site` holds `a 1`, which waits for a retry, four values behind it, and the schedule `sync`.
async fn assert_lines_and_schedules_go_on(site: &Site) {
    let inspector = site.client.inspector();
    let scheduled = inspector.schedules("q").await.unwrap().remove(0);
    assert_eq!(s(scheduled.schedule.unwrap()), "30 2 1 1 * in Europe/Berlin");
    assert_eq!((&*scheduled.name, &scheduled.payload[..]), ("sync", &b"a run"[..]));
    assert_eq!(site.stats().await.waiting_for_key, 4);
    inspector.make_due("q", 400 * 24 * HOUR).await.unwrap();
    assert_eq!(one_by_one(&site.queue).await, ["a 1", "a 2", "a 3", "a 4", "a 5", "a run"]);
}

#[tokio::test]
async fn todays_lines_and_schedules_open() {
    let site = behind_a_retry().await;
    let yearly = Schedule::cron("30 2 1 1 *", "Europe/Berlin").unwrap();
    site.queue.delayed().schedule("sync", &yearly, &s("a run")).await.unwrap();
    let seen = s("redisson_delay_queue_rs1:queue:seen:{q}");
    until(async || site.query("EXISTS", &seen)).await;
    print_keys(&site, [site.lasting_keys(), vec![seen]].concat());
    print!("{}", export(&site).await);
    assert_lines_and_schedules_go_on(&site).await;
}

/// `stored/rs1-lines.txt` and `stored/export-1-lines.jsonl` are what the test above printed.
#[tokio::test]
async fn the_lines_schedules_and_seen_mark_of_format_rs1_open() {
    let (site, imported, emptied) = tokio::join!(Site::passive(), Site::passive(), Site::passive());
    let keys = include_str!("stored/rs1-lines.txt").lines();
    load(&site, keys.clone());
    assert_lines_and_schedules_go_on(&site).await;
    import(&imported, include_str!("stored/export-1-lines.jsonl")).await.unwrap();
    assert_lines_and_schedules_go_on(&imported).await;
    load(&emptied, keys.filter(|line| line.contains(":seen:")));
    assert_eq!(emptied.client.inspector().queues().await.unwrap(), ["q"]);
}

/// `site` holds a job that has failed once, a dead letter, a running job and a ready value, all due at 1,000 ms.
async fn assert_history_hosts_and_deadlines_open(site: &Site) {
    let events = events(site, "retried").await;
    assert_eq!(kinds(&events), ["ready", "started", "failed"]);
    assert_eq!((events[0].deadline, events[2].error.as_deref()), (Some(at(1000)), Some("for now")));
    let dead = site.listed(State::Dead).await.remove(0);
    assert_eq!((&dead.host, dead.last_error.as_deref()), (&events[0].host, Some("for good")));
    let stats = site.stats().await;
    assert_eq!((stats.history, stats.jobs_failed), (Some(HistoryLimit::Count(100)), 2));
    assert!(stats.oldest_ready_is_exact && stats.oldest_ready > Some(HOUR));
    let claimed = site.queue.receiver().receive_many(9, NOW).await.unwrap();
    let claimed: Vec<_> = claimed.iter().map(|it| (it.value().as_str(), it.deadline())).collect();
    assert_eq!(claimed, ["retried", "ready"].map(|value| (value, Some(at(1000)))));
}

#[tokio::test]
async fn todays_history_hosts_and_deadlines_open() {
    let site = Site::passive().await;
    let (inspector, receiver) =
        (site.client.inspector(), site.queue.receiver().lease(1_000_000 * HOUR));
    inspector.set_history("q", Some(HistoryLimit::Count(100))).await.unwrap();
    for value in ["dead", "running", "retried", "ready"] {
        site.queue.delayed().offer_at(&s(value), at(1000)).await.unwrap();
    }
    inspector.make_due("q", NOW).await.unwrap();
    receiver.receive().await.unwrap().bury("for good").await.unwrap();
    drop(receiver.receive().await.unwrap());
    receiver.receive().await.unwrap().retry(NOW, "for now").await.unwrap();
    print_keys(&site, [site.lasting_keys(), site.get("KEYS *:live:*")].concat());
    assert_history_hosts_and_deadlines_open(&site).await;
}

/// `stored/rs1-history.txt` is what the test above printed.
#[tokio::test]
async fn the_history_hosts_and_deadlines_of_format_rs1_open() {
    let site = Site::passive().await;
    load(&site, include_str!("stored/rs1-history.txt").lines());
    assert_history_hosts_and_deadlines_open(&site).await;
}

fn print_keys(site: &Site, keys: Vec<String>) {
    let print = |command: &str, key: &str, words: Vec<Vec<u8>>| {
        println!("{command} {key} {}", words.iter().map(hex::encode).collect::<Vec<_>>().join(" "));
    };
    for key in keys {
        let (command, words): (_, Vec<Vec<u8>>) = match site.query::<String>("TYPE", &key).as_str()
        {
            "stream" => {
                for entry in site.query::<Vec<redis::Value>>("XRANGE", (&key, "-", "+")) {
                    let (id, fields) = redis::from_redis_value(entry).unwrap();
                    print("XADD", &key, [vec![id], fields].concat());
                }
                continue;
            }
            "string" => ("SET", vec![site.query("GET", &key)]),
            "hash" => ("HSET", site.query("HGETALL", &key)),
            "list" => ("RPUSH", site.query("LRANGE", (&key, 0, -1))),
            _ => (
                "ZADD",
                site.query::<Vec<_>>("ZRANGE", (&key, 0, -1, "WITHSCORES"))
                    .into_iter()
                    .rev()
                    .collect(),
            ),
        };
        print(command, &key, words);
    }
}

pub fn load<'a>(site: &Site, lines: impl Iterator<Item = &'a str>) {
    for line in lines {
        let words: Vec<_> = line.split(' ').collect();
        site.run(
            &words[..2].join(" "),
            words[2..].iter().map(|word| hex::decode(word).unwrap()).collect::<Vec<_>>(),
        );
    }
}
