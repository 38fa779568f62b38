//! Servers and users that refuse some commands.

use std::time::Instant;

use futures::TryStreamExt;
use redisson_queue::inspect::{Problem, Severity, State};
use redisson_queue::{IfPending, OrderList, Result};
use test_support::*;

const DUE: &str = "redisson_delay_queue_rs1:due:{q}";

/// `%R~` and `redis.acl_check_cmd` came with Redis 7.
fn is_redis_7(site: &Site) -> bool {
    !site.info("redis_version").starts_with(['5', '6'])
}

async fn log_in(site: &Site, rules: &str) -> (Client, Queue) {
    site.exec(&format!("ACL SETUSER limited reset on >secret {rules}"));
    open(site.builder().transfer(false).username("limited").password("secret")).await
}

#[tokio::test]
async fn workers_work_on_a_full_server_without_time() {
    let site = Site::with("rename-command TIME \"\"", |builder| builder.transfer(false)).await;
    site.queue.put(&s("a")).await.unwrap();
    site.exec("CONFIG SET maxmemory 1");
    let receiver = site.queue.receiver().lease(HOUR);

    let before = now_ms();
    let delivery = soon(receiver.receive()).await.unwrap();
    let lease_end = site.score(DUE, 0);
    assert!((before - 1..=now_ms()).contains(&(lease_end - 3_600_000)));

    let failed = Instant::now();
    delivery.retry(ms(200), "again").await.unwrap();
    let delivery = soon(receiver.receive()).await.unwrap();
    assert!(failed.elapsed() >= ms(200) && delivery.attempt() == 2);
    delivery.bury("enough").await.unwrap();
    assert_eq!(site.client.inspector().purge_all_dead("q").await.unwrap(), 1);
    assert_eq!(site.lasting_keys(), [""; 0]);
}

#[tokio::test]
async fn without_time_a_lease_that_is_extended_late_is_not_short() {
    let site = Site::with("rename-command TIME \"\"", |builder| builder.transfer(false)).await;
    let (relay, _client, queue) =
        site.relayed(|it| it.transfer(false).response_timeout(ms(1000))).await;
    queue.put(&s("a")).await.unwrap();
    let receiver = queue.receiver();
    let delivery = soon(receiver.receive()).await.unwrap();

    // The request reaches Redis only when it is sent again, after the response timeout.
    relay.silence_open_flows();
    let asked = now_ms();
    delivery.extend(HOUR).await.unwrap();
    let lease_end = site.score(DUE, 0);
    assert!((asked + 999..=now_ms()).contains(&(lease_end - 3_600_000)));
}

#[tokio::test]
async fn a_read_only_user_counts_lists_checks_and_diagnoses() {
    let site = Site::passive().await;
    let (far, receiver) = (at(now_ms() + 1_800_000), site.queue.receiver());
    let offers = numbered(2500).into_iter().map(|value| (value, far));
    site.queue.delayed().offer_many_at(offers).await.unwrap();
    site.queue.put_many(["dead", "waiting"].map(s)).await.unwrap();
    receiver.receive().await.unwrap().bury("why").await.unwrap();
    receiver.receive().await.unwrap().retry(HOUR, "later").await.unwrap();
    site.run("RPUSH", (ORDER, "ghost"));
    site.run("RPUSH", ("q", "ready"));
    let stats = site.stats().await;

    let keys = if is_redis_7(&site) { "%R~*" } else { "~*" };
    for (scripting, sees_the_ghost) in [("-@scripting", false), ("+@scripting", true)] {
        let (client, _) = log_in(&site, &format!("+@read +@connection {keys} {scripting}")).await;
        let inspector = client.inspector();
        assert_eq!(inspector.queues().await.unwrap(), ["q"]);
        assert_eq!(inspector.stats("q").await.unwrap(), stats);
        assert_eq!(inspector.upcoming("q", HOUR, 2).await.unwrap(), [2500, 0]);
        for (state, expected) in [
            (State::Pending, numbered(2500)),
            (State::Ready, vec![s("ready")]),
            (State::InFlight, vec![s("waiting")]),
            (State::Dead, vec![s("dead")]),
        ] {
            let listing = inspector.list("q", state).unwrap();
            let values = listing.map_ok(|item| String::from_utf8(item.payload).unwrap());
            assert!(values.try_collect::<Vec<_>>().await.unwrap() == expected, "{state:?}");
        }
        assert_eq!(inspector.check("q", StringCodec, 100).await.unwrap().sampled, 101);

        let findings = inspector.diagnose(&["q"]).await.unwrap();
        let has = |problem, severity| {
            findings.iter().any(|it| it.problem == problem && it.severity == severity)
        };
        assert!(has(Problem::NotTaken, Severity::Warning), "{findings:?}");
        assert_eq!(has(Problem::ListedButNotPending, Severity::Fault), sees_the_ghost);
        assert_eq!(has(Problem::NotExamined, Severity::Unknown), !sees_the_ghost);
    }
}

#[tokio::test]
async fn a_listing_without_scripts_skips_nothing_when_earlier_entries_leave() {
    let site = Site::passive().await;
    let offers = numbered(3000).into_iter().map(|value| (value, at(1 << 50)));
    site.queue.delayed().offer_many_at(offers).await.unwrap();
    let (client, _) = log_in(&site, "+@read +@connection -@scripting ~*").await;
    let mut listing = client.inspector().list("q", State::Pending).unwrap();
    let mut values = Vec::new();
    while let Some(item) = listing.try_next().await.unwrap() {
        values.push(String::from_utf8(item.payload).unwrap());
        if values.len() % 700 == 0 {
            site.run("ZREMRANGEBYRANK", (PENDING, 0, 600));
        }
    }
    assert!(values == numbered(3000));
}

