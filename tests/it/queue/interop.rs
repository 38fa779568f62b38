//! Real Redisson and this crate on one queue.

use futures::TryStreamExt;
use redisson_queue::codec::Kryo5;
use test_support::*;

/// Redisson runs at its defaults wherever those are Kryo5.
async fn both_ways(version: &str) {
    let site = Site::start().await;
    let passive = site.builder().transfer(false).connect().await.unwrap();
    let (codec, open): (_, fn(&redisson_queue::Client, &str) -> Queue) = match version {
        OLD_LAYOUT => ("string", |client, name| client.blocking_queue(name, StringCodec).unwrap()),
        _ => ("default", |client, name| client.blocking_queue(name, Kryo5::default()).unwrap()),
    };
    let mut java = Peer::with(version, &site.url(), codec).await;

    let quiet = open(&passive, "q");
    java.call("offer from-java 0").await;
    assert_eq!(soon(quiet.take()).await.unwrap(), "from-java");

    // Java's task, asleep until a far deadline, is woken by our offer and moves our entry. It has no
    // other way to learn of it, but races of its own can lose its timer, so it gets several chances.
    java.call("offer far 3600000").await;
    for chance in 1.. {
        let ticket = quiet.delayed().offer(&s("订单-😀"), ms(300)).await.unwrap();
        let taken = java.call("take 5").await;
        if taken == "null" && chance < 5 && quiet.delayed().cancel(&ticket).await.unwrap() {
            continue;
        }
        assert_eq!(if taken == "null" { java.call("take").await } else { taken }, "订单-😀");
        assert!(now_ms() >= epoch_ms(ticket.deadline()));
        break;
    }

    // Each side counts, finds and removes the other's entries.
    let delayed = quiet.delayed();
    delayed.offer_many(["a", "b", "c"].map(|value| (s(value), HOUR))).await.unwrap();
    java.call("offer d 3600000").await;
    assert_eq!(java.call("delayed size").await, "5");
    assert_eq!(delayed.len().await.unwrap(), 5);
    assert_eq!(java.list("delayed all").await, delayed.to_vec().await.unwrap());
    assert_eq!(java.call("delayed contains b").await, "true");
    assert_eq!(java.call("delayed remove b").await, "true");
    assert!(delayed.contains(&s("far")).await.unwrap());
    assert!(delayed.remove(&s("far")).await.unwrap());
    let listed: Vec<_> = delayed.entries().try_collect().await.unwrap();
    assert!(
        delayed
            .cancel(&listed.iter().find(|entry| entry.value == "d").unwrap().ticket)
            .await
            .unwrap()
    );
    assert_eq!(java.call("delayed poll").await, "a");
    assert_eq!(java.list("delayed all").await, ["c"]);

    // With Java's task off, ours moves its entry.
    java.call("mute").await;
    until(async || site.subscribers() == 0).await;
    let active = open(&site.client, "q");
    site.settle().await;
    let offered = now_ms();
    java.call("offer 取消-🙂 200").await;
    assert_eq!(soon(active.take()).await.unwrap(), "取消-🙂");
    assert!(now_ms() >= offered + 200);
    assert_eq!(java.list("delayed all").await, ["c"]);

    for name in
        ["订单:超时", "{t}q", "a{t}b", "{{t}}", "a{b", "{}x", "a}b", "}a", "a b*[?]\\", "é😀"]
    {
        site.exec("FLUSHALL");
        let delayed = open(&passive, name).delayed();
        java.call_on(name, "open").await;
        delayed.offer(&s("woken"), NOW).await.unwrap();
        assert_eq!(java.call_on(name, "take").await, "woken", "{name}");

        java.call_on(name, "offer x 3600000").await;
        let by_java = site.lasting_keys();
        site.exec("FLUSHALL");
        delayed.offer(&s("x"), HOUR).await.unwrap();
        assert_eq!(site.lasting_keys(), by_java, "{name}");
    }
}

#[tokio::test]
async fn redisson_3_17_7_works_both_ways() {
    both_ways(VERSIONS[0]).await;
}

#[tokio::test]
async fn redisson_3_21_3_works_both_ways() {
    both_ways(VERSIONS[1]).await;
}

#[tokio::test]
async fn redisson_3_52_0_works_both_ways() {
    both_ways(VERSIONS[2]).await;
}

#[tokio::test]
async fn redisson_4_8_0_works_both_ways() {
    both_ways(VERSIONS[3]).await;
}

