//! One conformance suite, on every kind of deployment.

use std::sync::{Arc, Mutex};

use redisson_queue::inspect::Severity;
use redisson_queue::worker::Job;
use redisson_queue::{BlockingQueue, IfPending, OrderList, Tls, TlsVerification};
use test_support::deployments::{joined, pair};
use test_support::tls::TlsServer;
use test_support::*;

/// These fall on all three masters of the test Cluster.
const NAMES: [&str; 3] = ["q", "b", "c"];

async fn queues_conform(builder: &ClientBuilder) {
    let client = builder.clone().connect().await.unwrap();
    let queues = NAMES.map(|name| client.blocking_queue(name, StringCodec).unwrap());
    for queue in &queues {
        let delayed = queue.delayed();
        let mut random = fastrand::Rng::with_seed(6);
        let values = numbered(10_000);
        delayed.offer_many(values.iter().map(|value| (value, ms(random.u64(..50))))).await.unwrap();
        let ticket = delayed.offer(&s("cancelled"), HOUR).await.unwrap();
        delayed.offer(&s("removed"), HOUR).await.unwrap();
        delayed.offer_keyed("key", &s("keyed"), HOUR, IfPending::Keep).await.unwrap();
        assert!(
            delayed.cancel(&ticket).await.unwrap() && delayed.remove(&s("removed")).await.unwrap()
        );
        assert_each_once(&take_exactly(queue, values.len()).await, &values);

        delayed.set_order_list(OrderList::Drop).await.unwrap();
        delayed.set_order_list(OrderList::Keep).await.unwrap();
        assert_eq!(delayed.to_vec().await.unwrap(), ["keyed"]);

        delayed.set_order_list(OrderList::Sort).await.unwrap();
        scatter(queue, 3000, now_ms() + 3_600_000).await;
        delayed.transfer_due().await.unwrap();
        scatter(queue, 3000, 1000).await;
        assert_each_once(&take_exactly(queue, 3000).await, &numbered(3000));
        assert_eq!(delayed.remove_all(numbered(3000)).await.unwrap(), 3000);
        delayed.set_order_list(OrderList::Keep).await.unwrap();

        assert_eq!(queue.poll_timeout(ms(10)).await.unwrap(), None);
        queue.put_many(["x", "y", "z"].map(s)).await.unwrap();
        assert!(queue.remove(&s("x")).await.unwrap() && queue.contains(&s("y")).await.unwrap());
        assert_eq!(queue.poll_last().await.unwrap().unwrap(), "z");
        queue.clear().await.unwrap();
    }
    queues[2].delayed().reschedule_key("key", ms(20)).await.unwrap().unwrap();
    assert_eq!(soon(BlockingQueue::take_any(&queues.each_ref())).await.unwrap(), (2, s("keyed")));
    assert!(client.health().await.connected);
    client.close().await;
}

async fn workers_conform(builder: &ClientBuilder) {
    let (client, queue) = open(builder.clone()).await;
    let handled = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&handled);
    let handler = move |job: Job<String>| {
        let fails = job.attempt == 1 && job.value.ends_with('7');
        seen.lock().unwrap().extend((!fails).then_some(job.value));
        async move { if fails { Err("once".into()) } else { Ok(()) } }
    };
    let feed = async {
        offer_numbered(&queue.delayed(), 200, ms(50)).await;
        until(async || handled.lock().unwrap().len() >= 200).await;
    };
    queue.worker().backoff(ms(5), ms(5)).run_until(feed, handler).await.unwrap();
    assert_each_once(&handled.lock().unwrap(), &numbered(200));
    assert_eq!(client.inspector().stats("q").await.unwrap().in_flight, 0);
    client.close().await;
}

async fn conforms(builder: ClientBuilder) {
    queues_conform(&builder).await;
    workers_conform(&builder).await;
}

async fn works_with_java(url: &str, java_url: &str) {
    let mut java = Peer::start(java_url).await;
    let client = Client::builder().url(url).fallback_interval(HOUR);
    let (active, passive) =
        (client.clone().connect().await.unwrap(), client.transfer(false).connect().await.unwrap());
    for name in NAMES {
        let delayed = passive.blocking_queue(name, StringCodec).unwrap().delayed();
        // Java's first transfer would report a far deadline that is left in the queue. If that reply
        // comes after our wake-up, Redisson sets its timer by it, and sleeps through our value.
        delayed.clear().await.unwrap();
        java.call_on(name, "open").await;
        delayed.offer_many([(s("to-java"), ms(200)), (s("unwanted"), HOUR)]).await.unwrap();
        assert_eq!(java.call_on(name, "take").await, "to-java");
        assert_eq!(java.call_on(name, "delayed remove unwanted").await, "true");

        java.call_on(name, "mute").await;
        let queue = active.blocking_queue(name, StringCodec).unwrap();
        let (taken, _) = tokio::join!(soon(queue.take()), java.call_on(name, "offer to-rust 200"));
        assert_eq!(taken.unwrap(), "to-rust");
    }
}