/// Kvrocks refuses a range of scores that ends at `-inf` or starts at `+inf`.
#[tokio::test]
async fn no_range_of_scores_is_one_that_kvrocks_refuses() {
    let site = Site::passive().await;
    site.queue.delayed().offer(&s("a"), HOUR).await.unwrap();
    let endless: Vec<_> = (0..1100).map(|number| ("-inf", number)).collect();
    site.run("ZADD", (PENDING, endless));
    let mut monitor = connect(&site.url());
    redis::cmd("MONITOR").exec(&mut monitor).unwrap();

    let inspector = site.client.inspector();
    for (state, count) in [(State::Pending, 1101), (State::InFlight, 0), (State::Dead, 0)] {
        assert_eq!(site.listed(state).await.len(), count);
    }
    inspector.diagnose(&["q"]).await.unwrap();
    site.exec("ECHO finished");

    let mut ranges = 0;
    loop {
        let line: String = redis::from_redis_value(monitor.recv_response().unwrap()).unwrap();
        match line.split('"').skip(1).step_by(2).collect::<Vec<_>>()[..] {
            ["ECHO", ..] => break,
            ["ZCOUNT" | "ZRANGEBYSCORE", _, min, max, ..] => {
                assert!(min != "+inf" && !max.ends_with("-inf"), "{line}");
                ranges += 1;
            }
            _ => {}
        }
    }
    assert!(ranges > 0);
}

/// A queue with something in every state, and an order list that is far from deadline order.
async fn fill(site: &Site) {
    site.exec("FLUSHALL");
    let (delayed, receiver) = (site.queue.delayed(), site.queue.receiver());
    let offers = (0..200).map(|number| (s(number), if number % 2 == 0 { HOUR } else { NOW }));
    delayed.offer_many(offers).await.unwrap();
    delayed.offer_keyed("key", &s("keyed"), HOUR, IfPending::Keep).await.unwrap();
    site.queue.put_many(["dead", "waiting", "ready"].map(s)).await.unwrap();
    receiver.receive().await.unwrap().bury("why").await.unwrap();
    receiver.receive().await.unwrap().retry(HOUR, "later").await.unwrap();
    site.run("ZADD old", (now_ms(), "adopted"));
}

/// Each of these changes the queue in one script.
const CALLS: [&str; 11] = [
    "offer", "keyed", "put", "cancel", "deliver", "transfer", "claim", "release", "retry", "adopt",
    "drop",
];

async fn call(name: &str, client: &Client, queue: &Queue) -> Result<()> {
    let (delayed, inspector, value) = (queue.delayed(), client.inspector(), s("new"));
    match name {
        "offer" => delayed.offer(&value, HOUR).await.map(drop),
        "keyed" => delayed.offer_keyed("key", &value, HOUR, IfPending::Replace).await.map(drop),
        "put" => queue.put(&value).await,
        "cancel" => delayed.cancel_key("key").await.map(drop),
        "deliver" => delayed.deliver_key_now("key").await.map(drop),
        "transfer" => delayed.transfer_due().await.map(drop),
        "claim" => queue.receiver().receive().await.map(drop),
        "release" => inspector.release("q").await.map(drop),
        "retry" => inspector.retry_all_dead("q").await.map(drop),
        "adopt" => inspector.adopt("old", "q")?.step().await.map(drop),
        _ => delayed.set_order_list(OrderList::Drop).await,
    }
}

/// Every lasting key and its content.
fn snapshot(site: &Site) -> Vec<Vec<u8>> {
    let script = "local dumps, keys = {}, redis.call('KEYS', '*') table.sort(keys) \
        for _, key in ipairs(keys) do if redis.call('PTTL', key) == -1 then \
        dumps[#dumps + 1] = key .. redis.call('DUMP', key) end end return dumps";
    site.query("EVAL", (script, 0))
}

#[tokio::test]
async fn a_call_that_an_acl_refuses_changes_nothing() {
    let site = Site::passive().await;
    let commands = "zadd zrem zremrangebyrank zcount zrange zscore zcard set unlink hset hget hdel \
        rpush lpush ltrim lset lrem lrange lindex";
    let calls = if is_redis_7(&site) { &CALLS[..] } else { &CALLS[..1] };
    let mut half_done = Vec::new();
    for command in commands.split(' ') {
        let (client, queue) = log_in(&site, &format!("+@all ~* &* -{command}")).await;
        for name in calls {
            fill(&site).await;
            let before = snapshot(&site);
            if let Err(error) = soon(call(name, &client, &queue)).await {
                assert_eq!(error.kind(), ErrorKind::Denied, "{name} without {command}: {error}");
                half_done.extend((snapshot(&site) != before).then_some((name, command)));
            }
        }
        client.close().await;
    }
    assert_eq!(half_done, []);
}

#[tokio::test]
async fn a_repair_that_an_acl_refuses_leaves_no_marker_and_no_lock() {
    let site = Site::passive().await;
    if !is_redis_7(&site) {
        return;
    }
    site.queue.delayed().offer(&s("a"), HOUR).await.unwrap();
    site.run("RPUSH", (ORDER, "ghost"));
    let before = snapshot(&site);
    for command in ["expire", "lrem"] {
        let (client, _) = log_in(&site, &format!("+@all ~* &* -{command}")).await;
        let error = soon(client.inspector().repair("q")).await.unwrap_err();
        assert!(error.kind() == ErrorKind::Denied && snapshot(&site) == before, "{command}");
    }
}
