//! One worker or receiver over a list or a pattern of queues.

use std::sync::{Arc, Mutex};

use redisson_queue::codec::LongCodec;
use redisson_queue::worker::{Job, Worker};
use redisson_queue::{Error, QueueGroup, Schedule};
use test_support::*;
use tokio_util::task::AbortOnDropHandle;

/// A running worker, and the queue and value of each job that it has started.
struct Serving {
    started: Arc<Mutex<Vec<(String, String)>>>,
    worker: AbortOnDropHandle<Result<(), Error>>,
}

impl Serving {
    fn start(worker: Worker<String>) -> Self {
        let started = Arc::<Mutex<Vec<_>>>::default();
        let noted = Arc::clone(&started);
        let handler = move |job: Job<String>| {
            noted.lock().unwrap().push((job.queue, job.value));
            async { Ok(()) }
        };
        Self { started, worker: AbortOnDropHandle::new(tokio::spawn(worker.run(handler))) }
    }

    async fn jobs(&self, count: usize) -> Vec<(String, String)> {
        until(async || self.started.lock().unwrap().len() >= count || self.worker.is_finished())
            .await;
        assert!(!self.worker.is_finished(), "the worker has ended");
        self.started.lock().unwrap().clone()
    }

    async fn queues(&self, count: usize) -> Vec<String> {
        self.jobs(count).await.into_iter().map(|(queue, _)| queue).collect()
    }
}

fn matching(client: &Client, pattern: &str) -> QueueGroup<String> {
    client.queues_matching(pattern, StringCodec).unwrap()
}

fn listed(site: &Site, names: &[&str]) -> QueueGroup<String> {
    QueueGroup::new(names.iter().map(|name| site.open(name, StringCodec))).unwrap()
}

fn count_of(queues: &[String], name: &str) -> usize {
    queues.iter().filter(|it| *it == name).count()
}

#[tokio::test]
async fn a_pattern_finds_what_java_offers_or_puts_later_and_leaves_other_keys_alone() {
    let site = Site::start().await;
    let mut java = Peer::start(&site.url()).await;
    site.exec("SET t:string x");
    site.exec("HSET t:hash x y");
    site.exec("RPUSH other x");
    let serving = Serving::start(matching(&site.client, "t:*").worker());

    java.call_on("t:put", "ready addAll a").await;
    within(ms(3000), serving.jobs(1)).await;
    java.call_on("t:{delayed}", "offer b 50").await;
    within(ms(1000), serving.jobs(2)).await;
    java.call_on("t:put", "ready addAll c").await;
    let expected = [("t:put", "a"), ("t:{delayed}", "b"), ("t:put", "c")];
    assert_eq!(serving.jobs(3).await, expected.map(|(queue, value)| (s(queue), s(value))));
    until(async || site.lasting_keys() == ["other", "t:hash", "t:string"]).await;
    assert!(site.client.health().await.is_healthy());

    // Both are empty, and Java writes nothing that would show them.
    let other = site.builder().connect().await.unwrap().inspector();
    assert_eq!(other.queues_matching("t:*").await.unwrap(), ["t:put", "t:{delayed}"]);
    assert_eq!(other.queues().await.unwrap(), ["t:put", "t:{delayed}"]);
}

#[tokio::test]
async fn a_pattern_keeps_to_the_prefix_and_takes_its_characters_as_text() {
    let site = Site::with("", |it| it.prefix("a[1]*\\:")).await;
    for key in ["a[1]*\\:t?1", "a[1]*\\:tx1", "a1x:t?1", "t?1", "a[1]*\\:{t}"] {
        site.run("RPUSH", (key, "x"));
    }
    site.open("u", StringCodec).delayed().offer(&s("x"), HOUR).await.unwrap();
    let found = async |pattern| site.client.inspector().queues_matching(pattern).await.unwrap();
    assert_eq!(found("t[?]*").await, ["t?1"]);
    assert_eq!(found("t?[0-9]").await, ["t?1", "tx1"]);
    assert_eq!(found("{t*}").await, ["{t}"]);
    assert_eq!(found("*").await, ["t?1", "tx1", "u", "{t}"]);
}

