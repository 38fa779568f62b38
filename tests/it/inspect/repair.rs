//! Diagnosis and repair.

use futures::TryStreamExt;
use redisson_queue::OrderList;
use redisson_queue::inspect::Problem::{self, *};
use redisson_queue::inspect::{Finding, Severity, State};
use test_support::*;

async fn found(site: &Site, queues: &[&str], severity: Severity) -> Vec<Finding> {
    let findings = site.client.inspector().diagnose(queues).await.unwrap();
    findings.into_iter().filter(|finding| finding.severity == severity).collect()
}

fn problems(findings: &[Finding]) -> Vec<Problem> {
    findings.iter().map(|finding| finding.problem).collect()
}

async fn contents(site: &Site) -> Vec<(Vec<u8>, u64)> {
    let mut items = site.listed(State::Pending).await;
    items.retain(|item| item.ticket.is_some());
    let mut pairs: Vec<_> =
        items.into_iter().map(|item| (item.payload, epoch_ms(item.time.unwrap()))).collect();
    pairs.sort();
    pairs
}

#[tokio::test(flavor = "multi_thread")]
async fn a_busy_queue_is_healthy_and_the_servers_settings_only_warn() {
    let site = Site::with("maxmemory-policy allkeys-lru", |builder| builder).await;
    let load = Load::start(site.builder()).await;
    assert_eq!(found(&site, &["q"], Severity::Fault).await, []);
    assert!(
        problems(&found(&site, &["q"], Severity::Warning).await)
            .ends_with(&[Eviction, Persistence])
    );
    load.finish().await;
}

#[tokio::test]
async fn each_kind_of_stall_is_named() {
    let site = Site::passive().await;
    let queue = |name| site.open(name, StringCodec);
    queue("overdue").delayed().offer(&s("a"), NOW).await.unwrap();
    queue("untaken").put(&s("a")).await.unwrap();
    queue("orphaned").put(&s("a")).await.unwrap();
    queue("orphaned").receiver().receive().await.unwrap().retry(NOW, "no").await.unwrap();
    site.exec("SET clash text");
    let mut random = fastrand::Rng::with_seed(8);
    let scattered = (0..50_000).map(|number| (s(number), HOUR + ms(random.u64(..1 << 30))));
    queue("scattered").delayed().offer_many(scattered).await.unwrap();
    offer_numbered(&queue("ordered").delayed(), 50_000, HOUR).await;

    let faults = found(&site, &["overdue", "untaken", "orphaned", "clash"], Severity::Fault).await;
    assert_eq!(problems(&faults), [NotTransferred, NotTaken, NotClaimed, WrongType]);
    let warnings = found(&site, &["scattered", "ordered", "misspelt"], Severity::Warning).await;
    assert_eq!(problems(&warnings), [ScatteredBacklog, Empty, Persistence]);
}

#[tokio::test]
async fn entries_that_a_jammed_java_transfer_has_delivered_are_pointed_out() {
    let site = Site::passive().await;
    site.queue.delayed().offer_at(&s("doubled"), at(1000)).await.unwrap();
    site.run("ZADD", (PENDING, 2000, "junk"));
    site.run("RPUSH", (ORDER, "junk"));
    let mut java = Peer::start(&site.url()).await;
    java.call("open").await;
    assert_eq!(java.call("take").await, "doubled");
    java.call("mute").await;

    let faults = found(&site, &["q"], Severity::Fault).await;
    assert!(
        problems(&faults).starts_with(&[Junk, PendingButNotListed, NotTransferred]),
        "{faults:?}"
    );
    assert!(faults[1].summary.contains("Java may have delivered"));
}