#[tokio::test]
async fn a_single_server_conforms_by_tcp_and_by_unix_socket() {
    let dir = tempfile::tempdir().unwrap();
    let socket = dir.path().join("redis.sock");
    let server = RedisServer::start_with(&format!("unixsocket {}", socket.display())).unwrap();
    conforms(Client::builder().url(server.url())).await;
    conforms(Client::builder().url(format!("redis+unix://{}?db=1", socket.display()))).await;
}

#[tokio::test]
async fn sentinel_conforms_and_works_with_java() {
    let sentinel = Sentinel::start().await;
    let with_a_dead_one_first = sentinel.url().replace("://", "://127.0.0.1:1,");
    conforms(Client::builder().url(with_a_dead_one_first + "/2")).await;
    works_with_java(&sentinel.url(), &sentinel.url()).await;

    assert_fails(Client::connect(sentinel.url() + "x").await, "no master named \"mainx\"");
    let denied =
        Client::builder().url(sentinel.url()).password("wrong").connect().await.unwrap_err();
    assert_eq!(denied.kind(), ErrorKind::Denied);
}

#[tokio::test]
async fn a_cluster_conforms_and_works_with_java() {
    let cluster = Cluster::start().await;
    assert_eq!(NAMES.map(|name| cluster.owner(name)), [2, 0, 1]);
    conforms(Client::builder().url(cluster.url())).await;

    let client = Client::connect(cluster.url()).await.unwrap();
    let inspector = client.inspector();
    assert_eq!(inspector.queues().await.unwrap(), ["b", "c", "q"]);
    assert!(
        inspector
            .diagnose(&NAMES)
            .await
            .unwrap()
            .iter()
            .all(|finding| finding.severity < Severity::Fault)
    );
    assert_eq!(inspector.repair("b").await.unwrap(), Default::default());
    assert!(inspector.adopt("old", "q").unwrap_err().to_string().contains("{old}:queue"));
    cluster.nodes[cluster.owner("old")].run("ZADD old", (now_ms(), "a"));
    assert_eq!(inspector.adopt("old", "{old}:queue").unwrap().run().await.unwrap(), 1);

    for name in ["a{b", "{}x", "{}{t}", "a}b", "}a"] {
        assert_fails(client.blocking_queue(name, StringCodec), "without braces");
    }
    for name in ["{t}q", "a{t}b", "{{t}}", "a}b{c}", "订单"] {
        let queue = client.blocking_queue(name, StringCodec).unwrap();
        queue.delayed().offer(&s(name), NOW).await.unwrap();
        assert_eq!(soon(queue.take()).await.unwrap(), name);
    }
    client.close().await;
    works_with_java(&cluster.url(), &cluster.java_url()).await;
}

#[tokio::test]
async fn the_master_is_found_among_several_addresses() {
    let mut servers = pair().await;
    servers.reverse();
    conforms(Client::builder().url(format!("redis://{}", joined(&servers)))).await;
}

#[tokio::test]
async fn tls_conforms_with_a_private_ca_and_client_certificates() {
    let server = TlsServer::start();
    let [ca, certificate, key] =
        ["ca-cert", "cert", "key"].map(|name| std::fs::read_to_string(server.path(name)).unwrap());
    let as_windows_saves_it = format!("\u{feff}{}", ca.replace('\n', "\r\n"));
    let anonymous = Tls::default().ca_pem(as_windows_saves_it);
    let identity = |tls: Tls| tls.identity_pem(certificate.clone(), key.clone());
    let to = |host, tls| Client::builder().url(format!("rediss://{host}:{}", server.port)).tls(tls);
    conforms(to("localhost", identity(anonymous.clone()))).await;

    let (trusting, untrusting) = (identity(anonymous.clone()), identity(Tls::default()));
    for (host, tls, connects) in [
        ("localhost", anonymous, false),
        ("localhost", untrusting.clone(), false),
        ("127.0.0.1", trusting.clone(), false),
        ("127.0.0.1", trusting.verification(TlsVerification::CaOnly), true),
        ("127.0.0.1", untrusting.clone().verification(TlsVerification::CaOnly), false),
        ("127.0.0.1", untrusting.verification(TlsVerification::None), true),
    ] {
        assert_eq!(to(host, tls.clone()).connect().await.is_ok(), connects, "{host} {tls:?}");
    }
}