#[tokio::test]
async fn a_bad_pattern_list_or_priority_is_refused() {
    let site = Site::passive().await;
    let refused = |outcome: Result<QueueGroup<String>, Error>, cause| {
        assert_rejected(outcome, ErrorKind::InvalidInput, cause);
    };
    for (pattern, cause) in
        [("", "empty"), ("t:[a", "no complete set"), ("t:**", "one *"), ("[^a]", "[!")]
    {
        refused(site.client.queues_matching(pattern, StringCodec), cause);
    }
    refused(QueueGroup::new([]), "1 to 10000");
    refused(QueueGroup::new([site.queue.clone(), site.queue.clone()]), "twice");
    refused(
        QueueGroup::new([site.open("a", StringCodec), site.producer().await]),
        "another client",
    );
    refused(listed(&site, &["a", "b"]).weights([("a", 0)]), "above zero");
    refused(listed(&site, &["a", "b"]).strict_order(["c*"]), "no queue of the group");
    refused(matching(&site.client, "t:*").strict_order(["acme"]), "no queue of the group");
}

#[tokio::test]
async fn hundreds_of_queues_share_two_sockets_and_each_is_served() {
    let site = Site::start().await;
    let mut counter = connect(&site.url());
    let fill = "for i = 1, 600 do redis.call('RPUSH', 't:' .. i, i) end";
    redis::cmd("EVAL").arg(fill).arg(0).exec(&mut counter).unwrap();
    let serving = Serving::start(matching(&site.client, "t:*").worker());
    serving.jobs(600).await;
    redis::cmd("RPUSH").arg("t:99").arg("put").exec(&mut counter).unwrap();
    serving.jobs(601).await;
    site.open("t:7", StringCodec).delayed().offer(&s("delayed"), ms(20)).await.unwrap();
    assert_eq!(serving.jobs(602).await[600..], [(s("t:99"), s("put")), (s("t:7"), s("delayed"))]);
    assert_eq!(count_on(&mut counter, "connected_clients"), 1 + 2);
}

#[tokio::test]
async fn a_quiet_queue_is_served_beside_a_backlog() {
    let site = Site::start().await;
    let (busy, quiet) = (site.open("t:busy", StringCodec), site.open("t:quiet", StringCodec));
    for group in [listed(&site, &["t:busy", "t:quiet"]), matching(&site.client, "t:*")] {
        busy.put_many(numbered(100_000)).await.unwrap();
        let serving = Serving::start(group.worker().concurrency(2));
        serving.jobs(100).await;
        quiet.put(&s("now")).await.unwrap();
        until(async || count_of(&serving.queues(0).await, "t:quiet") == 1).await;
        assert!(busy.len().await.unwrap() > 50_000);
    }
}

#[tokio::test]
async fn busy_queues_share_by_weight() {
    for concurrency in [1, 16] {
        let site = Site::start().await;
        for name in ["t:a", "t:b", "t:c"] {
            site.open(name, StringCodec).put_many(numbered(1000)).await.unwrap();
        }
        let group = matching(&site.client, "t:*").weights([("t:[ab]", 2), ("t:a", 5)]).unwrap();
        let first =
            &Serving::start(group.worker().concurrency(concurrency)).queues(800).await[..800];
        for (name, share) in [("t:a", 500), ("t:b", 200), ("t:c", 100)] {
            let count = count_of(first, name);
            assert!(count.abs_diff(share) <= 10 + 3 * concurrency, "{name} got {count} turns");
        }
    }
}

#[tokio::test]
async fn in_strict_order_a_queue_waits_while_an_earlier_one_has_values() {
    let site = Site::start().await;
    let [high, middle, low] =
        ["t:high", "t:middle", "t:low"].map(|name| site.open(name, StringCodec));
    for group in [listed(&site, &["t:low", "t:middle", "t:high"]), matching(&site.client, "t:*")] {
        for queue in [&low, &middle, &high] {
            queue.put_many(numbered(20)).await.unwrap();
        }
        until(async || group.names().len() == 3).await;
        let receiver = group.strict_order(["t:high", "t:m*"]).unwrap().receiver();
        let mut order = Vec::new();
        for turn in 0..62 {
            if turn == 30 || turn == 50 {
                high.put(&s("urgent")).await.unwrap();
            }
            let delivery = soon(receiver.receive()).await.unwrap();
            order.push(s(delivery.queue()));
            delivery.ack().await.unwrap();
        }
        let runs: Vec<_> =
            order.chunk_by(String::eq).map(|run| (&run[0][2..], run.len())).collect();
        let expected = [
            ("high", 20),
            ("middle", 10),
            ("high", 1),
            ("middle", 10),
            ("low", 9),
            ("high", 1),
            ("low", 11),
        ];
        assert_eq!(runs, expected);
    }
}