#[tokio::test]
async fn a_repair_makes_a_mixed_queue_readable_by_both_generations() {
    let site = Site::passive().await;
    let url = site.url();
    let (mut old, mut new) =
        tokio::join!(Peer::with(OLD_LAYOUT, &url, "string"), Peer::start(&url));
    for number in 0..700 {
        old.call(&format!("offer old{number} {}", 3_600_000 + number)).await;
        if number == 0 {
            assert_eq!(
                found(&site, &["q"], Severity::Fault).await,
                [],
                "old entries alone jam nothing"
            );
        }
        new.call(&format!("offer new{number} {}", 7_200_000 - number)).await;
    }
    site.run("ZADD", (PENDING, now_ms() + 9_000_000, "junk"));
    site.run("RPUSH", (ORDER, "ghost"));
    let unlisted: Vec<u8> = site.query("LPOP", ORDER);
    site.run("ZINCRBY", (PENDING, -0.5, unlisted));
    let before = contents(&site).await;
    let faults = found(&site, &["q"], Severity::Fault).await;
    assert_eq!(
        problems(&faults),
        [Junk, OldLayout, BadScore, ListedButNotPending, PendingButNotListed]
    );

    let repairs = site.client.inspector().repair("q").await.unwrap();
    assert_eq!(
        [repairs.junk_set_aside, repairs.rescored, repairs.listed, repairs.unlisted],
        [1; 4]
    );
    assert_eq!(found(&site, &["q"], Severity::Fault).await, []);
    assert!(contents(&site).await == before);
    let in_offer_order: Vec<_> =
        (0..700).flat_map(|n| [format!("old{n}"), format!("new{n}")]).collect();
    assert!(
        old.list("delayed all").await == in_offer_order
            && new.list("delayed all").await == in_offer_order
    );
    assert_eq!(site.client.inspector().repair("q").await.unwrap(), Default::default());

    site.queue.delayed().set_order_list(OrderList::Drop).await.unwrap();
    new.call("offer dropped 3600000").await;
    assert_eq!(site.client.inspector().repair("q").await.unwrap().rewritten, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn repairs_under_live_java_traffic_lose_and_double_nothing() {
    let site = Site::passive().await;
    let mut java = Peer::start(&site.url()).await;
    java.call("produce  4000 400").await;
    let mut rewritten = 0;
    until(async || {
        rewritten += site.client.inspector().repair("q").await.unwrap().rewritten;
        site.queue.len().await.unwrap() >= 4000
    })
    .await;
    assert!(rewritten > 0);
    assert_each_once(&site.queue.to_vec().await.unwrap(), &numbered(4000));
    assert_eq!(site.lasting_keys(), ["q"]);
}

fn ours(role: &str) -> String {
    format!("redisson_delay_queue_rs1:{role}:{{q}}")
}

#[tokio::test]
async fn values_whose_due_set_is_lost_are_named_and_brought_back() {
    let site = Site::passive().await;
    let (inspector, receiver) = (site.client.inspector(), site.queue.receiver());
    site.queue.put(&s("dead")).await.unwrap();
    receiver.receive().await.unwrap().bury("why").await.unwrap();
    site.queue.put_many(numbered(1500)).await.unwrap();
    while !site.queue.is_empty().await.unwrap() {
        let deliveries = receiver.receive_many(1500, NOW).await.unwrap();
        let retries = deliveries.into_iter().map(|delivery| delivery.retry(HOUR, "later"));
        futures::future::try_join_all(retries).await.unwrap();
    }
    site.run("DEL", ours("due"));

    let faults = found(&site, &["q"], Severity::Fault).await;
    assert_eq!(problems(&faults), [Stranded]);
    assert!(faults[0].summary.contains("1500"), "{faults:?}");
    assert_eq!(inspector.repair("q").await.unwrap().recovered, 1500);

    let (receiver, mut values) = (site.queue.receiver(), Vec::new());
    while values.len() < 1500 {
        let deliveries = soon(receiver.receive_many(1500, HOUR)).await.unwrap();
        assert!(deliveries.iter().all(|delivery| delivery.attempt() == 2));
        values.extend(deliveries.iter().map(|delivery| delivery.value().clone()));
        futures::future::try_join_all(deliveries.into_iter().map(|it| it.ack())).await.unwrap();
    }
    assert_each_once(&values, &numbered(1500));
    assert_eq!(inspector.stats("q").await.unwrap().dead, 1);
}

#[tokio::test]
async fn rows_without_a_record_are_named_and_end_no_listing() {
    let site = Site::passive().await;
    let (inspector, receiver) = (site.client.inspector(), site.queue.receiver());
    site.queue.put_many(["dead", "waiting"].map(s)).await.unwrap();
    receiver.receive().await.unwrap().bury("why").await.unwrap();
    receiver.receive().await.unwrap().retry(2 * HOUR, "later").await.unwrap();
    for (role, time) in [("dead", now_ms() - 60_000), ("due", now_ms() + 3_600_000)] {
        let rows: Vec<_> = (0..1200).map(|number| (time, format!("{role}{number}"))).collect();
        site.run("ZADD", (ours(role), rows));
    }

    for (state, value) in [(State::Dead, "dead"), (State::InFlight, "waiting")] {
        let listing = inspector.list("q", state).unwrap().map_ok(|item| item.payload);
        assert_eq!(listing.try_collect::<Vec<_>>().await.unwrap(), [value.as_bytes()]);
    }
    assert_eq!(problems(&found(&site, &["q"], Severity::Fault).await), [MissingRecord]);
    assert_eq!(inspector.repair("q").await.unwrap().rows_dropped, 2400);
    assert_eq!(found(&site, &["q"], Severity::Fault).await, []);
    let stats = inspector.stats("q").await.unwrap();
    assert_eq!((stats.dead, stats.in_flight), (1, 1));
}

#[tokio::test]
async fn any_key_of_the_wrong_type_is_named() {
    let site = Site::passive().await;
    let roles = ["jobs", "keys", "mode", "junk", "seen", "inbox", "due", "dead"].map(ours);
    for key in roles.iter().map(String::as_str).chain(["q", ORDER, PENDING]) {
        site.exec("FLUSHALL");
        site.run("XADD", (key, "*", "field", "value"));
        let faults = found(&site, &["q"], Severity::Fault).await;
        assert_eq!(problems(&faults), [WrongType], "{key}");
        assert!(faults[0].summary.contains(key));
    }
}

#[tokio::test]
async fn a_value_that_a_dead_worker_left_in_the_inbox_is_named() {
    let site = Site::passive().await;
    site.run("RPUSH", (ours("inbox"), "moved, and never claimed"));
    assert_eq!(problems(&found(&site, &["q"], Severity::Fault).await), [NotClaimed]);
}

#[tokio::test]
async fn an_entry_that_is_listed_twice_is_named_and_mended() {
    let site = Site::passive().await;
    offer_numbered(&site.queue.delayed(), 1500, HOUR).await;
    let listed = site.members("LRANGE", ORDER);
    site.run("LPUSH", (ORDER, &listed[1400], &listed[3], &listed[3]));
    assert_eq!(problems(&found(&site, &["q"], Severity::Fault).await), [ListedButNotPending]);
    assert_eq!(site.client.inspector().repair("q").await.unwrap().unlisted, 3);
    assert!(site.members("LRANGE", ORDER) == listed);
}

#[tokio::test]
async fn a_master_that_does_not_answer_is_a_fault() {
    let mut server = RedisServer::start().unwrap();
    let builder = Client::builder().url(server.url()).retry_timeout(ms(50));
    let client = builder.connect().await.unwrap();
    server.kill();
    let findings = client.inspector().diagnose(&[""; 0]).await.unwrap();
    assert_eq!(problems(&findings), [Unreachable]);
    assert_eq!(findings[0].severity, Severity::Fault);
}