/// Java works on `q` and we on `twin`. Its `retainAll` on the delayed queue is left out for its bug.
#[tokio::test]
async fn random_calls_give_the_results_that_java_gives() {
    let site = Site::passive().await;
    let mut java = Peer::start(&site.url()).await;
    let ready = site.open("twin", StringCodec);
    let delayed = ready.delayed();
    let shown = |value: Option<String>| value.unwrap_or(s("null"));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..600 {
        let (a, b) = (s(random.u8(..6)), s(random.u8(..6)));
        let (call, ours) = match random.u8(..18) {
            0..=5 => {
                let delay = random.u64(1_000_000..2_000_000);
                delayed.offer(&a, ms(delay)).await.unwrap();
                (format!("offer {a} {delay}"), s("ok"))
            }
            6 => (format!("delayed remove {a}"), s(delayed.remove(&a).await.unwrap())),
            7 => (format!("delayed contains {a}"), s(delayed.contains(&a).await.unwrap())),
            8 => (s("delayed peek"), shown(delayed.peek().await.unwrap().map(|entry| entry.value))),
            9 => (
                s("delayed poll"),
                shown(delayed.cancel_oldest().await.unwrap().map(|entry| entry.value)),
            ),
            10 => {
                (format!("delayed removeAll {a}"), s(delayed.remove_all([&a]).await.unwrap() > 0))
            }
            11..=13 => {
                ready.put_many([&a, &b]).await.unwrap();
                (format!("ready addAll {a} {b}"), s(true))
            }
            14 => (format!("ready remove {a}"), s(ready.remove(&a).await.unwrap())),
            15 => (format!("ready contains {a}"), s(ready.contains(&a).await.unwrap())),
            16 => (s("ready poll"), shown(ready.poll().await.unwrap())),
            _ => (
                format!("ready retainAll {a} {b} 1 2"),
                s(ready.retain_all([a, b, s(1), s(2)]).await.unwrap() > 0),
            ),
        };
        assert_eq!(java.call(&call).await, ours, "{call}");
        assert_eq!(java.list("delayed all").await, delayed.to_vec().await.unwrap(), "{call}");
        assert_eq!(java.list("ready all").await, ready.to_vec().await.unwrap(), "{call}");
    }
}

#[tokio::test]
async fn three_transfer_tasks_and_three_consumers_deliver_each_value_once() {
    let site = Site::start().await;
    let mut java = Peer::start(&site.url()).await;
    let (other_client, other) = open(site.builder()).await;
    let consume = |queue: Queue| tokio::spawn(queue.stream().try_collect::<Vec<_>>());
    let consumers = [consume(site.queue.clone()), consume(other)];
    java.call("consume 0").await;
    java.call("produce j 5000 300").await;
    let mut random = fastrand::Rng::with_seed(2);
    for value in numbered(5000) {
        site.queue.delayed().offer(&value, ms(random.u64(..300))).await.unwrap();
    }
    java.call("join produce").await;
    until(async || site.lasting_keys().iter().all(|key| key.contains("takers:leases"))).await;

    tokio::join!(site.client.close(), other_client.close());
    assert_eq!(site.lasting_keys(), [""; 0]);
    let mut taken = java.list("stop consume").await;
    assert!(!taken.is_empty());
    for consumer in consumers {
        taken.extend(consumer.await.unwrap().unwrap());
    }
    let expected: Vec<_> = numbered(5000).into_iter().flat_map(|n| [format!("j{n}"), n]).collect();
    assert_each_once(&taken, &expected);
}

#[tokio::test]
async fn old_new_and_junk_members_due_together_arrive_once_and_the_junk_is_set_aside() {
    let site = Site::start().await;
    let url = site.url();
    let (mut old, mut new) =
        tokio::join!(Peer::with(OLD_LAYOUT, &url, "string"), Peer::start(&url));
    for (java, prefix) in [(&mut old, "old"), (&mut new, "new")] {
        java.call("mute").await;
        until(async || site.subscribers() == 0).await;
        // Enough for the old layout's first byte to take every value, 7 and 8 too.
        java.call(&format!("produce {prefix} 1500 0")).await;
        java.call("join produce").await;
        java.call("offer  0").await;
    }
    for junk in ["", "short", "a member that is long enough to have a length"] {
        site.run("ZADD", (PENDING, now_ms() - 50, junk));
    }

    let mut taken = take_exactly(&site.queue, 3002).await;
    taken.retain(|value| !value.is_empty());
    let expected: Vec<_> = (0..1500).flat_map(|n| [format!("old{n}"), format!("new{n}")]).collect();
    assert_each_once(&taken, &expected);
    until(async || site.lasting_keys() == ["redisson_delay_queue_rs1:junk:{q}"]).await;
    assert_eq!(site.stats().await.junk, 3);
}

#[tokio::test]
async fn a_deadline_that_overflowed_in_java_is_never_due_and_hides_no_other() {
    let site = Site::start().await;
    let mut java = Peer::start(&site.url()).await;
    java.call("mute").await;
    until(async || site.subscribers() == 0).await;
    java.call(&format!("offer never {}", i64::MAX)).await;
    site.settle().await;

    site.producer().await.delayed().offer(&s("soon"), ms(50)).await.unwrap();
    assert_eq!(soon(site.queue.take()).await.unwrap(), "soon");
    let delayed = site.queue.delayed();
    let never = delayed.peek().await.unwrap().unwrap();
    assert_eq!(never.value, "never");
    assert!(delayed.cancel(&never.ticket.to_string().parse().unwrap()).await.unwrap());
}