#[tokio::test]
async fn a_broken_paused_or_undecodable_queue_stops_no_other_and_loses_nothing() {
    let site = Site::with("", |it| it.fallback_interval(ms(100))).await;
    site.open("t:wrong", StringCodec).delayed().offer(&s("1"), HOUR).await.unwrap();
    site.exec("SET t:wrong x");
    site.exec("RPUSH t:text a b c");
    site.exec("RPUSH t:paused 2");
    site.client.inspector().pause("t:paused").await.unwrap();
    let (handler, handled) = recording(|job: Job<i64>| job.value);
    let tenants = site.client.queues_matching("t:*", LongCodec).unwrap();
    let worker = tokio::spawn(tenants.worker().stop_if_undecodable(true).run(handler));
    let has_problem = async |part| site.client.health().await.problems.join("\n").contains(part);
    until(async || {
        has_problem("cannot claim from \"t:wrong\"").await && has_problem("t:text").await
    })
    .await;

    site.exec("RPUSH t:good 3");
    until(async || *handled.lock().unwrap() == [3]).await;
    site.exec("DEL t:wrong");
    site.client.inspector().make_due("t:wrong", HOUR).await.unwrap();
    until(async || *handled.lock().unwrap() == [3, 1]).await;
    site.client.inspector().resume("t:paused").await.unwrap();
    until(async || *handled.lock().unwrap() == [3, 1, 2]).await;
    assert_eq!(site.members("LRANGE", "t:text"), [b"a", b"b", b"c"]);
    assert!(!worker.is_finished());
}

#[tokio::test]
async fn the_lease_of_a_dead_worker_is_taken_over_in_an_idle_queue() {
    let site = Site::start().await;
    let queue = site.open("t:a", StringCodec);
    queue.put(&s("first")).await.unwrap();
    let receiver = matching(&site.client, "t:*").receiver().lease(ms(300));
    soon(receiver.receive()).await.unwrap().ack().await.unwrap();
    assert!(receiver.receive_many(1, NOW).await.unwrap().is_empty());

    queue.put(&s("second")).await.unwrap();
    drop(soon(queue.receiver().lease(ms(300)).receive()).await.unwrap());
    assert_eq!(soon(receiver.receive()).await.unwrap().attempt(), 2);
}

#[tokio::test]
async fn a_receiver_does_not_say_none_before_it_has_looked() {
    let site = Site::start().await;
    site.exec("RPUSH t:a x");
    let receiver = matching(&site.client, "t:*").receiver();
    assert_eq!(receiver.receive_many(5, NOW).await.unwrap().len(), 1);
    site.exec("RPUSH t:a y");
    assert_eq!(receiver.receive_many(5, NOW).await.unwrap().len(), 1);

    site.exec("ACL SETUSER blind on >secret ~* +@all -scan");
    let (blind, _) = open(site.builder().username("blind").password("secret")).await;
    let tenants = matching(&blind, "t:*");
    assert_rejected(soon(tenants.receiver().receive_many(1, NOW)).await, ErrorKind::Denied, "SCAN");
    assert_rejected(soon(tenants.worker().run(async |_| Ok(()))).await, ErrorKind::Denied, "SCAN");
    assert!(!blind.health().await.is_healthy());
}

#[tokio::test]
async fn on_a_cluster_a_pattern_spans_the_masters_and_a_frozen_one_holds_up_no_other() {
    let cluster = Cluster::start().await;
    let (client, _) = open(Client::builder().url(cluster.url())).await;
    let names: Vec<_> = (0..30).map(|tenant| format!("t:{tenant}")).collect();
    let put = |name: &String| cluster.nodes[cluster.owner(name)].run("RPUSH", (name, "x"));
    let serving = Serving::start(matching(&client, "t:*").worker());
    names.iter().for_each(put);
    assert_each_once(&serving.queues(30).await, &names);

    let (frozen, living): (Vec<_>, Vec<_>) =
        names.iter().partition(|name| cluster.owner(name) == 1);
    let owners: Vec<_> = living.iter().map(|name| cluster.owner(name)).collect();
    cluster.nodes[1].signal("STOP");
    for (name, owner) in living.iter().zip(owners) {
        cluster.nodes[owner].run("RPUSH", (name, "x"));
    }
    within(NOW, serving.jobs(30 + living.len())).await;
    cluster.nodes[1].signal("CONT");
    frozen.into_iter().for_each(put);
    assert_each_once(&serving.queues(60).await[30..], &names);
}

#[tokio::test]
async fn weights_hold_among_the_queues_behind_a_strict_one() {
    let site = Site::start().await;
    for name in ["a", "b"] {
        site.open(name, StringCodec).put_many(numbered(100)).await.unwrap();
    }
    let group = listed(&site, &["first", "a", "b"]).strict_order(["first"]).unwrap();
    let (receiver, mut served) = (group.weights([("a", 9)]).unwrap().receiver(), Vec::new());
    for _ in 0..50 {
        site.exec("RPUSH first x x");
        for _ in 0..3 {
            served.push(s(soon(receiver.receive()).await.unwrap().queue()));
        }
    }
    assert!(count_of(&served, "a").abs_diff(45) <= 2, "{served:?}");
}