/// A server whose user has the manual's rules, and those that it adds in the lines with these `starts`.
fn with_the_manuals_acl(starts: &[&str]) -> (RedisServer, ClientBuilder) {
    let manual = checkout::manual("deployment.md");
    let rules = checkout::manuals_acl().replace("~orders", "~?");
    let server = RedisServer::start().unwrap();
    server.run("ACL SETUSER", rules.split_whitespace().collect::<Vec<_>>());
    for start in starts {
        let added = manual.split(start).nth(1).unwrap().split('`').nth(1).unwrap();
        // Redis 6 has no sharded channels.
        let is_known =
            |rule: &&str| *rule != "+spublish" || !server.info("redis_version").starts_with('6');
        server.run("ACL SETUSER queues", added.split(' ').filter(is_known).collect::<Vec<_>>());
    }
    let builder = Client::builder().url(server.url()).username("queues").password("secret");
    (server, builder.fallback_interval(HOUR))
}

#[tokio::test]
async fn the_acl_in_the_manual_is_enough() {
    let (server, builder) = with_the_manuals_acl(&[]);
    conforms(builder).await;
    assert_eq!(server.get::<Vec<redis::Value>>("ACL LOG"), []);
}

#[tokio::test]
async fn a_user_who_may_not_look_for_bounds_or_replicas_is_served_all_the_same() {
    let (server, builder) = with_the_manuals_acl(&[]);
    server.exec("ACL SETUSER queues -role resetkeys ~? ~redisson_delay_queue*");
    conforms(builder).await;
}

#[tokio::test]
async fn the_acl_in_the_manual_is_enough_for_bounds_locks_and_controls() {
    let (server, builder) = with_the_manuals_acl(&["- For a bounded queue", "- For locks"]);
    let client = builder.connect().await.unwrap();
    let queue = client.bounded_queue("q", redisson_queue::codec::LongCodec).unwrap();
    queue.try_set_capacity(1).await.unwrap();
    let produce = async { (queue.put(&1).await.unwrap(), queue.put(&2).await.unwrap()) };
    assert_eq!(soon(async { tokio::join!(produce, queue.take()) }).await.1.unwrap(), 1);

    let inspector = client.inspector();
    inspector.set_rate_limit("q", Some("1000/s".parse().unwrap())).await.unwrap();
    let delivery = soon(queue.receiver().receive()).await.unwrap();
    let id = delivery.id();
    delivery.retry(HOUR, "later").await.unwrap();
    assert!(inspector.hurry_retry("q", &id).await.unwrap());
    assert_eq!(inspector.stats("q").await.unwrap().retrying, 1);

    let lock = client.lock("l").unwrap();
    let guard = lock.lock().await.unwrap();
    assert!(lock.try_lock_for(ms(20)).await.unwrap().is_none());
    guard.unlock().await.unwrap();
    assert_eq!(server.get::<Vec<redis::Value>>("ACL LOG"), []);
}

fn without(commands: &str) -> RedisServer {
    let lines: String =
        commands.split(' ').map(|name| format!("rename-command {name} \"\"\n")).collect();
    RedisServer::start_with(&lines).unwrap()
}

#[tokio::test]
async fn queues_need_no_command_newer_than_redis_5() {
    let server = without(
        "HELLO RESET COPY GETEX GETDEL LPOS LMOVE BLMOVE ZMSCORE ZRANGESTORE ZRANDMEMBER SMISMEMBER",
    );
    let builder = Client::builder().url(server.url());
    queues_conform(&builder).await;

    let error = soon(open(builder).await.1.worker().run(async |_| Ok(()))).await.unwrap_err();
    assert!(error.to_string().contains("BLMOVE of Redis 6.2"), "{error}");
}

#[tokio::test]
async fn a_proxy_that_refuses_administration_and_pub_sub_conforms() {
    let server =
        without("HELLO CLIENT CONFIG KEYS WAIT SUBSCRIBE PUBLISH PUBSUB CLUSTER INFO SCRIPT");
    let builder = Client::builder().url(server.url());
    conforms(builder.clone()).await;

    let (client, queue) = open(builder.clone()).await;
    let producer = open(builder.transfer(false)).await.1.delayed();
    let values = numbered(10_000);
    let offers =
        futures::future::try_join_all(values.iter().map(|value| producer.offer(value, ms(100))));
    assert_each_once(&tokio::join!(take_exactly(&queue, values.len()), offers).0, &values);
    assert!(!client.health().await.subscribed);
    let findings = client.inspector().diagnose(&["b"]).await.unwrap();
    assert_eq!(findings.iter().filter(|finding| finding.severity == Severity::Unknown).count(), 2);
}

#[tokio::test]
async fn a_refused_blpop_is_an_error_that_names_it() {
    let server = without("BLPOP");
    let error = soon(open(Client::builder().url(server.url()).at_most_once(true)).await.1.take())
        .await
        .unwrap_err();
    assert!(error.to_string().contains("refused BLPOP"), "{error}");
}