#[tokio::test]
async fn a_receive_on_polled_queues_does_not_say_none_in_an_outage() {
    let mut site = Site::passive().await;
    let receiver = site.client.sharded_queue::<String>("topic", 8, StringCodec).unwrap().receiver();
    let kill_once_polling = async {
        until(async || site.calls("exists") > 0).await;
        site.server.kill();
    };
    let (outcome, ()) = tokio::join!(receiver.receive_many(1, ms(3000)), kill_once_polling);
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Unavailable);
}

#[tokio::test]
async fn where_scans_are_slow_a_queue_with_a_transfer_task_is_still_found_at_once() {
    let site = Site::start().await;
    site.run("EVAL", ("for i = 1, 40000 do redis.call('SET', i, '') end", 0));
    site.exec("RPUSH t:first x");
    let (relay, client, _) = site.relayed(|it| it).await;
    relay.set_latency(ms(30));
    let serving = Serving::start(matching(&client, "t:*").worker());
    serving.jobs(1).await;
    // Only a second slow scan shows that the first was no accident.
    let one_scan = site.calls("scan");
    until(async || site.calls("scan") + 2 >= 2 * one_scan).await;
    let kept_open = site.open("t:new", StringCodec).delayed();
    kept_open.offer(&s("x"), NOW).await.unwrap();
    assert_eq!(serving.queues(2).await[1], "t:new");
    assert!(site.calls("scan") <= 2 * one_scan + 2);
}

#[tokio::test]
async fn a_scan_that_an_outage_has_held_up_does_not_put_off_the_next() {
    let site = Site::start().await;
    site.exec("RPUSH t:first x");
    site.exec("CLIENT PAUSE 1500");
    let serving = Serving::start(matching(&site.client, "t:*").worker());
    serving.jobs(1).await;
    site.exec("RPUSH t:new x");
    within(ms(3000), serving.jobs(2)).await;
}

#[tokio::test]
async fn the_acl_in_the_manual_is_enough_for_a_pattern_order_and_a_schedule() {
    let site = Site::passive().await;
    let manual = checkout::manual("deployment.md");
    let more = manual.split('`').find(|code| code.starts_with("~orders:*")).unwrap();
    let rules = format!("{} {more}", checkout::manuals_acl());
    site.run("ACL SETUSER", rules.split_whitespace().collect::<Vec<_>>());
    let client = site.builder().username("queues").password("secret").connect().await.unwrap();
    let queue = client.blocking_queue("orders:a", StringCodec).unwrap();
    queue.put_many(["x", "x"].map(s)).await.unwrap();
    queue.delayed().schedule("x", &Schedule::every(ms(50)).unwrap(), &s("x")).await.unwrap();
    Serving::start(matching(&client, "orders:*").worker().order_by(String::clone)).jobs(4).await;
    assert!(queue.delayed().unschedule("x").await.unwrap());
    assert_eq!(site.get::<Vec<redis::Value>>("ACL LOG"), []);
}

#[tokio::test]
async fn strict_order_holds_on_a_slow_link() {
    let site = Site::passive().await;
    site.exec("RPUSH t:low x x");
    let (relay, client, _) = site.relayed(|it| it.transfer(false)).await;
    let queues =
        ["t:high", "t:low"].map(|name| client.blocking_queue::<String>(name, StringCodec).unwrap());
    let receiver = QueueGroup::new(queues).unwrap().strict_order(["t:high"]).unwrap().receiver();
    soon(receiver.receive()).await.unwrap().ack().await.unwrap();
    relay.set_latency(ms(500));
    site.exec("RPUSH t:high x");
    assert_eq!(soon(receiver.receive()).await.unwrap().queue(), "t:high");
}

/// A `BLMOVE` waits on a socket of its own, so its reply can come after the look at the earlier queues.
#[tokio::test]
async fn strict_order_sees_a_value_that_has_just_been_moved_to_the_inbox() {
    let site = Site::passive().await;
    site.exec("RPUSH t:low x x");
    let group = listed(&site, &["t:high", "t:low"]);
    let receiver = group.strict_order(["t:high"]).unwrap().receiver();
    soon(receiver.receive()).await.unwrap().ack().await.unwrap();
    site.exec("RPUSH redisson_delay_queue_rs1:inbox:{t:high} x");
    assert_eq!(soon(receiver.receive()).await.unwrap().queue(), "t:high");
}
